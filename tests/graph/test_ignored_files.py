"""Nothing that git ignores reaches a file that it tracks, unless the user names it as a source."""

import os
import time

import pytest

from otto import OttoError

from hosting import Host
from support import Folder, commit, day, git

LONG_AGO = (time.time() - 200 * 86400,) * 2


@pytest.fixture
def repo(graph, tmp_path):
    (tmp_path / "src").mkdir()
    folder = Folder(tmp_path).write(".gitignore", "private/\n*.own.*\n")
    commit(folder)
    return folder


def leaks(repo, graph):
    """The files of the graph that git would commit, and that have the word `wombat`."""
    paths = git(graph, "ls-files", "-z", "-c", "-o", "--exclude-standard").split("\0")[:-1]
    files = graph.files()
    return [path for path in paths if b"wombat" in path.encode() + files.get(path, b"").lower()]


def ignored_in(result):
    return [path for path, reason in result.left_behind if reason.startswith("git ignores")]


@pytest.mark.posix("symlinks")
@pytest.mark.parametrize("source", ["CLAUDE.md", "."])
def test_an_import_leaves_ignored_includes_and_rules_behind(repo, graph, source):
    repo.write("CLAUDE.md", "Be brief.\n\n@private/me.md\n@link.md\n@forced.own.md\n")
    repo.write("private/me.md", "A wombat.").write("private/too.md", "Another wombat.")
    repo.write(".claude/rules/mine.own.md", "Feed the wombat.").write("forced.own.md", "Shared.")
    (repo / "link.md").symlink_to("private/too.md")
    git(repo, "add", "-f", "forced.own.md")
    result = graph.memory.import_(repo / source)
    assert sorted(ignored_in(result)) == [".claude/rules/mine.own.md", "link.md", "private/me.md"]
    assert leaks(repo, graph) == []
    assert "Shared." in graph.memory.boot().text


def test_an_import_of_a_folder_leaves_ignored_notes_and_attachments_behind(repo, graph):
    repo.write("vault/a.md", "![map](map.own.png) ![chart](chart.png)").write(
        "vault/chart.png", "1"
    )
    repo.write("vault/private/b.md", "A wombat.").write("vault/map.own.png", "wombat")
    result = graph.memory.import_(repo / "vault")
    assert ignored_in(result) == ["map.own.png", "private/b.md"]
    assert (leaks(repo, graph), graph.read("attachments/chart.png")) == ([], "1")


@pytest.mark.parametrize("source", ["private", "private/deep", "private/deep/a.md", "CLAUDE.md"])
def test_an_ignored_source_that_the_user_names_is_imported(repo, graph, source):
    repo.write("private/deep/a.md", "A wombat.").write("CLAUDE.md", "A wombat.")
    repo.write(".git/info/exclude", "CLAUDE.md\n")
    assert ignored_in(graph.memory.import_(repo / source)) == []
    assert leaks(repo, graph) != []


def test_a_project_whose_instructions_are_all_ignored_says_so(repo, graph):
    repo.write("CLAUDE.md", "A wombat.").write(".git/info/exclude", "CLAUDE.md\n")
    with pytest.raises(OttoError, match=r"git ignores all the memory in .*CLAUDE\.md"):
        graph.memory.import_(repo.write("README.md", "A project.").root)


@pytest.fixture
def private(repo, graph):
    """A graph with a shared note, and nodes of each kind that git ignores."""
    graph.add("notes/shared.md", "See [the other](private/w.md).").add("notes/old.md")
    graph.add("notes/private/w.md", "A wombat.\n\n## Diet\n\nGrass.", name="wombat")
    graph.add("gotchas/private/wombat-run.md", trigger="about to run a wombat", match="dig*")
    graph.add("state/private/wombat-now.md", updated=day(), supersedes="old")
    graph.add("private/_CORE.md", name="wombat-lobe")
    for ago in range(3):
        text = "The wombat enclosure gate code changes every Tuesday morning."
        graph.add(f"episodes/private/{day(ago)}.md", text, description="A wombat")
    return graph


def test_ignored_nodes_load_and_no_tracked_file_names_them(repo, private, tmp_path):
    memory = private.memory
    assert "about to run a wombat" in memory.boot().text
    assert memory.search("grass").hits[0].name == "wombat"
    for path in ("notes/private/w.md", "notes/shared.md"):
        os.utime(private / path, LONG_AGO)
    assert "wombat" in memory.librarian().due
    memory.read("wombat")
    assert Host(tmp_path, "claude-code").denial("dig here")
    memory.wrap(gist="Done.", credit=["wombat", "shared"])
    for write in (memory.handoff, memory.rollup, memory.dream):
        assert "that git ignores" in write().notices[-1]
    assert leaks(repo, private) == []
    assert {"wombat", "wombat-run"} <= set(memory.librarian().hot)
    assert private.findings(check=True) == []
    commit(repo)
    git(repo, "clone", ".", "clone")
    assert Folder(repo / "clone/memory").findings(check=True, strict=True) == []


def test_the_name_of_a_deleted_private_node_stays_private(repo, private, tmp_path):
    private.write("access-log.jsonl", "").write("sightings.jsonl", "")
    commit(repo)
    private.memory.wrap()
    assert Host(tmp_path, "claude-code").denial("dig here")
    for name in ("wombat-run", "old"):
        private.memory.rm(name)
    private.memory.wrap()
    assert leaks(repo, private) == []
    assert '"seen": "gone"' in private.read("sightings.jsonl").splitlines()[-1]


def test_a_write_does_not_take_an_ignored_node_where_git_would_commit_it(repo, private):
    memory = private.add("episodes/private/e.md", "[[wombat-run]]").memory
    for refused in (lambda: memory.cut("wombat", section="Diet"), lambda: memory.handoff("wombat")):
        with pytest.raises(OttoError, match=r"git ignores notes/private/w\.md, but would commit"):
            refused()
    memory.review("wombat", "demote")
    memory.rm("wombat-run")
    assert [private.load().node(name).tier for name in ("wombat", "wombat-run")] == ["archive"] * 2
    assert leaks(repo, private) == []


@pytest.mark.parametrize("pattern", ["memory/", "memory/*", "GRAPH.md"])
def test_an_index_that_git_ignores_lists_every_node(repo, private, pattern):
    git(repo, "rm", "-r", "--cached", "memory")
    repo.write(".git/info/exclude", pattern)
    private.memory.validate()
    assert "**wombat**" in private.read("GRAPH.md")


@pytest.mark.parametrize("variable", ["PATH", "GIT_TEST_ASSUME_DIFFERENT_OWNER"])
def test_the_ignore_files_are_read_where_git_cannot_run(repo, private, monkeypatch, variable):
    repo.write("CLAUDE.md", "Be brief.\n@me.own.md\n").write("me.own.md", "A wombat.")
    private.write("notes/.gitignore", "/by-*.md\n!by-day.md\n")
    private.add("notes/by-night.md", description="A wombat").add("notes/by-day.md")
    with monkeypatch.context() as patch:
        patch.setenv(variable, "1")
        assert ignored_in(private.memory.import_(repo / "CLAUDE.md")) == ["me.own.md"]
        private.memory.wrap(credit=["wombat"])
    assert leaks(repo, private) == []
    assert "**by-day**" in private.read("GRAPH.md")


def test_a_gitignore_that_is_an_allowlist_does_not_make_a_whole_folder_private(repo, graph):
    repo.write(".gitignore", "*\n!*/\n!*.md\nprivate/\n").write("docs/a.md", "Shared.")
    result = graph.memory.import_(repo.write("docs/private/me.md", "A wombat.") / "docs")
    assert ignored_in(result) == ["private/me.md"]


def test_a_page_with_ignored_nodes_is_not_written_where_git_would_commit_it(repo, private):
    with pytest.raises(OttoError, match="git would commit it"):
        private.memory.view(output=str(repo / "page.html"))
    assert private.memory.view(output=str(repo / "page.own.html")).nodes


def test_a_shared_link_to_an_ignored_node_is_a_warning_and_learns_no_new_name(repo, graph):
    graph.add("notes/private/mine.md").add("notes/a.md", "See [[mine]].")
    assert graph.findings() == [("dangling-link", "notes/a.md", 5)]
    assert graph.memory.validate().ok
    graph.memory.mv("mine", "wombat")
    assert leaks(repo, graph) == []
