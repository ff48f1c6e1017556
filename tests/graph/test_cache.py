"""The cache of nodes: it saves reading, and changes no answer."""

import errno
import os
import time
from pathlib import Path

import pytest

from observing import files_opened
from support import fail_os_call, settle


def test_unchanged_files_are_not_read_again(graph):
    graph.add("a.md", "[[gone]]")
    settle()
    with files_opened() as cold:
        first = graph.memory.validate().findings
    with files_opened() as warm:
        assert graph.memory.validate().findings == first
    assert (graph / "a.md").as_posix() in set(cold) - set(warm)


@pytest.mark.parametrize("wait", [settle, time.time])
def test_an_edit_that_keeps_size_and_time_is_seen(graph, wait):
    seen = (graph.add("a.md", "[[core]]") / "a.md").stat()
    wait()
    assert graph.findings() == []
    os.utime(graph.add("a.md", "[[cxre]]") / "a.md", ns=(seen.st_atime_ns, seen.st_mtime_ns))
    assert graph.findings() == [("dangling-link", "a.md", 5)]


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[:-9], lambda data: data.replace(b"gone", b"core"), lambda data: b"junk"],
)
def test_a_damaged_cache_changes_no_answer(graph, damage):
    graph.add("a.md", "[[gone]]")
    settle()
    expected = graph.findings()
    caches = list(Path(os.environ["OTTO_CACHE_DIR"]).iterdir())
    for cache in caches:
        cache.write_bytes(damage(cache.read_bytes()))
    assert caches and graph.findings() == expected != []


def test_a_cache_that_cannot_be_written_changes_no_answer(graph, monkeypatch):
    monkeypatch.setenv("OTTO_CACHE_DIR", str(graph / "_CORE.md" / "cache"))
    settle()
    assert graph.findings() == []


def test_a_cache_that_cannot_be_saved_leaves_nothing_and_changes_no_answer(graph, monkeypatch):
    settle()
    fail_os_call(monkeypatch, "replace", "", errno.ENOSPC)
    assert [node.name for node in graph.load().nodes] == ["core"]
    assert os.listdir(os.environ["OTTO_CACHE_DIR"]) == []


def test_the_cache_goes_in_the_users_cache_folder_and_old_ones_are_dropped(
    graph, tmp_path, monkeypatch
):
    monkeypatch.delenv("OTTO_CACHE_DIR")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    (tmp_path / "otto").mkdir()
    for name in ("0123456789abcdef.otto.nodes", "theirs.nodes"):
        (tmp_path / "otto" / name).touch()
        os.utime(tmp_path / "otto" / name, (0, 0))
    page = os.path.basename(graph.memory.view().path)
    kept = {name for name in os.listdir(tmp_path / "otto") if name[:16] != page[:16]}
    assert kept == {"theirs.nodes"}
