"""Which files are nodes, with symlinks and with files that cannot be read."""

import errno
import json
import os
from contextlib import nullcontext

import pytest

from otto import Memory, OttoError

from observing import on_listing, on_open
from support import TOKEN, Folder, note, obey_permissions, otto


def deny():
    raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))


def test_a_folder_that_cannot_be_listed_is_a_finding(graph):
    with on_listing(graph.add("notes/a.md") / "notes", deny):
        assert graph.findings() == [("unreadable", "notes", 1)]


@pytest.mark.posix("file permissions")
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


@pytest.mark.posix("symlinks")
def test_a_symlink_that_is_excluded_or_is_no_memory_is_passed_over(graph, tmp_path):
    (graph / "node_modules").symlink_to(tmp_path)
    assert graph.findings() == []
    workspace = tmp_path / "claw"
    workspace.mkdir()
    (workspace / "SOUL.md").write_text(note("soul"))
    (workspace / "skills").symlink_to(tmp_path)
    assert Memory(workspace).validate().notices == []


@pytest.mark.posix("symlinks")
def test_files_that_are_not_nodes(graph):
    for path in ["README.md", "a/CLAUDE.local.md", ".git/x.md", "node_modules/x.md", "_REVIEW.md"]:
        graph.write(path, "No frontmatter")
    os.symlink("someone@host.123", graph / ".#note.md")
    graph.add("AGENTS.md", name="agents")
    assert graph.findings() == []
    assert [node.name for node in graph.load().nodes] == ["agents", "core"]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("AGENTS.md", "---\nname: agents\n"),
        ("gotchas/graph.md", "Text"),
        ("notes/agents.md", "Text"),
        ("notes/CLAUDE.ai-rate-limits.md", "Text"),
    ],
)
def test_a_node_is_not_lost_for_its_file_name(graph, path, text):
    assert graph.write(path, text).findings() == [("frontmatter", path, 1)]


@pytest.mark.posix("symlinks")
def test_the_root_may_be_a_symlink(graph, tmp_path):
    os.symlink(graph, tmp_path / "link")
    assert Memory(tmp_path / "link").validate().findings == []


@pytest.mark.posix("symlinks")
def test_symlinks(graph, tmp_path):
    outside = Folder(tmp_path / "outside").add("x.md", TOKEN)
    graph.add("real.md").add(".hidden/kept.md")
    links = {"out": outside, "out.md": outside / "x.md", "void.md": "nowhere", "loop": "."}
    for name, target in {**links, "same.md": "real.md", "kept.md": ".hidden/kept.md"}.items():
        os.symlink(target, graph / name)
    assert graph.findings() == [("symlink", path, 1) for path in ("out", "out.md", "void.md")]
    assert [node.path for node in graph.load().nodes] == ["_CORE.md", "kept.md", "real.md"]


@pytest.mark.posix("named pipes")
def test_a_huge_file_and_a_pipe_are_findings(graph):
    with open(graph / "huge.md", "wb") as huge:
        huge.truncate(600_000_000)
    os.mkfifo(graph / "pipe.md")
    huge, pipe = graph.memory.validate().findings
    assert (huge.law, pipe.law) == ("unreadable", "unreadable")
    assert "64 MiB" in huge.message
