import os

import pytest

from otto.checks.laws import LAWS

from support import TOKEN, Folder, day, note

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


@pytest.mark.parametrize(
    "link",
    [
        "Pool Exhausted",
        "pool_exhausted#Cure",
        "pool-exhausted^b1",
        "staging-hang",
        "pool",
        "pool.md",
        "gotchas/db/pool",
        "db/pool.md",
        "../gotchas/db/pool",
        "notes/old-place",
        "old-place",
        "CAFE\u0301",
        "C# tips",
        "#Own heading",
        "plan.png",
        "img/plan.png",
        "README",
        "GRAPH.md",
    ],
)
def test_links_that_resolve(graph, link):
    aliases = "[staging-hang, notes/old-place.md]"
    graph.add("gotchas/db/pool.md", name="pool-exhausted", aliases=aliases, trigger="none")
    graph.add("x.md", name="café").add("y.md", name="C# tips")
    graph.write("img/plan.png", b"\x89PNG").write("README.md", "Hello")
    assert graph.add("notes/a.md", f"[[{link}]]").findings() == []


@pytest.mark.parametrize("link", ["no_such", "no such", "nope#part", "v1.2", "wrong/a", "b.png"])
def test_links_that_dangle(graph, link):
    assert graph.add("a.md", f"Intro.\r\n[[{link}]]").findings() == [("dangling-link", "a.md", 6)]


@pytest.mark.parametrize("others", [0, 300])
@pytest.mark.parametrize("typo", ["deplyo-steps", "edploy-steps", "deploy-step"])
def test_a_dangling_link_suggests_the_nearest_name(graph, typo, others):
    for number in range(others):
        graph.add(f"{'adez'[number % 4]}-note-{number}.md")
    graph.add("deploy-steps.md").add("a.md", f"[[{typo}]] [[qqqq]]")
    cures = [finding.cure for finding in graph.memory.validate().findings]
    assert cures == ["did you mean [[deploy-steps]]?", "create it, or drop the link"]


def test_a_dangling_link_is_a_warning_in_the_archive_or_when_allowed(graph):
    graph.add("a.md", "[[x]]").add("archive/b.md", "[[x]]")
    assert [one.level for one in graph.memory.validate().findings] == ["error", "warning"]
    assert graph.configure(allowForwardLinks=True).memory.validate().ok
    assert not graph.memory.validate(strict=True).ok


def test_a_name_beats_a_stem_and_the_nearest_stem_wins(graph):
    graph.add("one/setup.md", name="first").add("two/setup.md", name="second")
    graph.add("one/deep/near.md", "[[setup]]").add("far.md", "[[setup]]")
    assert graph.findings() == [("ambiguous-link", "far.md", 5)]
    assert graph.add("other.md", name="setup").findings() == []


def test_external_link_dirs(graph, tmp_path):
    Folder(tmp_path / "team").add("shared-rule.md")
    graph.add("a.md", "[[shared-rule]]").configure(externalLinkDirs=["../team", "../gone"])
    (finding,) = graph.memory.validate().findings
    assert (finding.law, finding.level, "../gone" in finding.message) == ("config", "warning", True)


def test_unknown_tier_suggests_one_and_the_node_is_indexed(graph):
    (finding,) = graph.add("a.md", tier="gotchas").memory.validate().findings
    assert finding.cure == "did you mean `tier: gotcha`?"
    assert "**a**" in graph.read("GRAPH.md")


def test_boot_cap(graph):
    for number in range(20):
        graph.add(f"state/s{number}.md", "x" * 20000, updated=day())
    assert graph.findings() == [("boot-cap", "_CORE.md", 1)]


def test_boot_cap_is_the_size_of_the_payload(graph):
    size = graph.add("state/api/db.md", updated=day()).memory.boot().bytes
    assert graph.configure(bootByteCap=size).findings() == []
    assert graph.configure(bootByteCap=size - 1).findings() == [("boot-cap", "_CORE.md", 1)]


def test_tripwire_cap(graph):
    graph.add("gotchas/a.md", trigger="word " * 500)
    assert graph.findings() == [("tripwire-cap", "_TRIPWIRES.md", 1)]


@pytest.mark.parametrize(
    ("text", "law", "words"),
    [
        ('{\n"coreByteCap": "12KB"}', "config", '"coreByteCap" must be a whole number'),
        ('{\n"allowForwardLinks": "false"}', "config", '"allowForwardLinks" must be a boolean'),
        ('{\n"excludeDirs": null}', "config", '"excludeDirs" must be a list of strings, not null'),
        ('{\n"nodeByteCap": true}', "config", "not true"),
        ('{\n"hotDays": NaN}', "config", "must be a number"),
        ('{\n"halfLifeDays": 0}', "config", "above 0"),
        ('{\n"signal": ["atime"]}', "config", '"ledger", not this list'),
        ('{\n"laws": {"secret": "of"}}', "config", '"off"'),
        ('{\n"hotDays": 1, "hotDays": 2}', "config", "twice"),
        ("{\n// note\n}", "config", "not JSON"),
        ('{\n"coreTokenCapp": 1}', "unknown-setting", 'did you mean "coreTokenCap"'),
        ('{"laws": {\n"node-caps": "off"}}', "unknown-setting", 'did you mean "node-cap"'),
    ],
)
def test_configuration_faults(graph, text, law, words):
    (finding,) = graph.write("graph.config.json", text).memory.validate().findings
    assert (finding.law, finding.path, finding.line) == (law, "graph.config.json", 2)
    assert words in f"{finding.message}; {finding.cure}"


@pytest.mark.parametrize("data", [b"[]", b"\0", b"[" * 100_000], ids=range(3))
def test_configuration_that_is_no_object(graph, data):
    assert graph.write("graph.config.json", data).findings() == [("config", "graph.config.json", 1)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_configuration_reads_the_same_however_it_was_saved(graph, encoding):
    text = '{\r\n "$schema": "x",\r\n "excludeDirs": ["brouillés"], "nodeByteCap": 1e5\r\n}\r\n'
    graph.write("graph.config.json", text.encode(encoding)).write("a/brouillés/x.md", "No")
    assert graph.add("big.md", "x" * 30000).findings() == []


def test_laws_can_be_eased_or_hardened(graph):
    graph.add("gotchas/a.md", "[[x]]").write("b.md", "No frontmatter")
    graph.configure(
        laws={"trigger-missing": "error", "dangling-link": "warning", "frontmatter": "off"}
    )
    levels = [(one.law, one.level) for one in graph.memory.validate().findings]
    assert levels == [("trigger-missing", "error"), ("dangling-link", "warning")]


def test_symlinks(graph, tmp_path):
    outside = Folder(tmp_path / "outside").add("x.md", TOKEN)
    graph.add("real.md").add(".hidden/kept.md")
    links = {"out": outside, "out.md": outside / "x.md", "void.md": "nowhere", "loop": "."}
    for name, target in {**links, "same.md": "real.md", "kept.md": ".hidden/kept.md"}.items():
        os.symlink(target, graph / name)
    assert graph.findings() == [("symlink", path, 1) for path in ("out", "out.md", "void.md")]
    assert [node.path for node in graph.load().nodes] == ["_CORE.md", "kept.md", "real.md"]


def test_a_huge_file_and_a_pipe_are_findings(graph):
    with open(graph / "huge.md", "wb") as huge:
        huge.truncate(600_000_000)
    os.mkfifo(graph / "pipe.md")
    huge, pipe = graph.memory.validate().findings
    assert (huge.law, pipe.law) == ("unreadable", "unreadable")
    assert "64 MiB" in huge.message


def test_every_law_has_a_rule_and_a_reason():
    assert [law.id for law in LAWS.values() if len(law.manual) < 2] == []
