"""Per-clone state: the clone's id, the probe of access times, and leftover files."""

import os
from types import SimpleNamespace

import pytest

from otto.graph import disk, local

from support import otto

ST_RDONLY = getattr(os, "ST_RDONLY", 1)  # Windows has none


@pytest.mark.posix("statvfs")
@pytest.mark.parametrize(("flags", "records"), [(0, True), (ST_RDONLY, False)])
def test_where_no_probe_can_be_written_the_mount_flags_decide(
    tmp_path, monkeypatch, flags, records
):
    monkeypatch.setattr(os, "statvfs", lambda root: SimpleNamespace(f_flag=flags))
    assert local.records_access_times(str(tmp_path / "absent")) is records


def test_the_probe_of_access_times_leaves_nothing_with_or_without_nameless_files(
    tmp_path, monkeypatch
):
    records = local.records_access_times(str(tmp_path))
    monkeypatch.setattr(os, "O_TMPFILE", 0, raising=False)  # as a kernel that ignores the flag
    assert local.records_access_times(str(tmp_path)) is records
    assert os.listdir(tmp_path) == []


def test_a_damaged_clone_id_is_replaced(graph):
    (episode,) = graph.write(".otto/clone", "../x").memory.log("Sailed.").written
    assert episode.endswith(f"-{graph.read('.otto/clone').strip()}.md") and ".." not in episode


@pytest.mark.parametrize("command", [("log", "Landed."), ("validate",)])
@pytest.mark.parametrize("folder", ["", "gotchas/", ".otto/", ".otto/journal/"])
def test_a_leftover_temporary_file_is_removed_by_the_next_write_or_validate(graph, command, folder):
    graph.memory.log("Sailed.")
    leftover = f"{folder}{disk.TEMPORARY}0123456789ab"
    graph.write(leftover, "half a no")
    assert otto(*command, cwd=graph.root).returncode == 0
    assert not (graph / leftover).exists()
