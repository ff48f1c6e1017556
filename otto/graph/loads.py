"""Which of a project's instruction files each host loads, and when."""

from collections.abc import Iterator
from typing import NamedTuple

from otto.catalog.instructions import included_files, real_path
from otto.catalog.rule_files import rule_folder_of, scope_of
from otto.graph.graph import Graph


class Reader(NamedTuple):
    """How a host finds instructions. In a folder it takes the first of `choices` that is there."""

    host: str
    choices: tuple[tuple[str, ...], ...]
    rule_folder: str = ""
    include_depth: int = 0


CLAUDE_CODE = Reader(
    "claude-code",
    choices=(("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"), ("AGENTS.md",)),
    rule_folder=".claude/rules",
    include_depth=4,
)
CODEX = Reader("codex", choices=(("AGENTS.override.md",), ("AGENTS.md",)))
READERS = (
    CLAUDE_CODE,
    CODEX,
    Reader("gemini", choices=(("GEMINI.md",),), include_depth=5),
    Reader("cursor", choices=(("AGENTS.md", ".cursorrules"),), rule_folder=".cursor/rules"),
    Reader(
        "copilot",
        choices=((".github/copilot-instructions.md", "AGENTS.md"),),
        rule_folder=".github/instructions",
    ),
)


class Loading:
    """The real paths that one host loads `always`, and those that wait until they are needed.

    `too_deep` has the path, the offset and the target of each include that it does not follow.
    """

    def __init__(self, graph: Graph, reader: Reader) -> None:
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
