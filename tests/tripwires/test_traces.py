"""Traces: their limits, and deduplicating an event that several hooks receive."""

import os
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from otto.graph.layouts import OTTO
from otto.tripwires import traces
from otto.tripwires.events import MAX_EVENTS
from otto.tripwires.traces import Traces, is_first_delivery

from support import Folder


def test_traces_are_bounded_and_keep_their_failures(graph):
    traces = Traces(graph.memory.dir, OTTO)
    traces.add("s", "failed", "make", "Boom")
    for number in range(2 * MAX_EVENTS - 1):
        traces.add("s", "changed", f"file-{number}")
    assert (len(traces.events("s")), traces.events("s")[0].detail) == (MAX_EVENTS, "Boom")
    for number in range(30):
        traces.add(f"t{number}", "changed", "file")
    assert len(traces.sessions()) == len(os.listdir(graph / ".otto/sessions")) == 20


def test_a_folder_that_is_no_graph_gets_no_traces(tmp_path):
    folder = Folder(tmp_path).write("heap.c", "")
    Traces(folder.memory.dir, OTTO).add("s", "changed", "file")
    assert list(folder.files()) == ["heap.c"]


def test_each_occurrence_of_an_event_is_answered_by_one_hook(tmp_path):
    def first_deliveries_of(hook):
        return sum(is_first_delivery(tmp_path / "claims", "event", hook) for _ in range(50))

    with ThreadPoolExecutor() as pool:
        assert sum(pool.map(first_deliveries_of, "abc")) == 50


@pytest.mark.parametrize("pause", [1, 29.8, 30.1, 60])
def test_an_event_that_comes_again_is_answered_again(tmp_path, monkeypatch, pause):
    times = iter([1000, 1000.3, 1000.3 + pause, 1000.6 + pause])
    monkeypatch.setattr(traces, "time", SimpleNamespace(time=lambda: next(times)))
    file = tmp_path / "claims"
    assert [is_first_delivery(file, "event", name) for name in "abab"] == [
        True,
        False,
    ] * 2
