"""In git, records of use stay in `.otto/`. A wrap copies them to a file that git tracks."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from otto.usage.librarian import Usage

from agents import STOPPED, ClaudeCode, install
from hosting import otto
from support import Folder, commit, git, logged_reads, timestamp

pytestmark = pytest.mark.usefixtures("ship_rules")


def heat(graph):
    return {rank.name: rank.heat for rank in graph.memory.librarian().ranking}


def shared_records(graph):
    return [json.loads(line) for line in graph.read("access-log.jsonl").splitlines()]


@pytest.fixture
def sharing(project, graph):
    """A project whose repository tracks the access log."""
    graph.memory.init()
    graph.write("access-log.jsonl", "")
    install(project, "claude-code")
    commit(project)
    return project


def test_a_session_goes_on_in_a_worktree_and_what_it_saw_there_outlasts_it(sharing, graph):
    commit(Folder(sharing).write(".gitignore", "tree\n"))
    git(sharing, "worktree", "add", "tree")
    agent = ClaudeCode(sharing)
    assert agent.run("ship").startswith(STOPPED)
    agent.cwd = sharing / "tree"
    assert agent.run("ship") + agent.read("memory/tides.md") == ""
    assert "tides.md" in Usage(Folder(sharing / "tree/memory").load()).heat
    agent.prompt("Remember that berth 4 is shut.")
    agent.compact()
    git(sharing, "worktree", "remove", "tree")
    agent.cwd = sharing
    assert agent.run("ship").startswith(STOPPED)
    assert "berth 4" in ClaudeCode(sharing).start()
    graph.memory.wrap()
    assert graph.read("access-log.jsonl").count('"tides"') == 1


def test_no_use_of_the_memory_changes_the_tree(project, graph):
    graph.memory.init()
    install(project, "claude-code", flags=["--recall"])
    commit(project)
    agent = ClaudeCode(project)
    agent.start()
    assert agent.run("ship").startswith(STOPPED)
    agent.prompt("Does low water drop a sailing?")
    agent.read("memory/tides.md")
    otto("read", "tides", cwd=project)
    agent.end()
    assert graph.memory.wrap(credit="tides").written == []
    assert sorted(graph.memory.librarian().hot) == ["ship", "tides"]
    assert git(project, "status", "--porcelain") == ""
    assert logged_reads(graph) == ["ship", *["tides"] * 4]


def test_a_tracked_log_gets_each_read_once_at_a_wrap_and_no_session_id(sharing, graph):
    agent = ClaudeCode(sharing)
    agent.read("memory/tides.md")
    agent.end()
    assert git(sharing, "status", "--porcelain") == ""
    before = heat(graph)
    assert graph.memory.wrap().written == ["access-log.jsonl"]
    assert graph.memory.wrap().written == []
    (record,) = shared_records(graph)
    assert (record["node"], "session" in record) == ("tides", False)
    assert heat(graph) == pytest.approx(before, abs=0.002)


def test_outside_git_the_log_is_in_the_graph_and_has_no_session_id(project, graph):
    install(project, "claude-code")
    ClaudeCode(project).read("memory/tides.md")
    assert [sorted(record) for record in shared_records(graph)] == [["node", "ts", "via"]]


@pytest.mark.parametrize("is_tracked", [False, True])
def test_a_stored_log_counts_beside_the_clones_own(project, graph, is_tracked):
    commit(project)
    graph.configure(signal="ledger").log_reads(
        {"node": "tides", "ts": timestamp(1), "session": "s"}
    )
    if is_tracked:
        commit(project)
    graph.memory.read("ship")
    assert sorted(graph.memory.wrap().hot) == ["ship", "tides"]
    assert len(shared_records(graph)) == 1 + is_tracked


@pytest.mark.parametrize("progress", ["", "damaged", "999999 0"])
def test_a_wrap_that_dies_while_it_shares_reads_counts_none_twice(sharing, graph, progress):
    ClaudeCode(sharing).read("memory/tides.md")
    graph.memory.wrap()
    graph.write(".otto/access-log.jsonl.shared", progress)
    ClaudeCode(sharing).read("memory/tides.md")
    before = heat(graph)
    graph.memory.wrap()
    assert heat(graph) == pytest.approx(before, abs=0.002)
    assert len({record["otto_id"] for record in shared_records(graph)}) == 2


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("unwritten", [2, 30])
def test_a_wrap_that_dies_within_a_line_loses_no_read(sharing, graph, encoding, unwritten):
    graph.memory.read("tides")
    line = graph.read(".otto/access-log.jsonl")
    graph.write("access-log.jsonl", line[:-unwritten].encode(encoding))
    graph.memory.wrap()
    assert (graph / "access-log.jsonl").read_text(encoding).splitlines()[1:] == [line.strip()]


def test_reads_wait_while_the_shared_log_cannot_be_written(sharing, graph):
    graph.memory.read("tides")
    (graph / "access-log.jsonl").unlink()
    (graph / "access-log.jsonl").mkdir()
    assert any("not shared yet" in notice for notice in graph.memory.wrap().notices)
    (graph / "access-log.jsonl").rmdir()
    graph.write("access-log.jsonl", "").memory.wrap()
    assert len(shared_records(graph)) == 1


def test_wraps_beside_hooks_lose_no_read(sharing, graph):
    with ThreadPoolExecutor() as pool:
        readers = [pool.submit(graph.memory.read, "tides") for _ in range(40)]
        while not all(reader.done() for reader in readers):
            graph.memory.wrap()
    graph.memory.wrap()
    assert len(shared_records(graph)) == 40


@pytest.mark.parametrize("signal", ["auto", "atime", "ledger"])
def test_a_fresh_clone_calls_no_note_due(project, graph, tmp_path_factory, monkeypatch, signal):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z")
    graph.add("old.md", updated="2020-01-01", reviewed="2020-01-01").configure(signal=signal)
    commit(project)
    clone = tmp_path_factory.mktemp("clone")
    git(project, "clone", ".", clone)
    memory = Folder(clone / "memory").memory
    memory.read("tides")
    assert (memory.librarian().due, memory.dream(dry_run=True).proposals) == ([], [])
