"""The findings that one file gives, and the level of a law."""

import pytest

from otto.checks.laws import LAWS

from support import TOKEN, day, note

CONFLICT = "<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> main"
ENGLAND = "\U0001f3f4\U000e0067\U000e0062\U000e0065\U000e006e\U000e0067\U000e007f"


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("a.md", note("a"), []),
        ("a.md", "No frontmatter", [("frontmatter", 1)]),
        ("a.md", "", [("frontmatter", 1)]),
        ("a.md", "---\nname: a\n---\n", [("frontmatter", 1)]),
        ("a.md", note("a", description=""), [("frontmatter", 3)]),
        ("a.md", note("a", description="\n  - x"), [("frontmatter", 3)]),
        ("a.md", note("a", description="x: y\n  z"), [("frontmatter", 3)]),
        ("a.md", note("a", aliases="{x: y}"), [("frontmatter", 4)]),
        ("a.md", note("a", description="Rule: test"), [("loose-yaml", 3)]),
        ("a.md", note("a", tier="gotchas"), [("unknown-tier", 4)]),
        ("a.md", note("a", tier="Archive"), []),
        ("a.md", note("a", "Café").encode("cp1252"), [("encoding", 5)]),
        ("a.md", b"\0\1", [("unreadable", 1)]),
        ("a.md", note("core"), [("duplicate-name", 2)]),
        ("a.md", note("a", aliases="[core]"), [("duplicate-name", 4)]),
        ("a.md", note("a", aliases="[a, b]"), []),
        ("a.md", note("a", aliases="null", reviewed="null", tier="~"), []),
        ("_CORE.md", note("a", f"```\n{CONFLICT}\n```"), [("conflict-marker", 6)]),
        ("a.md", note("a", "x" * 24576), [("node-cap", 1)]),
        ("archive-2025/a.md", note("a", "x" * 24576, description="d" * 401), []),
        ("ledger/a.md", note("a", "x" * 24576), []),
        ("a.md", note("a", description="é" * 201), [("description-cap", 3)]),
        ("a.md", note("a", description="é" * 200), []),
        ("_CORE.md", note("core", "x\n" * 195), []),
        ("_CORE.md", note("core", "x\n" * 196), [("core-cap", 1)]),
        ("_CORE.md", note("core", "x" * 11300), [("core-cap", 1)]),
        ("_CORE.md", note("core", "図" * 4100), [("core-cap", 1)]),
        ("state/a.md", note("a"), [("state-undated", 1)]),
        ("a.md", note("a", tier="state"), [("state-undated", 1)]),
        ("state/a.md", note("a", tier="archive"), []),
        ("state/a.md", note("a", updated=day(7)), []),
        ("state/a.md", note("a", updated=day(8)), [("state-stale", 4)]),
        ("state/a.md", note("a", updated=f"{day()} (after the audit)"), []),
        ("state/a.md", note("a", updated="yesterday"), [("bad-date", 4)]),
        ("state/a.md", note("a", updated="'open"), [("frontmatter", 4)]),
        ("a.md", note("a", reviewed="last week"), [("bad-date", 4)]),
        ("a.md", note("a", reviewed="03/04/2026"), [("bad-date", 4)]),
        ("a.md", note("a", metadata="\n  updated: soon"), [("bad-date", 5)]),
        ("a.md", note("a", reviewed=day(-1)), []),
        ("a.md", note("a", reviewed=day(-2)), [("future-date", 4)]),
        ("gotchas/a.md", note("a"), [("trigger-missing", 1)]),
        ("gotchas/a.md", note("a", trigger="none"), []),
        ("gotchas/a.md", note("a", trigger="\n  - x"), [("frontmatter", 4)]),
        ("a.md", note("a", CONFLICT), [("conflict-marker", 5)]),
        ("a.md", note("a", "text\n>>>>>>> main"), [("conflict-marker", 6)]),
        ("a.md", note("a", f"```\n{CONFLICT}\n```"), []),
        ("a.md", note("a", "Heading\n=======\n"), []),
        ("a.md", note("a", f"\n`{TOKEN}`"), [("secret", 6)]),
        (
            "a.md",
            note("a", "a\U000e0041\U000e0042\nb\u202e"),
            [("hidden-text", 5), ("hidden-text", 6)],
        ),
        ("a.md", note("a", f"{ENGLAND} 👩‍💻 \u200fשלום"), []),
        (
            "state/a.md",
            note("a", "~~old~~\nx (Superseded)", updated=day()),
            [("dead-state", 6), ("dead-state", 7)],
        ),
        ("state/a.md", note("a", "`~~x~~` ~/a ~/b, ~~ 5\n~~~\nx\n~~~", updated=day()), []),
        ("episodes/a.md", note("a", "~~old~~"), []),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_one_file(graph, path, text, expected):
    assert graph.write(path, text).findings() == [(law, path, line) for law, line in expected]


def test_unknown_tier_suggests_one_and_the_node_is_indexed(graph):
    (finding,) = graph.add("a.md", tier="gotchas").memory.validate().findings
    assert finding.cure == "did you mean `tier: gotcha`?"
    assert "**a**" in graph.read("GRAPH.md")


def test_laws_can_be_eased_or_hardened(graph):
    graph.add("gotchas/a.md", "[[x]]").write("b.md", "No frontmatter")
    graph.configure(
        laws={"trigger-missing": "error", "dangling-link": "warning", "frontmatter": "off"}
    )
    levels = [(one.law, one.level) for one in graph.memory.validate().findings]
    assert levels == [("trigger-missing", "error"), ("dangling-link", "warning")]


def test_every_law_has_a_rule_and_a_reason():
    assert [law.id for law in LAWS.values() if len(law.manual) < 2] == []
