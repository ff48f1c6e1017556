"""`otto-fractalmem`, the stand-in for Fractal Memory's MCP server."""

import json

import pytest

from otto.commands.servers import fractalmem

import foreign
from mcp_client import call
from support import day


def test_fractalmem_over_a_fractal_repository(tmp_path):
    server = fractalmem.server_of(str(foreign.fractal(tmp_path).root))

    def ask(tool, **arguments):
        return call(server, f"memory_{tool}", **arguments)["structuredContent"]

    (hit,) = ask("search", query="retries invoices", limit=3)["items"]
    exports = [
        ask("export", path=hit["relativePath"], mode=mode)
        for mode in ("Compact", "Standard", "Verbose")
    ]
    assert [(export["decisionHighlights"], export["timelineHighlights"]) for export in exports] == [
        ([], []),
        (["No cash."], []),
        (["No cash."], ["2026-11-02: started"]),
    ]
    assert exports[0]["answerContext"]["currentObjective"] == "Retries are capped at 3 & logged."
    assert ask("open", path="projects/billing", depth="Working")["children"] == [
        "projects/billing/children/tax"
    ]
    assert all(
        ask("export", path=item["relativePath"]) for item in ask("recent", limit=100)["items"]
    )
    assert ask("search", query="retries", scope="people")["items"] == []
    assert ask("validate")["issues"][0]["severity"] == "warning"
    assert "Retries" in ask("handoff_create", path="projects/billing")["renderedContent"]
    assert call(server, "memory_export", path="../x")["isError"]


def test_fractalmem_over_a_graph(graph):
    graph.add("a.md", "Deck space").add(
        f"episodes/{day()}.md", "- Chose metres for [[a]].\n- Lunch.", name="e"
    )
    export = call(
        fractalmem.server_of(graph.memory.dir), "memory_export", path="a.md", mode="Verbose"
    )["structuredContent"]
    assert (export["currentState"], export["decisionHighlights"], export["timelineHighlights"]) == (
        "Deck space",
        [f"{day()}: Chose metres for [[a]]."],
        [f"{day()}: About e"],
    )


@pytest.mark.parametrize(
    ("text", "entries"),
    [
        ("## Use Stripe\nbecause cheap", ["Use Stripe: because cheap"]),
        ("# Decisions\n## Use Stripe\n## No cash", ["Use Stripe", "No cash"]),
        ("## Use Stripe\n### Why\ncheap", ["Use Stripe: Why: cheap"]),
        ("## Decision to go\nNow.", ["Decision to go: Now."]),
        ("# Timeline\n## 2026-11-02\n- a\n- b", ["2026-11-02: a", "2026-11-02: b"]),
        ("# Billing decisions\n- a\n- b", ["a", "b"]),
        ("# Decisions\n", []),
        ("## Log all decisions\nIn git.", ["Log all decisions: In git."]),
    ],
)
def test_a_fractal_export_keeps_headings(tmp_path, text, entries):
    folder = foreign.fractal(tmp_path).root
    for part in ("decisions", "timeline"):
        next(folder.rglob(f"billing/{part}.md")).write_text(text)
    server = fractalmem.server_of(str(folder))
    export = call(server, "memory_export", path="projects/billing", mode="Verbose")
    found = export["structuredContent"]
    assert found["decisionHighlights"] == found["timelineHighlights"] == entries


def managed(status, text):
    mark = json.dumps({"Id": text, "Status": status, "Supersedes": None}, separators=",:")
    return f"## Decision {text}\n\n<!-- fractalmem-decision: {mark} -->\n\n{text}\n"


@pytest.mark.parametrize(
    ("text", "current"),
    [
        ("- Cash\n" + managed("superseded", "Cheque") + managed("active", "Card"), ["Card"]),
        (managed("active", "Card") + "### Why\nQuick.\n## Cash\nToo.", ["Card Quick."]),
        ("## Cash\n" + managed("superseded", "Cheque"), []),
        ("## Decision one\nCash.\n## Card", ["Decision one: Cash.", "Card"]),
    ],
    ids=["mixed", "subsection", "all-superseded", "none-managed"],
)
def test_once_fractal_manages_decisions_only_the_active_are_current(tmp_path, text, current):
    folder = foreign.fractal(tmp_path).root
    next(folder.rglob("billing/decisions.md")).write_text(text)
    server = fractalmem.server_of(str(folder))
    export = call(server, "memory_export", path="projects/billing", mode="Verbose")
    assert export["structuredContent"]["decisionHighlights"] == current
