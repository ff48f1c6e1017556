"""Writing files safely. The behaviour of Windows and macOS is imitated."""

import errno
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from otto import OttoError
from otto.graph import disk, files

from support import fail_os_call, obey_permissions, otto

WINDOWS = SimpleNamespace(platform="win32")
OTHER_USER = 12345


def with_sharing_violations(monkeypatch, call, ending, count):
    """As on Windows while another program has the file open: the call fails `count` times."""
    real = getattr(os, call)
    refusals = iter(range(count))

    def refusing(*paths, **options):
        if str(paths[-1]).endswith(ending) and next(refusals, None) is not None:
            raise PermissionError(errno.EACCES, "The process cannot access the file")
        return real(*paths, **options)

    monkeypatch.setattr(os, call, refusing)
    monkeypatch.setattr(time, "sleep", lambda seconds: None)


@pytest.mark.parametrize("ending", ["a.md", "GRAPH.md", "pending.json"])
def test_a_replace_that_meets_a_sharing_violation_is_retried(graph, monkeypatch, ending):
    graph.add("a.md")
    with_sharing_violations(monkeypatch, "replace", ending, 1)
    graph.memory.edit("a", append="More.")
    assert "More." in graph.read("a.md") and graph.findings(check=True) == []


def test_a_delete_that_meets_a_sharing_violation_is_retried(graph, monkeypatch):
    graph.add("a.md")
    with_sharing_violations(monkeypatch, "unlink", "a.md", 2)
    graph.memory.mv("a", "b")
    assert sorted(graph.nodes()) == ["_CORE.md", "b.md"]


def test_a_file_that_stays_open_is_an_error_that_says_so(tmp_path, monkeypatch):
    (tmp_path / "a.md").write_text("Old.")
    with_sharing_violations(monkeypatch, "replace", "a.md", 1000)
    monkeypatch.setattr(disk, "sys", WINDOWS)
    with pytest.raises(OttoError, match="close any program"), disk.writing("a.md"):
        disk.replace(str(tmp_path / "a.md"), b"New.")
    assert (os.listdir(tmp_path), (tmp_path / "a.md").read_text()) == (["a.md"], "Old.")


@pytest.mark.posix("fcntl")
def test_parallel_appends_lose_nothing_where_appending_takes_two_steps(tmp_path, monkeypatch):
    import fcntl

    real_open, real_write = os.open, os.write
    locked_at = set()

    def open_without_appending(file, flags, *args, **options):
        return real_open(file, flags & ~os.O_APPEND, *args, **options)

    def seek_then_write(fd, data):
        os.lseek(fd, 0, os.SEEK_END)
        time.sleep(0.001)
        return real_write(fd, data)

    def locking(fd, mode, length):
        locked_at.add(os.lseek(fd, 0, os.SEEK_CUR))
        try:
            fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise PermissionError from None

    monkeypatch.setattr(os, "open", open_without_appending)
    monkeypatch.setattr(os, "write", seek_then_write)
    monkeypatch.setitem(sys.modules, "msvcrt", SimpleNamespace(locking=locking, LK_NBLCK=2))
    monkeypatch.setattr(files, "sys", WINDOWS)
    monkeypatch.setattr(disk, "sys", WINDOWS)
    file = tmp_path / "log"
    lines = [f"line {number}\n" for number in range(60)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda line: disk.append(str(file), line.encode()), lines))
    assert sorted(file.read_text().splitlines(keepends=True)) == sorted(lines)
    # A lock on Windows keeps readers from the locked byte, so it must lie past the text.
    assert min(locked_at) > 2**32


def test_nothing_is_written_through_a_junction(graph, monkeypatch):
    (graph / "notes").mkdir()
    real = os.lstat

    def lstat(file, **options):
        status = real(file, **options)
        if str(file).endswith("/notes"):  # a folder by its mode, and no symlink
            return SimpleNamespace(st_mode=status.st_mode, st_reparse_tag=0xA0000003)
        return status

    monkeypatch.setattr(os, "lstat", lstat)
    with pytest.raises(OttoError, match="junction"):
        graph.memory.new("note", "a", description="A")
    assert os.listdir(graph / "notes") == []


@pytest.mark.posix("fcntl")
@pytest.mark.parametrize(("is_supported", "plain_syncs"), [(True, 0), (False, 2)])
def test_on_macos_a_file_and_its_folder_get_a_full_sync(
    tmp_path, monkeypatch, is_supported, plain_syncs
):
    import fcntl

    requests, plain = [], []

    def control(fd, request):
        requests.append(request)
        if not is_supported:
            raise OSError(errno.ENOTSUP, "Operation not supported")

    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", control)
    monkeypatch.setattr(os, "fsync", plain.append)
    disk.replace(str(tmp_path / "a"), b"text")
    assert (requests, len(plain)) == ([51, 51], plain_syncs)


@pytest.mark.posix("file owners")
def test_what_root_writes_in_another_users_graph_stays_that_users(graph, monkeypatch):
    graph.add("a.md").add("b.md")
    given = set()
    if os.geteuid() == 0:
        subprocess.run(["chown", "-R", f"{OTHER_USER}:{OTHER_USER}", graph], check=True)
    else:  # this user is the owner, and root is pretended
        real = os.chown
        monkeypatch.setattr(os, "geteuid", lambda: 0)
        monkeypatch.setattr(os, "chown", lambda f, *a, **k: (given.add(f), real(f, *a, **k)))
    owner = graph.root.stat().st_uid
    graph.memory.edit("a", append="More.")
    graph.memory.new("gotcha", "c", description="C", trigger="about to sail")
    graph.memory.read("b")
    graph.memory.wrap(gist="Sailed.")
    assert {file.lstat().st_uid for file in graph.root.rglob("*")} == {owner}
    assert owner == OTHER_USER or str(graph / ".otto/lock") in given


def test_a_file_is_made_where_there_are_no_hard_links(tmp_path, monkeypatch):
    fail_os_call(monkeypatch, "link", "", errno.EPERM)
    assert disk.create(str(tmp_path / "a"), b"x") and os.listdir(tmp_path) == ["a"]


def test_of_two_processes_that_make_a_file_the_first_wins(tmp_path, monkeypatch):
    (tmp_path / "a").write_bytes(b"first")
    monkeypatch.setattr(os.path, "lexists", lambda path: False)
    assert not disk.create(str(tmp_path / "a"), b"second")
    assert (tmp_path / "a").read_bytes() == b"first"


@pytest.mark.parametrize("path", ["../a.md", "/a.md", "a//b.md", "./a.md", "a\0.md"])
def test_no_path_leads_a_write_out_of_the_graph(tmp_path, path):
    with pytest.raises(OttoError, match="not a path inside the graph"):
        disk.confine(str(tmp_path), path)


def test_a_read_only_node_is_not_replaced(graph, monkeypatch):
    nodes = graph.add("a.md").nodes()
    monkeypatch.setattr(os, "access", lambda file, mode: False)
    with pytest.raises(OttoError, match=r"a\.md is read-only"):
        graph.memory.edit("a", append="More.")
    assert graph.nodes() == nodes


@pytest.mark.posix("file permissions")
def test_a_read_only_node_or_folder_is_an_error(graph):
    (graph.add("a.md") / "a.md").chmod(0o444)
    done = otto("rm", "a", "--dir", graph, preexec_fn=obey_permissions)
    assert (done.returncode, done.stderr) == (
        2,
        "otto: a.md is read-only; make it writable first\n",
    )
    graph.root.chmod(0o555)
    assert (
        "permission denied"
        in otto("log", "Text", "--dir", graph, preexec_fn=obey_permissions).stderr
    )


@pytest.mark.parametrize(("variables", "is_named"), [({"CODEX_THREAD_ID": "t"}, True), ({}, False)])
def test_a_write_that_codexs_sandbox_refuses_names_it_and_the_way(monkeypatch, variables, is_named):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(OttoError) as raised, disk.writing(".otto/lock"):
        raise OSError(errno.EROFS, "Read-only file system")
    assert ("sandbox" in raised.value.cure and "MCP" in raised.value.cure) == is_named
