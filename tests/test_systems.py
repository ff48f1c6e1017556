"""File systems that refuse, forget or lack something."""

import errno
import json
import os
from contextlib import nullcontext
from types import SimpleNamespace

import pytest
from observing import on_listing, on_open

from otto import Memory, OttoError
from otto.graph import disk, files, local

from support import note, obey_permissions, otto, settle


def refuse(monkeypatch, call, ending, code=errno.EACCES):
    real = getattr(os, call)

    def refusing(path, *args, **options):
        if str(path).rstrip("/").endswith(ending):
            raise OSError(code, os.strerror(code))
        return real(path, *args, **options)

    monkeypatch.setattr(os, call, refusing)


def deny():
    raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))


def test_a_folder_that_cannot_be_listed_is_a_finding(graph):
    with on_listing(graph.add("notes/a.md") / "notes", deny):
        assert graph.findings() == [("unreadable", "notes", 1)]


def test_a_file_that_cannot_be_looked_at_is_a_finding(graph):
    (graph.add("notes/a.md") / "notes").chmod(0o444)  # its names can be listed, and no more
    done = otto("validate", graph, "--json", preexec_fn=obey_permissions)
    (graph / "notes").chmod(0o755)
    found = [(finding["law"], finding["path"]) for finding in json.loads(done.stdout)["findings"]]
    assert found == [("unreadable", "notes/a.md")]


def test_a_system_that_cannot_hold_a_folder_open_lists_it_by_name(graph, monkeypatch):
    graph.add("notes/a.md")
    monkeypatch.setattr(os, "supports_fd", set())
    assert [node.name for node in graph.load().nodes] == ["core", "a"]


def test_a_graph_that_cannot_be_listed_is_an_error(graph):
    with (
        on_listing(graph, deny),
        pytest.raises(OttoError, match=r"cannot list .*permission denied"),
    ):
        graph.memory.boot()


@pytest.mark.parametrize("call", ["stat", "open"])
def test_a_file_that_vanishes_while_the_graph_is_read_is_no_node(graph, monkeypatch, call):
    file, scandir = graph.add("notes/a.md") / "notes/a.md", os.scandir

    def list_then_delete(folder):
        entries = list(scandir(folder))
        if any(entry.name == "a.md" for entry in entries):
            file.unlink()
        return nullcontext(iter(entries))

    if call == "stat":
        monkeypatch.setattr(os, "scandir", list_then_delete)
    with on_open(lambda path: path.endswith("a.md") and file.unlink(missing_ok=True)):
        assert [node.name for node in graph.load().nodes] == ["core"]


def test_a_file_that_grew_since_it_was_listed_is_read_whole(graph):
    seen = os.stat(graph.write("a.md", "Short") / "a.md")
    assert files.read_bytes(str(graph.write("a.md", "Longer now") / "a.md"), seen) == b"Longer now"


def test_a_file_is_made_where_there_are_no_hard_links(tmp_path, monkeypatch):
    refuse(monkeypatch, "link", "", errno.EPERM)
    assert disk.create(str(tmp_path / "a"), b"x") and os.listdir(tmp_path) == ["a"]


def test_of_two_processes_that_make_a_file_the_first_wins(tmp_path, monkeypatch):
    (tmp_path / "a").write_bytes(b"first")
    monkeypatch.setattr(os.path, "lexists", lambda path: False)
    assert not disk.create(str(tmp_path / "a"), b"second")
    assert (tmp_path / "a").read_bytes() == b"first"


@pytest.mark.parametrize(("flags", "records"), [(0, True), (os.ST_RDONLY, False)])
def test_where_no_probe_can_be_written_the_mount_tells(tmp_path, monkeypatch, flags, records):
    monkeypatch.setattr(os, "statvfs", lambda root: SimpleNamespace(f_flag=flags))
    assert local.records_access_times(str(tmp_path / "absent")) is records


def test_the_probe_of_access_times_leaves_nothing_with_or_without_nameless_files(
    tmp_path, monkeypatch
):
    records = local.records_access_times(str(tmp_path))
    monkeypatch.setattr(os, "O_TMPFILE", 0, raising=False)  # as a kernel that ignores the flag
    assert local.records_access_times(str(tmp_path)) is records
    assert os.listdir(tmp_path) == []


def test_a_cache_that_cannot_be_saved_leaves_nothing_and_changes_no_answer(graph, monkeypatch):
    settle()
    refuse(monkeypatch, "replace", "", errno.ENOSPC)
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


def test_a_symlink_that_is_excluded_or_is_no_memory_is_passed_over(graph, tmp_path):
    (graph / "node_modules").symlink_to(tmp_path)
    assert graph.findings() == []
    workspace = tmp_path / "claw"
    workspace.mkdir()
    (workspace / "SOUL.md").write_text(note("soul"))
    (workspace / "skills").symlink_to(tmp_path)
    assert Memory(workspace).validate().notices == []


def test_an_unknown_layout_is_refused(graph):
    with pytest.raises(OttoError, match='"wiki" is not a layout'):
        Memory(graph, layout="wiki").boot()


@pytest.mark.parametrize("path", ["../a.md", "/a.md", "a//b.md", "./a.md", "a\0.md"])
def test_no_path_leads_a_write_out_of_the_graph(tmp_path, path):
    with pytest.raises(OttoError, match="not a path inside the graph"):
        disk.confine(str(tmp_path), path)


def test_a_journal_of_a_later_format_is_refused_and_kept(graph):
    graph.memory.log("Sailed.")
    entry = ".otto/journal/000001.json"
    files = graph.write(entry, graph.read(entry).replace('"format": 1', '"format": 2')).files()
    with pytest.raises(OttoError, match="upgrade Otto"):
        graph.memory.undo()
    assert graph.files() == files


def test_a_damaged_clone_id_is_replaced(graph):
    (episode,) = graph.write(".otto/clone", "../x").memory.log("Sailed.").written
    assert episode.endswith(f"-{graph.read('.otto/clone').strip()}.md") and ".." not in episode


def test_a_read_only_node_is_not_replaced(graph, monkeypatch):
    nodes = graph.add("a.md").nodes()
    monkeypatch.setattr(os, "access", lambda file, mode: False)
    with pytest.raises(OttoError, match=r"a\.md is read-only"):
        graph.memory.edit("a", append="More.")
    assert graph.nodes() == nodes


@pytest.mark.parametrize("command", [("log", "Landed."), ("validate",)])
@pytest.mark.parametrize("folder", ["", "gotchas/", ".otto/", ".otto/journal/"])
def test_what_a_kill_left_goes_with_the_next_write_or_validate(graph, command, folder):
    graph.memory.log("Sailed.")
    leftover = f"{folder}{disk.TEMPORARY}0123456789ab"
    graph.write(leftover, "half a no")
    assert otto(*command, cwd=graph.root).returncode == 0
    assert not (graph / leftover).exists()
