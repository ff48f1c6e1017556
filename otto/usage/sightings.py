"""sightings.jsonl: what access times once showed, kept where no sweep or clone can erase it."""

from bisect import bisect_right
from operator import itemgetter
from typing import NamedTuple

from otto.graph.graph import Graph
from otto.store.local import clone_id, known_clone_id
from otto.text.dates import write_seconds
from otto.usage.access import access_times
from otto.usage.jsonl import Record
from otto.usage.records import hold_records, path_of
from otto.usage.sharing import share_held, share_records
from otto.usage.summary import Summary, summarize

SIGHTINGS = "sightings.jsonl"
# Of one node by one clone. An earlier read would add less to its heat than is ever shown.
_MOST_KEPT = 64

# A sighting as it is cached: its time, whether it is a read, and its number in the file.
_Entry = tuple[float, bool, int]
_ByClone = dict[str, list[_Entry]]  # each list is in order of time


class Sighting(NamedTuple):
    """A read at `time`, or else proof that one clone's copy has been silent since then."""

    time: float
    is_read: bool
    clone: str


class _Recorded(Summary):
    """The sightings that stand, by name. `gone` has the number of each name's last such record."""

    def __init__(self) -> None:
        super().__init__()
        self.by_name: dict[str, _ByClone] = {}
        self.gone: dict[str, int] = {}

    def add(self, name: str, time: float, record: Record) -> None:
        number = self.sound_count + 1
        seen = record.get("seen")
        if seen == "gone":
            self.gone[name] = number
            self.by_name[name] = {}
        else:
            by_clone = self.by_name.setdefault(name, {})
            _add(by_clone, str(record.get("clone")), (time, seen == "read", number))

    def under(self, names: list[str]) -> _ByClone:
        """The sightings of one node that was recorded under these names."""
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
        self._known = {path: recorded.under(names) for path, names in names_by_path.items()}
        self._count = recorded.sound_count
        self.notices = recorded.notices(SIGHTINGS)
        self.is_unreadable = recorded.is_unreadable

    def read_times(self, path: str) -> list[float]:
        """When a node was seen read."""
        lists = self._known.get(path, {}).values()
        return [time for entries in lists for time, is_read, _ in entries if is_read]

    def first_time(self, path: str) -> float:
        """The earliest sighting of a shelf node that has been observed."""
        return min(entries[0][0] for entries in self._known[path].values())

    @property
    def paths(self) -> list[str]:
        return list(self._known)

    def observe(self) -> None:
        """Learn what the access times now on the files add to what was known."""
        clone = known_clone_id(self._graph.root)
        for path, time, is_read in access_times(self._graph):
            sighting = Sighting(time, is_read, clone)
            by_clone = self._known.setdefault(path, {})
            if _is_news(sighting, by_clone):
                self._count += 1
                _add(by_clone, clone, (time, is_read, self._count))
                self._unsaved.append((path, sighting))

    def save(self, held: bool = False) -> None:
        """Append to the file what `observe` learnt, and the nodes that are newly gone.

        If `held`, that waits in `.otto/` for the next save that is not.
        """
        graph = self._graph
        if self.is_unreadable:
            return  # without what it holds, every sighting would be taken for news each time
        if not held:
            share_held(graph, SIGHTINGS)  # first, since their order matters
        if not self._newly_gone and not self._unsaved:
            return
        clone = clone_id(graph.root)

        def record(name: str, time: float, seen: str) -> Record:
            return {"node": name, "ts": write_seconds(time), "seen": seen, "clone": clone}

        records = [record(name, graph.now.timestamp(), "gone") for name in self._newly_gone]
        for path, sighting in self._unsaved:
            name = graph.names.handle(graph.by_path[path])
            records.append(record(name, sighting.time, "read" if sighting.is_read else "silent"))
        if held:
            hold_records(graph.root, SIGHTINGS, records)
        else:
            share_records(graph, SIGHTINGS, records)


def _add(by_clone: _ByClone, clone: str, entry: _Entry) -> None:
    """Add a sighting of a node. It takes back the clone's later ones, which it shows to be wrong.

    The first sighting and the last read stay, however many are dropped as too old.
    """
    entries = by_clone.setdefault(clone, [])
    time, _, _ = entry
    del entries[bisect_right(entries, time, key=itemgetter(0)) :]
    entries.append(entry)
    if len(entries) > _MOST_KEPT:
        has_later_read = any(is_read for _, is_read, _ in entries[2:])
        del entries[1 if has_later_read else 2]


def _is_news(new: Sighting, by_clone: _ByClone) -> bool:
    """Whether a sighting adds to those known: a read at a new time, or a longer silence."""
    if own := by_clone.get(new.clone):
        last_time, _, _ = own[-1]
        if new.time <= last_time:
            return new.time < last_time  # then it takes one back
    if new.is_read:
        return all(time != new.time for entries in by_clone.values() for time, _, _ in entries)
    return all(new.time < entries[0][0] for entries in by_clone.values())
