"""One of the graphs that a hook answers from, of which it loads only as much as it needs."""

from __future__ import annotations

import os
from functools import cached_property

from otto.graph import files
from otto.graph.cache import current_fingerprint, load_sentinels
from otto.graph.discovery import agent_folders, find_memory, find_named, find_place, personal_root
from otto.graph.layouts import CORE, OTTO, PERSONAL, Layout
from otto.hosts.known import SETTINGS_FILES
from otto.tripwires.rules import RuleCache, load_rule_cache

TYPE_CHECKING = False  # the hooks around each tool call cannot afford to import `Graph`
if TYPE_CHECKING:
    from otto.graph.graph import Graph
    from otto.recall.file_index import FileIndex
    from otto.tripwires.action import Area

_INDEXING_SECONDS = 3  # a host kills a hook after 20


class Scope:
    """A project's graph, one of its lobes, or the user's own.

    `folder` is where it was found, and `root` its real path. `prefix` goes before its paths when
    they are shown. `covers` lists a lobe's folders, and is None for a graph that applies anywhere.
    """

    def __init__(
        self, folder: str, root: str, layout: Layout, prefix: str, covers: list[str] | None = None
    ) -> None:
        self.folder = folder
        self.root = root
        self.layout = layout
        self.prefix = prefix
        self.covers = covers
        self.is_personal = prefix == PERSONAL

    @cached_property
    def rule_cache(self) -> RuleCache:
        """The cached rules of the active gotchas. If they are outdated, the graph is loaded."""
        return load_rule_cache(self.root, self.layout.name) or self._graph_and_rule_cache[1]

    @property
    def graph(self) -> Graph:
        """The graph as a command would load it."""
        return self._graph_and_rule_cache[0]

    @cached_property
    def _graph_and_rule_cache(self) -> tuple[Graph, RuleCache]:
        from otto.hosts.loading import load_with_rule_cache

        return load_with_rule_cache(self.root, self.layout)

    @property
    def seems_unchanged(self) -> bool:
        """Whether the folders and latest nodes (the sentinels) are as a hook last loaded them."""
        sentinels = load_sentinels(self.root)
        return bool(sentinels) and all(
            current_fingerprint(file) == fingerprint for file, fingerprint in sentinels.items()
        )

    def partial_graph(self, paths: list[str]) -> Graph:
        """A graph of only the core and the nodes at these paths, which is quick to load."""
        from otto.hosts.loading import load_core_and

        return load_core_and(self.root, self.layout, paths)

    @cached_property
    def file_index(self) -> FileIndex:
        from otto.recall.file_index import FileIndex  # the hook before a call does not need it

        return FileIndex(self.root, self.layout, self.prefix, _INDEXING_SECONDS)

    @cached_property
    def lobes(self) -> list[Scope]:
        """Its lobes at any depth, each after the one that holds it."""
        lobes = []
        for prefix, covers in self.rule_cache.lobes.items():
            root = os.path.realpath(files.locate(self.root, prefix))
            lobes.append(Scope(self.folder, root, OTTO, self.prefix + prefix, covers))
        return lobes

    @cached_property
    def area(self) -> Area:
        from otto.tripwires.action import Area

        return Area(self.folder, self.covers or [])

    def path_of(self, file: str) -> str | None:
        """The graph's own path for a file, or None if that is outside it."""
        if not files.is_inside(self.root, file):
            return None
        return files.relative(os.path.realpath(file), self.root)


def project_memory(cwd: str, named: str | None, layout: str | None, is_plugin: bool) -> str | None:
    """The folder of the memory for an agent in `cwd`: `named`, OTTO_DIR, or the nearest, if any.

    The plugin runs in every project, so it takes only a graph that has a core.
    """
    starts = agent_folders(cwd)
    if named := named or os.environ.get("OTTO_DIR"):
        return find_named(named, starts, SETTINGS_FILES)
    found = filter(None, (find_memory(start, layout) for start in starts))
    if is_plugin:
        return next((folder for folder in found if os.path.isfile(f"{folder}/{CORE}")), None)
    return next(found, None)


def scopes_of(folder: str | None, layout_name: str | None) -> list[Scope]:
    """The graph in a project's `folder` and then the personal graph, whichever exist."""
    if not (folder and os.path.isdir(folder)) and (personal := personal_root()):
        return [Scope(personal, personal, OTTO, PERSONAL)]
    if not folder:
        return []
    root, layout = find_place(folder, layout_name, OTTO)
    scopes = [Scope(os.path.abspath(folder), root, layout, prefix="")]
    if personal := personal_root(root):
        scopes.append(Scope(personal, personal, OTTO, PERSONAL))
    return scopes
