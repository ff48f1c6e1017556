"""The index from a file to the notes that are about it, as the hook after each call looks it up.

Most files have no note, and the imports inside functions keep that answer quick. `file_indexing`
builds the index.
"""

from __future__ import annotations

import marshal
import os
import re
from functools import cached_property

from otto.graph.cache import (
    cache_file,
    cache_key,
    current_fingerprint,
    file_index_file,
    load_checked,
    save_checked,
)
from otto.graph.files import locate
from otto.graph.layouts import PERSONAL, SHELF, Layout, names_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from otto.graph.graph import Graph
    from otto.graph.graph_set import GraphSet
    from otto.recall.file_indexing import Entry, Head

_FEW_NAMES = 40
_WORD_BREAKS = str.maketrans(dict.fromkeys("/\\'\"`;|&<>():", " "))


class FileIndex:
    """The living notes and gotchas of a graph and its lobes, by the files that they are about.

    `prefix` goes before the graph's paths when they are shown. One rebuild takes `max_seconds` at
    most, which is reached only at the first sight of tens of megabytes of notes.
    """

    def __init__(
        self, root: str, layout: Layout, prefix: str = "", max_seconds: float = 3600
    ) -> None:
        self.root = root
        self.layout = layout
        self.prefix = prefix
        self._key = f"{cache_key(root, 'recall')} {layout.name}\n"
        self._entries_file = cache_file(root, "entries.rules")
        self._max_seconds = max_seconds
        self._is_rebuilt = False

    @cached_property
    def head(self) -> Head:
        head = self._saved_head()
        if head and head["top_names"] == self._top_names():
            sentinels = head["sentinels"].items()
            if all(current_fingerprint(file) == fingerprint for file, fingerprint in sentinels):
                return head
        return self._rebuild()

    @cached_property
    def entries(self) -> dict[str, bytes]:
        """Each note's marshalled `Entry`, by its path. Empty if the cache is gone."""
        data = load_checked(self._entries_file, self._key)
        return marshal.loads(data) if data else {}

    def refresh(self, graph: Graph) -> None:
        """Check the index against the whole graph, which shows an edit that no sentinel does."""
        from otto.recall.file_indexing import checksum_of

        head = self._saved_head()
        if not head or head["checksum"] != checksum_of(graph):
            self._rebuild(graph)

    def may_name_in(self, line: str, cwd: str) -> bool:
        """Whether a command line has a word that some note may be about. A quick filter."""
        if any(word in line or word in cwd for word, _ in self.head["words"]):
            return True
        if not self._names or "{" in line:  # as in `cat src/{a,b}.py`
            return bool(self._names)
        if len(self._names) <= _FEW_NAMES:  # it is then quicker to look for each
            return any(map(line.__contains__, self._names))
        # A name may be a word, a quoted text with spaces, or the class in `Cart.cs`.
        words = line.translate(_WORD_BREAKS).split()
        if '"' in line or "'" in line or "\\" in line:
            words += re.split(r"[/\\'\"]", line)
        classes = [word[: word.rfind(".") + 1] for word in words if "." in word]
        return not self._names.isdisjoint(words + classes)

    @cached_property
    def _names(self) -> set[str]:
        return set(self.head["names"].split("\0")) - {""}

    def candidates(self, file: str) -> set[str]:
        """The paths of the notes that may be about a file: a quick filter by its name alone."""
        names = self.head["names"]
        paths = {path for word, path in self.head["words"] if word in file}
        name = file.rpartition("/")[2]
        for key in {name, name[: name.rfind(".") + 1]} - {""}:  # `Cart.cs`, and the class `Cart.`
            offset = names.find(f"\0{key}\0")
            while offset >= 0:
                line_start = names.rfind("\0/", 0, offset) + 2
                paths.add(names[line_start : names.index("\0", line_start)])
                offset = names.find(f"\0{key}\0", offset + 1)
        return paths

    def entries_for(self, file: str) -> dict[str, Entry]:
        """The entries of a file's `candidates`, each checked against its note's file."""
        entries: dict[str, Entry] = {}
        for path in self.candidates(file):
            entry = marshal.loads(self.entries[path]) if path in self.entries else None
            is_current = entry and entry["fingerprint"] == current_fingerprint(self.file_of(path))
            if not is_current and not self._is_rebuilt:
                self._rebuild()
                return self.entries_for(file)
            if entry:
                entries[path] = entry
        return entries

    def file_of(self, path: str) -> str:
        return locate(self.root, path)

    def _top_names(self) -> list[str]:
        """The notes and their folders in an Otto graph's root, which every write changes."""
        names = names_in(self.root) if self.layout.has_generated_files else []
        paths = [name if "." in name else f"{name}/a.md" for name in names]
        notes = filter(self.layout.is_memory, paths)
        return sorted(path for path in notes if self.layout.tier_of(path) in SHELF)

    def _saved_head(self) -> Head | None:
        data = load_checked(file_index_file(self.root), self._key)
        return marshal.loads(data) if data else None

    def _rebuild(self, graph: Graph | None = None) -> Head:
        from otto.recall.file_indexing import rebuild

        top_names = self._top_names()
        self.head, self.entries = rebuild(
            self.root, self.layout, self.entries, graph, self._max_seconds
        )
        self.head["top_names"] = top_names
        save_checked(self._entries_file, self._key, marshal.dumps(self.entries))
        save_checked(file_index_file(self.root), self._key, marshal.dumps({**self.head}))
        self._is_rebuilt = True
        return self.head


def may_have_notes(indexes: list[FileIndex], file: str) -> bool:
    """Whether any note may be about a file: a quick filter by its name alone."""
    return any(index.candidates(file.replace(os.sep, "/")) for index in indexes)


def files_to_look_up(
    indexes: list[FileIndex], line: str, cwd: str, is_powershell: bool
) -> list[str]:
    """The files that a command line touches. It is parsed only if a note may be about one."""
    if not any(index.may_name_in(line, cwd) for index in indexes):
        return []
    from otto.tripwires.shell_command import files_touched_by
    from otto.tripwires.shell_reader import commands_in

    return files_touched_by(commands_in(line, is_powershell), cwd)


def indexes_of(graphs: GraphSet) -> list[FileIndex]:
    """The up-to-date indexes of the project's graph and the personal graph, whichever exist."""
    personal = graphs.by_prefix.get(PERSONAL)
    owners = {"": graphs.main} | ({PERSONAL: personal} if personal else {})
    indexes = []
    for prefix, graph in owners.items():
        if graph.by_path:  # where the project has no graph, the main one is empty
            indexes.append(FileIndex(graph.root, graph.layout, prefix))
            indexes[-1].refresh(graph)
    return indexes
