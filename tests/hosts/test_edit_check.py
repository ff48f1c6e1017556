"""Reporting the laws that an agent's edit of the graph has broken."""

import json

import pytest

from hosting import Host
from support import commit


def test_reads_are_logged_and_a_harmful_edit_is_reported(project, graph):
    host = Host(project, "claude-code")
    graph.add("a.md", "[[gone]]").add("b.md")
    commit(project)
    host.send("PostToolUse", tool_name="Read", tool_input={"file_path": str(graph / "a.md")})
    host.after("cat ../memory/b.md | head")
    records = map(json.loads, graph.read(".otto/access-log.jsonl").splitlines())
    assert [(read["node"], read["session"]) for read in records] == [("a", "one"), ("b", "one")]
    edited = [
        host.context("PostToolUse", tool_name="Write", tool_input={"file_path": str(graph / path)})
        for path in ("a.md", "b.md")
    ]
    assert ("a.md:5: dangling-link" in edited[0], edited[1]) == (True, "")
    patch = {"command": "*** Begin Patch\n*** Update File: ../memory/a.md\n*** End Patch"}
    assert "dangling-link" in Host(project, "codex").context(
        "PostToolUse", tool_name="apply_patch", tool_input=patch
    )


@pytest.mark.parametrize(
    ("gone", "places"),
    [("a.md", ["x.md:5"]), ("b.md", ["x.md:6"]), ("c.md", ["archive/y.md:5"]), ("d.md", [])],
)
def test_deleting_a_node_reports_the_links_to_it(project, graph, gone, places):
    graph.add("a.md").add("b.md", name="bee").add("c.md").add("d.md")
    graph.add("x.md", "[[a]]\n[[bee]]").add("archive/y.md", "[[c]] [[long-dead]]")
    (graph / gone).unlink()
    patch = {"command": f"*** Begin Patch\n*** Delete File: ../memory/{gone}\n*** End Patch"}
    report = Host(project, "codex").context(
        "PostToolUse", tool_name="apply_patch", tool_input=patch
    )
    assert [line[2:].partition(": dangling-link")[0] for line in report.split("\n")[1:]] == places
