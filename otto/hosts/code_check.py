"""Checking nodes against the code in a hook, whose answer must not be lost to a timeout."""

from __future__ import annotations

import time
from collections.abc import Iterable

from otto.drift.stale import Stale
from otto.graph.graph import Graph
from otto.operations.code_check import CodeCheck

# Seconds. A host gives a hook 20.
AT_BOOT = 10.0
AT_A_CALL = 2.0


class TimedCheck(CodeCheck):
    """Gives up after some seconds, as a first look at a very large repository may take longer."""

    def __init__(self, seconds: float) -> None:
        super().__init__()
        self._deadline = time.monotonic() + seconds
        self._is_late = False

    @property
    def timeout_notice(self) -> str:
        """A line for the agent if time ran out, or else nothing."""
        if not self._is_late:
            return ""
        return "\nThere was no time to check this against the code; `otto validate` does that.\n"

    def stale_in(self, graph: Graph, paths: Iterable[str] | None = None) -> list[Stale]:
        if self._is_late or not self.is_on(graph):
            return []
        import threading  # slow to import, and only needed where the check is on

        found: list[Stale] = []
        check = super().stale_in
        worker = threading.Thread(target=lambda: found.extend(check(graph, paths)), daemon=True)
        worker.start()
        worker.join(self._deadline - time.monotonic())
        self._is_late = worker.is_alive()
        return list(found)
