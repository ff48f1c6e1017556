"""Dating a node by its last commit."""

from support import Folder, commit, day, git


def test_in_a_clone_a_note_with_no_date_has_that_of_its_last_commit(graph, tmp_path, monkeypatch):
    for ago, name in ((40, "old"), (30, "edited"), (3, "図 new")):
        monkeypatch.setenv("GIT_AUTHOR_DATE", f"{day(ago)}T12:00:00")
        graph.add(f"notes/{name}.md", "Tides.")
        commit(tmp_path)
    git(tmp_path, "clone", ".", "clone")
    clone = Folder(tmp_path / "clone/memory").add("notes/edited.md", "Tides turn.")
    for _ in ("from git", "from the cache"):
        recent = [(node.name, node.date) for node in clone.memory.recent().nodes]
        assert recent == [("edited", day()), ("図 new", day(3))]
    hits = clone.memory.search("tides", since=day(7)).hits
    assert sorted(hit.name for hit in hits) == ["edited", "図 new"]
    git(tmp_path, "clone", "--depth=1", tmp_path.as_uri(), "shallow")
    shallow = Folder(tmp_path / "shallow/memory").memory
    for result in (shallow.recent(), shallow.search("tides", since=day(7))):
        assert "this clone is shallow" in result.notices[0]


def test_a_worktree_of_a_bare_shallow_clone_is_known_to_be_shallow(graph, tmp_path):
    for name in ("old", "new"):
        graph.add(f"notes/{name}.md", "Tides.")
        commit(tmp_path)
    git(tmp_path, "clone", "--bare", "--depth=1", tmp_path.as_uri(), "bare.git")
    git(tmp_path / "bare.git", "worktree", "add", "../worktree")
    memory = Folder(tmp_path / "worktree/memory").memory
    assert "this clone is shallow" in memory.recent().notices[0]
