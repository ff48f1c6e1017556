"""Windows and macOS, by their documented behaviour, and other users. All of it runs on Linux."""

import errno
import fcntl
import json
import ntpath
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from otto import Finding, OttoError
from otto.commands.common import formatting
from otto.graph import disk, files, git

from support import otto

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


def test_parallel_appends_lose_nothing_where_appending_takes_two_steps(tmp_path, monkeypatch):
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


@pytest.mark.parametrize(("is_supported", "plain_syncs"), [(True, 0), (False, 2)])
def test_on_macos_a_file_and_its_folder_get_a_full_sync(
    tmp_path, monkeypatch, is_supported, plain_syncs
):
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


@pytest.mark.parametrize("code_page", ["cp1252", "cp437", "cp932"])
def test_text_goes_in_and_out_as_utf8_whatever_the_code_page(graph, code_page):
    text, env = "Zoë → 図書館 ⛴", {"PYTHONIOENCODING": code_page}
    otto("new", "note", "a", "--description", "A", "--body", "-", input=text, cwd=graph, env=env)
    assert text in otto("read", "a", cwd=graph, env=env).stdout
    call = {"name": "search", "arguments": {"query": "図書館"}}
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    done = otto("mcp", input=json.dumps(request, ensure_ascii=False), cwd=graph, env=env)
    assert text in json.loads(done.stdout)["result"]["content"][0]["text"]


@pytest.mark.parametrize(("variable", "has_colour"), [("SESSIONNAME", False), ("WT_SESSION", True)])
def test_the_old_windows_console_gets_no_colour_codes(monkeypatch, variable, has_colour):
    terminal = SimpleNamespace(isatty=lambda: True)
    monkeypatch.setattr(formatting, "sys", SimpleNamespace(platform="win32", stdout=terminal))
    monkeypatch.setattr(os, "environ", {variable: "1"})
    finding = Finding("secret", "error", "a.md", 1, "a token", "remove it")
    (line,) = formatting.finding_lines([finding], os.getcwd())
    assert ("\x1b" in line) == has_colour


@pytest.mark.parametrize(
    ("file", "path"), [(r"C:\p\memory\notes\a.md", "notes/a.md"), (r"D:\q\a.md", "D:/q/a.md")]
)
def test_a_windows_path_has_slashes_even_on_another_drive(monkeypatch, file, path):
    windows = SimpleNamespace(**{**vars(os), "path": ntpath, "sep": "\\"})
    monkeypatch.setattr(files, "os", windows)
    assert files.relative(file, r"C:\p\memory") == path


def test_git_is_never_taken_from_the_working_folder(tmp_path, monkeypatch):
    (tmp_path / "git").write_text("#!/bin/sh\necho planted\n")
    (tmp_path / "git").chmod(0o755)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f".{os.pathsep}{os.environ['PATH']}")  # as Windows always has it
    assert git.run_git(str(tmp_path), "--version").startswith(b"git version")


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
