"""A session's reads are buffered outside git, and `wrap` flushes each of them once."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from otto.usage.librarian import Usage

from agents import STOPPED, ClaudeCode, install
from hosting import otto
from support import Folder, commit, git, logged_reads


def heat(graph):
    return {rank.name: rank.heat for rank in graph.memory.librarian().ranking}


@pytest.mark.usefixtures("ship_rules")
def test_a_session_goes_on_in_a_worktree_and_what_it_saw_there_outlasts_it(project, graph):
    install(project, "claude-code")
    commit(Folder(project).write(".gitignore", "tree\n"))
    git(project, "worktree", "add", "tree")
    agent = ClaudeCode(project)
    assert agent.run("ship").startswith(STOPPED)
    agent.cwd = project / "tree"
    assert agent.run("ship") + agent.read("memory/tides.md") == ""
    assert "tides.md" in Usage(Folder(project / "tree/memory").load()).heat
    agent.prompt("Remember that berth 4 is shut.")
    agent.compact()
    git(project, "worktree", "remove", "tree")
    agent.cwd = project
    assert agent.run("ship").startswith(STOPPED)
    assert "berth 4" in ClaudeCode(project).start()
    graph.memory.wrap()
    assert graph.read("access-log.jsonl").count('"tides"') == 1


@pytest.mark.usefixtures("ship_rules")
def test_a_session_that_only_reads_leaves_the_tree_clean(project, graph):
    install(project, "claude-code", flags=["--recall"])
    commit(project)
    agent = ClaudeCode(project)
    agent.start()
    assert agent.run("ship").startswith(STOPPED)
    agent.prompt("Does low water drop a sailing?")
    agent.read("memory/tides.md")
    otto("read", "tides", cwd=project)
    agent.end()
    assert git(project, "status", "--porcelain") == ""
    assert sorted(graph.memory.librarian().hot) == ["ship", "tides"]
    assert "access-log.jsonl" in graph.memory.wrap().written
    assert (len(logged_reads(graph)), graph.read("access-log.jsonl").count("\n")) == (
        4,
        5,
    )  # an outcome
    assert graph.read("sightings.jsonl").count('"tides"') == 1
    assert not list(graph.root.glob(".otto/*.jsonl"))


@pytest.mark.usefixtures("ship_rules")
def test_a_wrap_that_dies_while_it_flushes_reads_counts_none_twice(project, graph):
    install(project, "claude-code")
    ClaudeCode(project).read("memory/tides.md")
    buffered = graph.read(".otto/access-log.jsonl")
    graph.memory.wrap()
    graph.write(".otto/access-log.jsonl", buffered)
    ClaudeCode(project).read("memory/tides.md")
    before_the_flush = heat(graph)
    graph.memory.wrap()
    assert heat(graph) == pytest.approx(before_the_flush, abs=0.002)
    assert graph.read("access-log.jsonl").count("\n") == 2


@pytest.mark.usefixtures("ship_rules")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("unwritten", [0, 1, 2, 3, 30])
def test_a_wrap_that_dies_within_a_line_loses_no_read(project, graph, encoding, unwritten):
    install(project, "claude-code")
    ClaudeCode(project).read("memory/tides.md")
    line = graph.read(".otto/access-log.jsonl")
    graph.write("access-log.jsonl", line[: len(line) - unwritten].encode(encoding))
    graph.memory.wrap()
    lines = (graph / "access-log.jsonl").read_text(encoding).splitlines()
    assert lines.count(line.strip()) == 1


@pytest.mark.usefixtures("ship_rules")
def test_reads_stay_buffered_while_the_log_cannot_be_read(project, graph):
    install(project, "claude-code")
    ClaudeCode(project).read("memory/tides.md")
    buffered = graph.read(".otto/access-log.jsonl")
    (graph / "access-log.jsonl").mkdir()
    assert any("not logged yet" in notice for notice in graph.memory.wrap().notices)
    assert graph.read(".otto/access-log.jsonl") == buffered


@pytest.mark.usefixtures("ship_rules")
def test_wraps_beside_hooks_lose_no_read(project, graph):
    graph.write(".otto/sessions/.ran-codex", "")
    with ThreadPoolExecutor() as pool:
        readers = [pool.submit(graph.memory.read, "tides") for _ in range(40)]
        while not all(reader.done() for reader in readers):
            graph.memory.wrap()
    graph.memory.wrap()
    assert graph.read("access-log.jsonl").count("\n") == 40
