"""The hook at the end of a session."""

from agents import ClaudeCode, install
from hosting import Host
from observing import listings_of
from support import commit, git


def test_the_end_of_a_session_loads_the_graph_once(project, graph):
    host = Host(project, "claude-code")
    with listings_of(graph.add("idle/a.md") / "idle") as loads:
        host.send("SessionEnd", reason="other")
    assert len(loads) == 1
    assert {"GRAPH.md", "_REVIEW.md"} <= set(graph.files())


def test_the_end_of_a_session_indexes_a_node_that_it_wrote(project, graph):
    install(project, "claude-code")
    commit(project)
    graph.add("new.md")
    git(project, "add", "-A")
    ClaudeCode(project).end()
    assert "**new**" in graph.read("GRAPH.md")
