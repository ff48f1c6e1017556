"""sightings.jsonl: what access times once showed, kept where no sweep or clone can erase it."""

from __future__ import annotations

from typing import NamedTuple

from otto.graph.graph import Graph
from otto.store.local import clone_id, known_clone_id
from otto.text.dates import write_seconds
from otto.usage.access import access_times
from otto.usage.log import node_and_time
from otto.usage.records import Records, append_records

SIGHTINGS = "sightings.jsonl"


class Sighting(NamedTuple):
    """A read at `at`, or else proof that one clone's copy has been silent since then."""

    at: float
    is_read: bool
    clone: str


class Sightings:
    """All that is known of each node, by path, from this clone and from others."""

    def __init__(self, graph: Graph) -> None:
        self.known: dict[str, list[Sighting]] = {}
        self._graph = graph
        self._new: list[tuple[str, Sighting]] = []
        # Names with no node, and whether that is news. A later node of the name starts afresh.
        self._gone: dict[str, bool] = {}
        records = Records(graph, SIGHTINGS)
        for number, record in records:
            try:
                name, at = node_and_time(record)
            except ValueError as error:
                records.reject(number, str(error))
                continue
            node, seen = records.node(name), record.get("seen")
            if not node:
                self._gone[name] = seen != "gone"
            elif seen == "gone":
                self.known.pop(node.path, None)
            else:
                self._add(node.path, Sighting(at, seen == "read", str(record.get("clone"))))
        self.notices = records.notices

    def observe(self) -> None:
        """Learn what the access times now on the files add to what was known."""
        clone = known_clone_id(self._graph.root)
        for path, at, is_read in access_times(self._graph):
            sighting = Sighting(at, is_read, clone)
            if _is_news(sighting, self.known.get(path, [])):
                self._add(path, sighting)
                self._new.append((path, sighting))

    def save(self) -> None:
        graph = self._graph
        news = [(name, graph.now.timestamp(), "gone") for name, new in self._gone.items() if new]
        news += [
            (graph.names.handle(graph.by_path[path]), seen.at, "read" if seen.is_read else "silent")
            for path, seen in self._new
        ]
        clone = clone_id(graph.root) if news else ""
        records = [
            {"node": name, "ts": write_seconds(at), "seen": seen, "clone": clone}
            for name, at, seen in news
        ]
        append_records(graph.root, SIGHTINGS, records)

    def _add(self, path: str, new: Sighting) -> None:
        """An older time from a clone takes back what that clone saw after it."""
        known = self.known.setdefault(path, [])
        if known:
            known[:] = [old for old in known if not _corrects(new, old)]
        known.append(new)


def _corrects(new: Sighting, old: Sighting) -> bool:
    return new.clone == old.clone and new.at < old.at


def _is_news(new: Sighting, known: list[Sighting]) -> bool:
    if known and known[-1] == new:
        return False
    if any(_corrects(new, old) for old in known):
        return True
    if new.is_read:
        return all(old.at != new.at for old in known)
    return all(new.at < old.at for old in known)
