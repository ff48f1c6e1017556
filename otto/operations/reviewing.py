"""The librarian's review of the shelf, as `librarian` and `wrap` run it."""

from __future__ import annotations

from otto.errors import OttoError
from otto.graph.graph import Graph
from otto.graph.ignored import quotable_in
from otto.layouts.paths import REVIEW
from otto.render.review import rent_of, review_entry, review_lines
from otto.store.generated import Publisher
from otto.store.lock import unfinished
from otto.usage.verdicts import Usage


class ShelfReview:
    """The names of the nodes under each verdict. `rent` gives what each due tripwire costs."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self.usage = usage = Usage(graph)
        self.due = [standing.name for standing in usage.due]
        self.hot = [node.name for node in usage.hot]
        self.broken_promises = [node.name for node in usage.broken_promises]
        armed = {node.path: node for node in graph.armed}
        self.rent = {
            standing.name: rent_of(graph, armed[standing.path])
            for standing in usage.due
            if standing.path in armed
        }
        self.notices = [
            f"{path}: {fault.message}" for path, fault in graph.faults if fault.law == "config"
        ]
        self.notices += usage.notices + unfinished(graph.root)

    def save(self, held: bool = False, with_queue: bool = True) -> None:
        """Write the review queue and the sightings, which may be `held` in `.otto/`.

        A failure only adds a notice.
        """
        graph = self._graph
        if not graph.layout.is_ours:
            return
        if not graph.tier("core"):
            message, cure = graph.missing_core()
            self.notices.append(f"{message}, so nothing was written; {cure}")
            return
        quotable = quotable_in(graph, REVIEW).by_path
        due = [standing for standing in self.usage.due if standing.path in quotable]
        queue = due[: graph.config.review_queue_max]
        entries = [
            review_entry(graph, graph.by_path[standing.path], standing.waiting_since or 0)
            for standing in queue
        ]
        publisher = Publisher(graph.root, "let this user write there")
        try:
            if with_queue:
                publisher.publish(REVIEW, review_lines(entries, len(due) - len(queue)))
            if self.usage.sightings:
                self.usage.sightings.save(held)
        except OttoError as error:
            publisher.notices.append(str(error))
        self.notices += publisher.notices
