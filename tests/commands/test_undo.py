"""`otto undo`, after edits by hand and across branches."""

import pytest

from otto import OttoError

from support import commit, git, note


def test_undo_on_another_branch_is_refused_and_uses_nothing_up(repository):
    repository.memory.new("unfiled", "keep", description="Kept")
    commit(repository)
    before = repository.nodes()
    git(repository, "checkout", "-b", "f")
    repository.memory.edit("a", append="More.")
    commit(repository)
    git(repository, "checkout", "main")
    for _ in range(2):
        with pytest.raises(OttoError, match="nothing was undone; go back to f,"):
            repository.memory.undo()
    git(repository, "checkout", "f")
    assert repository.memory.undo().written == ["notes/a.md"]
    assert repository.nodes() == before


@pytest.mark.parametrize("write", [lambda m: m.mv("z", "y"), lambda m: m.rm("z")], ids=["mv", "rm"])
def test_undo_brings_no_node_from_another_branch(repository, write):
    before = repository.nodes()
    git(repository, "checkout", "-b", "f")
    repository.memory.new("unfiled", "z", description="Only on f")
    write(repository.memory)
    commit(repository)
    git(repository, "checkout", "main")
    with pytest.raises(OttoError, match="nothing was undone"):
        repository.memory.undo()
    assert repository.nodes() == before


def test_undo_follows_a_write_that_is_carried_to_a_new_branch(repository):
    repository.memory.edit("a", append="More.")
    git(repository, "checkout", "-b", "f")
    assert repository.memory.undo().written == ["notes/a.md"]


def test_a_write_on_a_deleted_branch_can_be_skipped(graph):
    commit(graph.add("keep.md"))
    graph.memory.rm("keep")
    commit(graph)
    git(graph, "checkout", "-b", "side")
    graph.memory.log("On the side.")
    commit(graph)
    git(graph, "checkout", "main")
    git(graph, "branch", "-D", "side")
    with pytest.raises(OttoError, match="`otto undo --skip`"):
        graph.memory.undo()
    before = graph.nodes()
    graph.memory.undo(skip=True, dry_run=True)
    assert len(graph.memory.undo(list=True).writes) == 2
    assert (graph.memory.undo(skip=True).written, graph.nodes()) == ([], before)
    assert graph.memory.undo().written == ["keep.md"]
    with pytest.raises(OttoError, match="no write to undo"):
        graph.memory.undo(skip=True)


def test_a_damaged_write_can_be_skipped(graph):
    graph.memory.new("note", "a", description="A")
    graph.memory.new("note", "b", description="B")
    graph.write(".otto/journal/000002.json", "{").memory.undo(skip=True)
    assert graph.memory.undo().removed == ["notes/a.md"]


def test_undo_refuses_to_overwrite_a_later_hand_edit(graph):
    graph.add("a.md").memory.edit("a", append="Otto's")
    edited = graph.read("a.md")
    with pytest.raises(OttoError, match=r'a\.md was edited after "edit a"'):
        graph.write("a.md", edited + "Mine").memory.undo()
    assert graph.write("a.md", edited).memory.undo().written == ["a.md"]
    assert graph.read("a.md") == note("a")


def test_undo_reports_what_it_breaks(graph):
    graph.add("a.md").memory.rm("a")
    assert [finding.law for finding in graph.add("c.md", name="a").memory.undo().findings] == [
        "duplicate-name"
    ]
