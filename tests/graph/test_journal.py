"""The journal: a write is all or nothing after a crash or on a full disk."""

import errno
import itertools
import json
import multiprocessing
import os
import shutil
import signal

import pytest

from otto import Memory, OttoError
from otto.graph import journal

from observing import on_open
from support import Folder, commit, git, note, otto, settle

OPERATIONS = (
    "open",
    "write",
    "fsync",
    "replace",
    "link",
    "unlink",
    "mkdir",
    "rmdir",
    "chmod",
    "utime",
)
WRITES = {
    "mv": lambda memory: memory.mv("a", "z", tier="gotcha"),
    "undo": lambda memory: memory.undo(),
}


def rename_and_die(folder, is_fatal):
    """Rename `a` in a child process, and return whether it was killed.

    The child is killed at the first file operation before which `is_fatal()` is true. If that
    operation is a write, half of the bytes are written first.
    """

    def deadly(name, real):
        def operation(*args, **options):
            if is_fatal():
                if name == "write":
                    real(args[0], args[1][: len(args[1]) // 2])
                os.kill(os.getpid(), signal.SIGKILL)
            return real(*args, **options)

        return operation

    def rename():
        for name in set(OPERATIONS) - {"open"}:
            setattr(os, name, deadly(name, getattr(os, name)))
        WRITES["mv"](Memory(folder))

    child = multiprocessing.get_context("fork").Process(target=rename)
    child.start()
    child.join()
    assert child.exitcode in (0, -signal.SIGKILL)
    return child.exitcode != 0


def true_at_call(number):
    calls = itertools.count()
    return lambda: next(calls) == number


@pytest.fixture
def copies(graph, tmp_path):
    """Fresh copies of a graph in which renaming `a` makes, changes and deletes files."""
    graph.add("notes/first.md", trigger="none").add("b.md", "[[first]]").add("c.md", "[[first]]")
    graph.memory.mv("first", "a")
    return (Folder(shutil.copytree(graph, tmp_path / str(n))) for n in itertools.count())


def both_states(copies, write):
    folder = next(copies)
    before = folder.nodes()
    write(folder.memory)
    return before, folder.nodes()


def fail_from(patch, step, lasting):
    """Make the operation numbered `step` fail as on a full disk, and if `lasting` all after it."""
    calls = itertools.count()

    def failing(name, real):
        def operation(*args, **options):
            is_read = name == "open" and not args[1] & (os.O_WRONLY | os.O_RDWR)
            if not is_read and ((call := next(calls)) == step or (lasting and call > step)):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            return real(*args, **options)

        return operation

    for name in OPERATIONS:
        patch.setattr(os, name, failing(name, getattr(os, name)))
    return calls


@pytest.mark.parametrize("lasting", [False, True])
@pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
def test_failing_each_operation_leaves_the_old_graph_or_the_new(
    copies, monkeypatch, write, lasting
):
    before, after = both_states(copies, write)
    for step, folder in enumerate(copies):
        with monkeypatch.context() as patch:
            calls = fail_from(patch, step, lasting)
            try:
                promised = [after] if write(folder.memory) else []
            except OttoError as error:
                assert "no space left" in str(error)
                promised = [before, after] if lasting else [before]
        assert folder.memory.validate().ok
        assert folder.nodes() in promised
        assert not list(folder.root.glob("[ng]*/.otto-tmp-*"))
        if next(calls) <= step:
            break
    assert step > 20


@pytest.mark.posix("fork")
@pytest.mark.slow
def test_killing_a_process_at_each_operation_leaves_the_old_graph_or_the_new(copies):
    before, after = both_states(copies, WRITES["mv"])
    outcomes = []
    for step, folder in enumerate(copies):
        settle()  # so that every run saves the cache, and `step` counts the same operations
        was_killed = rename_and_die(folder, true_at_call(step))
        assert all(
            data in (before.get(path), after.get(path)) for path, data in folder.nodes().items()
        )
        if folder.nodes() not in (before, after):
            assert "unfinished" in folder.memory.boot().notices[0]
        assert folder.memory.validate().ok
        outcomes.append([before, after].index(folder.nodes()))
        if outcomes[-1]:
            folder.memory.undo()
            assert folder.nodes() == before
        if not was_killed:
            break
    assert outcomes == sorted(outcomes) and set(outcomes) == {0, 1}


@pytest.mark.posix("fork")
def test_recovery_keeps_a_hand_edit_made_since_the_crash(copies):
    folder = next(copies)
    assert rename_and_die(folder, (folder / "gotchas/z.md").exists)
    (notice,) = folder.add("c.md", "Edited [[a]]").memory.log("Next").notices
    assert "except in c.md" in notice
    assert (folder.read("c.md"), folder.read("b.md")) == (
        note("c", "Edited [[a]]"),
        note("b", "[[z]]"),
    )


@pytest.mark.posix("fork")
@pytest.mark.parametrize("path", ["notes/a.md", "gotchas/z.md"])
def test_a_write_that_had_changed_nothing_is_dropped_despite_a_hand_edit(copies, path):
    folder = next(copies)
    assert rename_and_die(folder, (folder / "gotchas").exists)
    edited = folder.add(path, "Mine").nodes()
    assert "dropped" in folder.memory.validate().notices[0]
    assert folder.nodes() == edited


@pytest.mark.posix("fork")
@pytest.mark.parametrize(
    "has_come_far_enough",
    [
        pytest.param(lambda folder: (folder / "gotchas/z.md").exists(), id="node-made"),
        pytest.param(lambda folder: "[[z]]" in folder.read("b.md"), id="link-changed"),
    ],
)
@pytest.mark.parametrize("move", ["reset --hard", "checkout -b other"])
def test_a_killed_write_is_not_finished_after_a_reset_or_on_another_branch(
    copies, has_come_far_enough, move
):
    folder = next(copies)
    commit(folder)
    before = folder.nodes()
    assert rename_and_die(folder, lambda: has_come_far_enough(folder))
    git(folder, *move.split())
    done = folder.memory.log("Next")
    assert "as git has moved since" in done.notices[0]
    assert folder.nodes() == before | {path: folder.nodes()[path] for path in done.written}


@pytest.mark.posix("fork")
def test_a_killed_write_touches_nothing_on_a_branch_that_differs(copies):
    folder = next(copies)
    commit(folder)
    git(folder, "branch", "other")
    commit(folder.add("notes/a.md", "Only on main.", trigger="none"))
    assert rename_and_die(folder, (folder / "gotchas/z.md").exists)
    git(folder, "checkout", "other")
    before = folder.nodes()
    (notice,) = folder.memory.validate().notices
    assert folder.nodes() == before and "Only on main." in folder.read(notice.split()[-1])


@pytest.mark.posix("fork")
def test_a_killed_write_is_finished_after_a_commit(copies):
    _, after = both_states(copies, WRITES["mv"])
    folder = next(copies)
    commit(folder)
    assert rename_and_die(folder, (folder / "gotchas/z.md").exists)
    git(folder, "commit", "--allow-empty", "-m", "Other work")
    assert folder.memory.validate().notices[0].startswith("finished") and folder.nodes() == after


def test_a_file_edited_while_a_write_is_planned_survives(graph):
    edits = ["Mine"]

    def edit_once_the_plan_is_journaled(path):
        if "/.otto/journal/" in path and (graph / ".otto/journal").is_dir() and edits:
            graph.add("a.md", edits.pop())

    memory = graph.add("a.md").memory
    with on_open(edit_once_the_plan_is_journaled), pytest.raises(OttoError, match="changed while"):
        memory.edit("a", append="Otto's")
    assert graph.read("a.md") == note("a", "Mine")


def test_the_journal_is_bounded_and_lists_what_is_left(graph, monkeypatch):
    monkeypatch.setattr(journal, "MAX_ENTRIES", 4)
    for number in range(6):
        graph.memory.log(str(number))
    graph.memory.undo()
    assert [write.summary for write in graph.memory.undo(list=True).writes] == ["log 4", "log 3"]
    assert "log 4  (episodes/" in otto("undo", "--list", "--dir", graph).stdout
    monkeypatch.setattr(journal, "MAX_BYTES", 1)
    graph.memory.log("last")
    assert len(list((graph / ".otto/journal").iterdir())) == 1


@pytest.mark.posix("symlinks")
@pytest.mark.parametrize("name", ["pending.json", "000001.json"])
@pytest.mark.parametrize("path", ["../x.md", "{}/x.md", ".git/config", "link/x.md", "a\\..\\x", 7])
def test_a_journal_entry_cannot_lead_outside(graph, tmp_path, name, path):
    os.symlink(tmp_path, graph / "link")
    path = path.format(tmp_path) if isinstance(path, str) else path
    old, new = (None, "Text") if name == "pending.json" else ("Text", None)
    changes = [
        {"path": path, "old": old, "new": new, "mode": None},
        {"path": "_CORE.md", "old": "", "new": note("core"), "mode": None},
    ]
    entry = {"format": 1, "time": "", "summary": "", "undoes": 0, "changes": changes}
    with pytest.raises(OttoError, match=r"damaged|symlink"):
        graph.write(f".otto/journal/{name}", json.dumps(entry)).memory.undo()
    assert sorted(file.name for file in tmp_path.iterdir()) == ["memory"]
    assert not (graph / ".git").exists()


def test_a_path_through_a_file_is_never_journaled(graph):
    with pytest.raises(OttoError, match="gotchas is a file"):
        graph.write("gotchas", "").memory.new("gotcha", "a", description="A", trigger="about to")
    assert not (graph / ".otto/journal/pending.json").exists()


def test_recovery_takes_a_path_through_a_file_as_absent(graph):
    entry = journal.JournalEntry("", "create", [journal.FileChange("_CORE.md/x.md", None, b"Text")])
    journal.Journal(graph.memory.dir).begin(entry)
    (notice,) = graph.memory.validate().notices
    assert notice.startswith("dropped the unfinished write")


@pytest.mark.parametrize(
    "text",
    ["", "[]", '{"format": 1, "summary": "", "time": "", "changes": [], "undoes": 1e999}'],
    ids=["empty", "no-object", "infinite"],
)
def test_every_command_names_the_one_cure_for_a_damaged_journal(graph, text):
    graph.memory.log("Sailed.")
    graph.write(".otto/journal/pending.json", text)
    cure = "by hand, then delete .otto/journal/pending.json"
    for command in ("validate", "validate --check", "status", "log More.", "undo", "wrap"):
        done = otto(*command.split(), cwd=graph)
        told = done.stdout + done.stderr
        assert cure in told and "Traceback" not in told and "will settle" not in told
        assert command == "status" or (done.returncode != 0 and ": sound" not in told)
    (graph / ".otto/journal/pending.json").unlink()
    assert graph.findings() == []


def test_a_journal_of_a_later_format_is_refused_and_kept(graph):
    graph.memory.log("Sailed.")
    entry = ".otto/journal/000001.json"
    files = graph.write(entry, graph.read(entry).replace('"format": 1', '"format": 2')).files()
    with pytest.raises(OttoError, match="upgrade Otto"):
        graph.memory.undo()
    assert graph.files() == files
