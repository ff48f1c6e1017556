"""Work in two clones or two branches merges without loss."""

import re

import pytest

from support import Folder, commit, git


@pytest.fixture
def clones(tmp_path):
    origin = Folder(tmp_path / "origin")
    origin.memory.init()
    origin.memory.ledger_add("shared", "Both have this.")
    commit(origin)
    git(tmp_path, "clone", "--bare", "origin", "bare")
    for name in ("one", "two"):
        git(tmp_path, "clone", "bare", name)
    return Folder(tmp_path / "one"), Folder(tmp_path / "two")


def merge(first, second):
    commit(first)
    commit(second)
    git(first, "push")
    git(second, "pull", "--no-rebase", "--no-edit")


def test_two_clones_work_on_one_day_and_merge(clones):
    for clone, name in zip(clones, ("one", "two"), strict=True):
        clone.memory.log(f"Logged in {name}")
        clone.memory.new("gotcha", name, description="A trap", trigger=f"about to {name}")
        assert clone.memory.wrap(gist=f"Wrapped in {name}", credit=name).ok
    written = {**clones[0].nodes(), **clones[1].nodes()}
    merge(*clones)
    assert clones[1].nodes() == written
    assert clones[1].findings(check=True, base="origin/main") == []
    assert sorted(clones[1].memory.librarian().hot) == ["one", "two"]


def test_two_histories_of_a_ledger_never_merge_in_silence(clones):
    first, second = clones
    first.memory.ledger_add("first", "From one")
    second.memory.ledger_add("second", "From two")
    with pytest.raises(AssertionError, match="CONFLICT"):
        merge(first, second)
    path = "ledger/ledger.md"
    for text in (second.read(path), re.sub(r"(?m)^[<=>]{7}.*\n", "", second.read(path))):
        found = second.write(path, text).memory.validate().findings
        assert any("two histories diverge" in finding.message for finding in found)
    git(second, "checkout", "--theirs", "ledger")
    second.memory.ledger_add("second", "From two")
    assert second.findings(base="origin/main") == []


@pytest.mark.parametrize("logged_before", [False, True])
def test_two_branches_of_one_clone_log_on_one_day_and_merge(repository, logged_before):
    if logged_before:
        repository.memory.log("Before the branch.")
        commit(repository)
    git(repository, "branch", "f")
    for branch in ("f", "main"):
        git(repository, "checkout", branch)
        repository.memory.wrap(gist=f"Worked on {branch}.")
        repository.memory.handoff()
        commit(repository)
    git(repository, "merge", "--no-edit", "f")
    episodes = "".join(file.read_text() for file in (repository / "episodes").iterdir())
    assert "Worked on f." in episodes and "Worked on main." in episodes
    assert repository.findings() == []
