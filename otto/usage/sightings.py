"""sightings.jsonl: what access times once showed, kept where no sweep or clone can erase it."""

import os
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise
from operator import itemgetter
from typing import NamedTuple

from otto.graph.checkout import git_folder
from otto.graph.files import SAME_ACTION_SECONDS, is_access_from_edit
from otto.graph.graph import Graph
from otto.graph.local import clone_id, known_clone_id
from otto.graph.node import NodeInfo
from otto.text.dates import DAY, write_seconds
from otto.usage.recording import add_records, path_of
from otto.usage.records import Record
from otto.usage.summary import Summary, summarize

SIGHTINGS = "sightings.jsonl"
# Of one node by one clone. An earlier read would add less to its heat than is ever shown.
_MAX_KEPT = 64
# Opening a node to date its review is not use, however long the editor stays open.
_REVIEW_SECONDS = 3600.0

# A sighting as it is cached: its time, whether it is a read, and its number in the file.
_Entry = tuple[float, bool, int]
_ByClone = dict[str, list[_Entry]]  # each list is in order of time


def access_times(graph: Graph) -> Iterator[tuple[str, int, bool]]:
    """The path and access time of each shelf node, and whether that time is a read.

    It is not if the file's own edit explains it, or a sweep: a program such as grep or git that
    touched another file at the same moment.
    """
    all_accesses = sorted([*map(itemgetter(0), graph.times.values()), *_git_index_time(graph.root)])
    for path in graph.shelf_paths:
        if path not in graph.times:
            continue
        accessed, modified = graph.times[path]
        is_explained = (
            is_access_from_edit(accessed, modified)
            or _is_in_sweep(accessed, all_accesses)
            or _is_review(graph.by_path[path], accessed, modified)
        )
        yield path, int(max(accessed, DAY)), not is_explained  # the log rejects a time near zero


def _is_in_sweep(accessed: float, all_accesses: list[float]) -> bool:
    """Whether another of these sorted times, which include `accessed`, is at the same moment."""
    index = bisect_left(all_accesses, accessed)
    around = all_accesses[max(0, index - 1) : index + 2]
    return any(later - earlier <= SAME_ACTION_SECONDS for earlier, later in pairwise(around))


def _is_review(node: NodeInfo, accessed: float, modified: float) -> bool:
    """Whether the file was opened only to give it a new `reviewed:` date."""
    if not is_access_from_edit(accessed, modified, _REVIEW_SECONDS):
        return False
    reviewed = node.time_of("reviewed")
    return reviewed is not None and reviewed.timestamp() > modified - 2 * DAY


def _git_index_time(root: str) -> list[float]:
    """When git last wrote its index, if it has one. It reads files just before that."""
    git = git_folder(root)
    if git and os.path.isfile(index := os.path.join(git, "index")):
        return [os.path.getmtime(index)]
    return []


class Sighting(NamedTuple):
    """A read at `time`, or else proof that one clone's copy has been silent since then."""

    time: float
    is_read: bool
    clone: str


class _Recorded(Summary):
    """The sightings in the file, by name.

    A record that a node is "gone" cancels its earlier ones. `gone` has the last one's number.
    """

    def __init__(self) -> None:
        super().__init__()
        self.by_name: dict[str, _ByClone] = {}
        self.gone: dict[str, int] = {}

    def add(self, name: str, time: float, record: Record) -> None:
        number = self.valid_count + 1
        seen = record.get("seen")
        if seen == "gone":
            self.gone[name] = number
            self.by_name[name] = {}
        else:
            by_clone = self.by_name.setdefault(name, {})
            _add(by_clone, str(record.get("clone")), (time, seen == "read", number))

    def merged(self, names: list[str]) -> _ByClone:
        """The sightings of one node, merged from all the names that it was recorded under."""
        if len(names) == 1:
            return self.by_name[names[0]]
        last_gone = max(self.gone.get(name, 0) for name in names)
        in_order = sorted(
            (number, clone, time, is_read)
            for name in names
            for clone, entries in self.by_name[name].items()
            for time, is_read, number in entries
            if number > last_gone
        )
        by_clone: _ByClone = {}
        for number, clone, time, is_read in in_order:
            _add(by_clone, clone, (time, is_read, number))
        return by_clone


class Sightings:
    """All that is known of each node, from this clone and from others."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._unsaved: list[tuple[str, Sighting]] = []
        # A record that a name is gone keeps a new node of that name from inheriting its history.
        self._newly_gone: list[str] = []
        recorded = summarize(graph, SIGHTINGS, _Recorded)
        names_by_path: dict[str, list[str]] = {}
        for name, by_clone in recorded.by_name.items():
            if path := path_of(graph, name):
                names_by_path.setdefault(path, []).append(name)
            elif by_clone:
                self._newly_gone.append(name)
        self._by_path = {path: recorded.merged(names) for path, names in names_by_path.items()}
        self._count = recorded.valid_count
        self.notices = recorded.notices(SIGHTINGS)
        self.is_unreadable = recorded.is_unreadable

    def read_times(self, path: str) -> list[float]:
        lists = self._by_path.get(path, {}).values()
        return [time for entries in lists for time, is_read, _ in entries if is_read]

    def first_time(self, path: str) -> float:
        """The earliest sighting of a shelf node that has been observed."""
        return min(entries[0][0] for entries in self._by_path[path].values())

    @property
    def paths(self) -> list[str]:
        return list(self._by_path)

    def observe(self) -> None:
        """Add a sighting for each shelf node whose present access time tells something new."""
        clone = known_clone_id(self._graph.root)
        for path, time, is_read in access_times(self._graph):
            sighting = Sighting(time, is_read, clone)
            by_clone = self._by_path.setdefault(path, {})
            if _adds_information(sighting, by_clone):
                self._count += 1
                _add(by_clone, clone, (time, is_read, self._count))
                self._unsaved.append((path, sighting))

    def save(self) -> None:
        """Record what `observe` learnt, and the nodes that are newly gone."""
        graph = self._graph
        if self.is_unreadable:
            return  # every sighting would look new, and be appended again on each run
        if not self._newly_gone and not self._unsaved:
            return
        clone = clone_id(graph.root)

        def record(name: str, time: float, seen: str) -> Record:
            return {"node": name, "ts": write_seconds(time), "seen": seen, "clone": clone}

        records = [record(name, graph.now.timestamp(), "gone") for name in self._newly_gone]
        for path, sighting in self._unsaved:
            name = graph.names.handle(graph.by_path[path])
            records.append(record(name, sighting.time, "read" if sighting.is_read else "silent"))
        add_records(graph.root, SIGHTINGS, records)


def _add(by_clone: _ByClone, clone: str, entry: _Entry) -> None:
    """Add a clone's sighting of a node. Any with a later time are dropped as mistaken.

    Past `_MAX_KEPT`, the oldest is dropped too, except the first sighting, which dates the node's
    silence, and the last read.
    """
    entries = by_clone.setdefault(clone, [])
    time, _, _ = entry
    del entries[bisect_right(entries, time, key=itemgetter(0)) :]
    entries.append(entry)
    if len(entries) > _MAX_KEPT:
        has_later_read = any(is_read for _, is_read, _ in entries[2:])
        del entries[1 if has_later_read else 2]


def _adds_information(new: Sighting, by_clone: _ByClone) -> bool:
    """Whether a sighting is worth saving: a read at a new time, or an earlier start of silence."""
    if own := by_clone.get(new.clone):
        last_time, _, _ = own[-1]
        if new.time <= last_time:
            return new.time < last_time  # an earlier time corrects the last sighting
    if new.is_read:
        return all(time != new.time for entries in by_clone.values() for time, _, _ in entries)
    return all(new.time < entries[0][0] for entries in by_clone.values())
