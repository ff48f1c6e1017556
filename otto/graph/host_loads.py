"""Which of a project's instruction files each host loads, when, and at what cost."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from otto.graph.files import locate
from otto.graph.graph import Graph
from otto.graph.instructions import included_files, real_path, rule_folder_of, scope_of

# Which of a project's instruction files each host loads, and when.


class HostRules(NamedTuple):
    """How a host finds instructions. In a folder it takes the first of `choices` that is there."""

    host: str
    choices: tuple[tuple[str, ...], ...]
    rule_folder: str = ""
    include_depth: int = 0


CLAUDE_CODE_RULES = HostRules(
    "claude-code",
    choices=(("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"), ("AGENTS.md",)),
    rule_folder=".claude/rules",
    include_depth=4,
)
CODEX_RULES = HostRules("codex", choices=(("AGENTS.override.md",), ("AGENTS.md",)))
HOST_RULES = (
    CLAUDE_CODE_RULES,
    CODEX_RULES,
    HostRules("gemini", choices=(("GEMINI.md",),), include_depth=5),
    HostRules("cursor", choices=(("AGENTS.md", ".cursorrules"),), rule_folder=".cursor/rules"),
    HostRules(
        "copilot",
        choices=((".github/copilot-instructions.md", "AGENTS.md"),),
        rule_folder=".github/instructions",
    ),
)


class Loading:
    """The real paths that one host loads `always`, and those that wait until they are needed.

    `too_deep` has the path, the offset and the target of each include that it does not follow.
    """

    def __init__(self, graph: Graph, reader: HostRules) -> None:
        self._graph = graph
        self._reader = reader
        self.too_deep: list[tuple[str, int, str]] = []
        self.by_folder = self._main_files()
        rules = dict(self._rules())
        unscoped = [path for path, is_always in rules.items() if is_always]
        self.always = self._with_includes([*self.by_folder.get("", []), *unscoped])
        nested = [path for paths in self.by_folder.values() for path in paths]
        self.on_demand = sorted({*self._with_includes([*nested, *rules])} - {*self.always})

    def _main_files(self) -> dict[str, list[str]]:
        """The files that it reads in each folder, by the folder's prefix, such as `api/`."""
        by_folder: dict[str, list[str]] = {}
        for names in self._reader.choices:
            taken = set(by_folder)
            for entry in self._graph.attachments:
                fitting = [name for name in names if f"/{entry}".endswith(f"/{name}")]
                if fitting and (prefix := entry.removesuffix(max(fitting, key=len))) not in taken:
                    by_folder.setdefault(prefix, []).extend(self._real_paths([entry]))
        return by_folder

    def _rules(self) -> Iterator[tuple[str, bool]]:
        """Each of its rule files, and whether that is always loaded."""
        for entry in self._graph.attachments:
            found = rule_folder_of(entry)
            if not found or found[1].path != self._reader.rule_folder:
                continue
            prefix, folder = found
            for path in self._real_paths([entry]):
                node = self._graph.by_path[path]
                is_always, _ = scope_of(folder, node, self._graph.unmasked_text(node))
                yield path, is_always and not prefix

    def _real_paths(self, entries: list[str]) -> list[str]:
        paths = (real_path(self._graph.root, entry) for entry in entries)
        return [path for path in paths if path and path in self._graph.by_path]

    def _with_includes(self, paths: list[str]) -> list[str]:
        depths = dict.fromkeys(paths, 0)
        waiting = list(depths) if self._reader.include_depth else []
        for path in waiting:  # it grows, so that each file is reached by its shortest way
            for include, target in included_files(self._graph.root, path):
                if target in depths:
                    continue
                if depths[path] == self._reader.include_depth:
                    self.too_deep.append((path, include.start, target))
                    continue
                depths[target] = depths[path] + 1
                if target in self._graph.by_path:
                    waiting.append(target)
        return list(depths)


# What a project's instruction files cost on each host.


class HostLoad(NamedTuple):
    """The files that a host loads in every session, and those that wait until they are needed.

    `bytes` and `tokens` are the cost of the first kind.
    """

    host: str
    always: list[str]
    bytes: int
    tokens: int
    on_demand: list[str]
    on_demand_tokens: int


def host_loads(graph: Graph) -> list[HostLoad]:
    """The load of each host that reads anything here. A memory in another layout has none."""
    if not graph.layout.is_project:
        return []
    loads = []
    for reader in HOST_RULES:
        loading = Loading(graph, reader)
        if loading.always or loading.on_demand:
            size, tokens = _cost(graph, loading.always)
            _, later = _cost(graph, loading.on_demand)
            loads.append(
                HostLoad(reader.host, loading.always, size, tokens, loading.on_demand, later)
            )
    return loads


def _cost(graph: Graph, paths: list[str]) -> tuple[int, int]:
    """The bytes and tokens of some files. One that is no node is only measured."""
    nodes = [graph.by_path[path] for path in paths if path in graph.by_path]
    others = [locate(graph.root, path) for path in paths if path not in graph.by_path]
    other_bytes = sum(map(os.path.getsize, others))
    size = sum(node.size for node in nodes) + other_bytes
    return size, sum(node.tokens for node in nodes) + other_bytes // 4
