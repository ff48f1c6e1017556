"""Which of a project's instruction files each host loads, when, and at what cost."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from otto.graph.files import locate
from otto.graph.graph import Graph
from otto.graph.instructions import included_files, real_path, rule_folder_of, scope_of


class HostRules(NamedTuple):
    """How a host finds instructions. In each folder it reads the first of `choices` that exists."""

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


class HostLoad(NamedTuple):
    """The files that a host loads in every session, and those that it loads on demand.

    `bytes` and `tokens` are the cost of the `always` files.
    """

    host: str
    always: list[str]
    bytes: int
    tokens: int
    on_demand: list[str]
    on_demand_tokens: int


def host_loads(graph: Graph) -> list[HostLoad]:
    """What each host loads of a project's instruction files. Empty for any other layout."""
    if not graph.layout.is_project:
        return []
    loads = []
    for rules in HOST_RULES:
        loading = LoadedFiles(graph, rules)
        always, on_demand = loading.always, loading.on_demand
        if always or on_demand:
            size, tokens = _cost(graph, always)
            _, on_demand_tokens = _cost(graph, on_demand)
            loads.append(HostLoad(rules.host, always, size, tokens, on_demand, on_demand_tokens))
    return loads


class LoadedFiles:
    """The instruction files that one host loads `always` and `on_demand`, as real paths.

    `too_deep` has the path, the offset and the target of each include that is nested too deeply for
    the host to follow.
    """

    def __init__(self, graph: Graph, rules: HostRules) -> None:
        self._graph = graph
        self._rules = rules
        self._opened_by_hosts = graph.attachments  # in this layout: CLAUDE.md, rule files and so on
        self.too_deep: list[tuple[str, int, str]] = []
        self.by_folder = self._main_files()
        rule_files = dict(self._rule_files())
        unscoped = [path for path, is_always in rule_files.items() if is_always]
        self.always = self._with_includes([*self.by_folder.get("", []), *unscoped])
        nested = [path for paths in self.by_folder.values() for path in paths]
        self.on_demand = sorted({*self._with_includes([*nested, *rule_files])} - {*self.always})

    def _main_files(self) -> dict[str, list[str]]:
        """The files such as CLAUDE.md that the host reads in each folder, by prefix (`api/`)."""
        by_folder: dict[str, list[str]] = {}
        for names in self._rules.choices:
            served_by_earlier_choice = set(by_folder)
            for entry in self._opened_by_hosts:
                matching = [name for name in names if f"/{entry}".endswith(f"/{name}")]
                # The longest name wins: `api/.claude/CLAUDE.md` is for `api/`.
                prefix = entry.removesuffix(max(matching, key=len, default=""))
                if matching and prefix not in served_by_earlier_choice:
                    by_folder.setdefault(prefix, []).extend(self._real_paths([entry]))
        return by_folder

    def _rule_files(self) -> Iterator[tuple[str, bool]]:
        """Yield the path of each of the host's rule files, and whether it is always loaded."""
        for entry in self._opened_by_hosts:
            found = rule_folder_of(entry)
            if not found:
                continue
            prefix, folder = found
            if folder.path != self._rules.rule_folder:
                continue
            for path in self._real_paths([entry]):
                node = self._graph.by_path[path]
                is_always, _ = scope_of(folder, node, self._graph.unmasked_text(node))
                yield path, is_always and not prefix  # a subfolder's rules load only for work there

    def _real_paths(self, entries: list[str]) -> list[str]:
        """The paths of the nodes that these paths lead to, with symlinks followed."""
        paths = (real_path(self._graph.root, entry) for entry in entries)
        return [path for path in paths if path and path in self._graph.by_path]

    def _with_includes(self, paths: list[str]) -> list[str]:
        """The paths and all that they include, to the host's depth. Adds the rest to `too_deep`."""
        depths = dict.fromkeys(paths, 0)
        queue = list(depths) if self._rules.include_depth else []
        for path in queue:  # breadth first, so each file gets its smallest depth
            for include, target in included_files(self._graph.root, path):
                if target in depths:
                    continue
                if depths[path] == self._rules.include_depth:
                    self.too_deep.append((path, include.start, target))
                    continue
                depths[target] = depths[path] + 1
                if target in self._graph.by_path:
                    queue.append(target)
        return list(depths)


def _cost(graph: Graph, paths: list[str]) -> tuple[int, int]:
    """The total bytes and tokens of some files. A file that is not a node has 4 bytes a token."""
    nodes = [graph.by_path[path] for path in paths if path in graph.by_path]
    others = [locate(graph.root, path) for path in paths if path not in graph.by_path]
    other_bytes = sum(map(os.path.getsize, others))
    size = sum(node.size for node in nodes) + other_bytes
    return size, sum(node.tokens for node in nodes) + other_bytes // 4
