"""sightings.jsonl: what access times once showed, kept where no sweep or clone can erase it."""

from typing import NamedTuple

from otto.graph.graph import Graph
from otto.store.local import clone_id, known_clone_id
from otto.text.dates import write_seconds
from otto.usage.access import access_times
from otto.usage.log import node_and_time
from otto.usage.records import Record, Records, append_records, hold_records

SIGHTINGS = "sightings.jsonl"


class Sighting(NamedTuple):
    """A read at `time`, or else proof that one clone's copy has been silent since then."""

    time: float
    is_read: bool
    clone: str


class Sightings:
    """All that is known of each node, by path, from this clone and from others."""

    def __init__(self, graph: Graph) -> None:
        self.known: dict[str, list[Sighting]] = {}
        self._graph = graph
        self._unsaved: list[tuple[str, Sighting]] = []
        # For each recorded name that no node has now, whether its last record says "gone".
        # That record keeps a new node of the same name from inheriting the old one's history.
        self._recorded_as_gone: dict[str, bool] = {}
        records = Records(graph, SIGHTINGS)
        for place, record in records:
            try:
                name, time = node_and_time(record)
            except ValueError as error:
                records.reject(place, str(error))
                continue
            path = records.path_of(name)
            seen = record.get("seen")
            if path is None:
                self._recorded_as_gone[name] = seen == "gone"
            elif seen == "gone":
                self.known.pop(path, None)
            else:
                clone = str(record.get("clone"))
                self._add(path, Sighting(time, is_read=seen == "read", clone=clone))
        self.notices = records.notices

    def observe(self) -> None:
        """Learn what the access times now on the files add to what was known."""
        clone = known_clone_id(self._graph.root)
        for path, time, is_read in access_times(self._graph):
            sighting = Sighting(time, is_read, clone)
            if _is_news(sighting, self.known.get(path, [])):
                self._add(path, sighting)
                self._unsaved.append((path, sighting))

    def save(self, held: bool = False) -> None:
        """Append to the file what `observe` learnt, and the nodes that are newly gone.

        If `held`, that waits in `.otto/` for the next save that is not.
        """
        graph = self._graph
        if not held:
            Records(graph, SIGHTINGS).share_held()  # first, since their order matters
        newly_gone = [
            name for name, is_recorded in self._recorded_as_gone.items() if not is_recorded
        ]
        if not newly_gone and not self._unsaved:
            return
        clone = clone_id(graph.root)

        def record(name: str, time: float, seen: str) -> Record:
            return {"node": name, "ts": write_seconds(time), "seen": seen, "clone": clone}

        records = [record(name, graph.now.timestamp(), "gone") for name in newly_gone]
        for path, sighting in self._unsaved:
            name = graph.names.handle(graph.by_path[path])
            records.append(record(name, sighting.time, "read" if sighting.is_read else "silent"))
        write = hold_records if held else append_records
        write(graph.root, SIGHTINGS, records)

    def _add(self, path: str, new: Sighting) -> None:
        """Add a sighting of a node, and drop those that it takes back."""
        if path in self.known:
            self.known[path] = [old for old in self.known[path] if not _takes_back(new, old)]
            self.known[path].append(new)
        else:
            self.known[path] = [new]


def _takes_back(new: Sighting, old: Sighting) -> bool:
    """Whether a clone now sees an earlier time than it did, which shows that `old` was wrong."""
    return new.clone == old.clone and new.time < old.time


def _is_news(new: Sighting, known: list[Sighting]) -> bool:
    """Whether a sighting adds to those known: a read at a new time, or a longer silence."""
    if known and known[-1] == new:
        return False
    if any(_takes_back(new, old) for old in known):
        return True
    if new.is_read:
        return all(old.time != new.time for old in known)
    return all(new.time < old.time for old in known)
