"""`import`, from the memory folders of other tools and from one large file."""

import random
import re

import pytest

from otto import Memory, OttoError
from otto.text.decoding import decode
from otto.text.secrets import mask
from otto.text.sections import slug

import foreign
from bench.generate import generate
from support import TOKEN, Folder, day, otto, random_text, shared

NOT_MEMORY = r"SOUL|skills/|\.fractal-memory/templates/"
LINKS = r"\[\[[^\]\n]*\]\]|\]\([^)\n]*\)|(?m:^\[[^\]\n]*\]: .*)"
SOURCES = {
    "claude-code": foreign.claude_code,
    "openclaw": foreign.openclaw,
    "fractal": foreign.fractal,
    "vault": foreign.vault,
    "foam-docs": lambda root: Folder(shared("data/foam-docs")),
    "locomo": lambda root: Folder(shared("data/locomo/conv-26")),
}


def lost_lines(source, graph):
    def text_of(data):
        return re.sub(LINKS, "", mask(decode(data)))

    kept = "\n".join(text_of(data) for path, data in graph.nodes().items() if path.endswith(".md"))
    files = [
        data
        for path, data in source.files().items()
        if path.endswith((".md", ".html")) and not re.match(NOT_MEMORY, path)
    ]
    return [
        line for data in files for line in text_of(data).split("\n") if line.strip() not in kept
    ]


def errors(graph):
    return [
        finding
        for finding in graph.memory.validate(check=True).findings
        if finding.level == "error"
    ]


def tiers(result):
    return {placed.path: placed.tier for placed in result.placed}


@pytest.mark.parametrize("make", SOURCES.values(), ids=SOURCES)
def test_an_import_is_sound_whole_once_and_undoable(tmp_path, graph, make):
    source = make(tmp_path / "theirs")
    theirs, ours = source.files(), graph.nodes()
    graph.memory.import_(source)
    assert (errors(graph), lost_lines(source, graph)) == ([], [])
    assert not any(TOKEN.encode() in data for data in graph.files().values())
    assert graph.memory.import_(source).written == []
    graph.memory.undo()
    assert (source.files(), graph.nodes()) == (theirs, ours)


def test_claude_code(tmp_path, graph):
    result = graph.memory.import_(foreign.claude_code(tmp_path / "theirs"))
    assert {path: tier for path, tier in tiers(result).items() if tier != "unfiled"} == {
        "notes/memory-overview.md": "core",
        "notes/user_role.md": "core",
        "gotchas/feedback_tests.md": "gotcha",
        "state/project freeze.md": "state",
        "archive/dump-part-3.md": "archive",
        "archive/memory-original.md": "archive",
    }
    assert graph.memory.read("memory-overview").links == [
        "User role",
        "tests-first",
        "freeze",
        "old",
    ]
    assert graph.memory.read("User role").links == ["tests-first"]
    assert graph.memory.read("long").links == ["long-part-2"]
    assert graph.load().node("tests-first").fields["trigger"] == "none"
    assert f"updated: {day(1)}\n" in graph.read("state/project freeze.md")
    assert ("A merge freeze is on. " * 30).strip() in graph.memory.read("freeze").text
    assert graph.findings() == [
        ("dangling-link", "gotchas/feedback_tests.md", 17),
    ]
    assert [re.sub(r":\s.*:| \(.*:|: .*", "", item) for item in result.judgment] == [
        "reference_db.md:7",
        "reference_db.md:6",
        "stray.md:1",
        "these may be state, but have no date old",
        "these have links that were dead or led out of the memory, and now give warnings",
    ]


def test_the_words_of_a_heading_choose_no_tier(tmp_path, graph):
    source = foreign.openclaw(tmp_path / "theirs")
    filler = "These words make the section too long for boot. " * 200
    text = source.read("MEMORY.md").replace("Use 8080.", f"Use 8080. {filler}") + filler
    result = graph.memory.import_(source.write("MEMORY.md", text))
    assert [placed.path for placed in result.placed if placed.source == "MEMORY.md"] == [
        "notes/memory-overview.md",
        "notes/port-80-is-taken.md",
        "notes/contacts.md",
        "archive/memory-original.md",
    ]
    assert graph.memory.read("port-80-is-taken").links == ["contacts"]
    assert {hit.tier for hit in graph.memory.search("zeppelin").hits} == {"archive"}


def test_the_dated_sections_of_a_journal_become_episodes(tmp_path, graph):
    text = "## Backups (2026-04-16)\nNightly.\n## April\n### 2026-04-18 outage\nAt noon.\n"
    result = graph.memory.import_(Folder(tmp_path / "old").write("journal.md", text) / "journal.md")
    assert list(tiers(result))[:2] == [
        "notes/backups-2026-04-16.md",
        "episodes/2026-04-18-outage.md",
    ]


@pytest.mark.posix("file names that Windows forbids")
def test_the_links_of_a_vault_keep_working(tmp_path, graph):
    graph.add("Ideas.md").memory.import_(foreign.vault(tmp_path / "vault"))
    loaded = graph.load()
    origins = {
        node.text_of("imported_from"): [
            near.text_of("imported_from") for near in loaded.links.edges(node)
        ]
        for node in loaded.nodes
    }
    assert origins["Home.md"] == ["work/Setup.md", "deep/Ideas.md", "CON.md"]
    assert (origins["work/Setup.md"], origins["house/Setup.md"]) == (
        ["work/Todo.md"],
        ["house/Todo.md"],
    )
    assert "|the label]] ![[plan one.png]] ![p](../attachments/img/plan%20one.png)" in graph.read(
        "notes/Home.md"
    )
    assert graph.files()["attachments/img/plan one.png"] == b"\x89PNG\0"


@pytest.mark.slow
def test_a_monolith_of_36000_tokens_boots_small_and_every_section_is_found(tmp_path):
    rng = random.Random(10)
    words = ["".join(rng.choices("bdfgklmnprstvz", k=3)) + "a" for _ in range(3000)]
    titles = [
        "Rules",
        "Preferences",
        f"Status {day()}",
        "Lessons",
        *(f"Topic {n}" for n in range(76)),
    ]
    bodies = [" ".join(rng.choices(words, k=360)) for _ in titles]
    text = "# Memory\n\n" + "".join(
        f"## {title}\n\n{body}\n\n" for title, body in zip(titles, bodies, strict=True)
    )
    source, graph = Folder(tmp_path / "old").write("MEMORY.md", text), Folder(tmp_path / "new")
    result = graph.memory.import_(source / "MEMORY.md")
    assert (
        result.boot_before.tokens > 36_000
        and graph.memory.boot().tokens == result.boot_after.tokens < 2500
    )
    assert (errors(graph), graph.read("archive/memory-original.md").endswith(text)) == ([], True)
    boot = graph.memory.boot().text
    for title, body in zip(titles, bodies, strict=True):
        assert body in boot or f"- {slug(title)}: {title}\n" in boot
        assert f"## {title}\n\n{body}" in graph.read(
            graph.memory.search(body[500:550]).hits[0].path
        )
    again = graph.memory.import_(
        source.write("MEMORY.md", text + "## Later\nMore.\n") / "MEMORY.md"
    )
    assert list(tiers(again)) == [
        "notes/later.md",
        "archive/memory-original-2.md",
    ]


@pytest.mark.posix("file names that Windows forbids")
@pytest.mark.parametrize("seed", range(4))
def test_any_folder_imports_into_a_sound_graph(tmp_path, graph, seed):
    rng, source = random.Random(seed), Folder(tmp_path / "theirs")
    pieces = [
        *(
            "---\n",
            "name: a\n",
            "name: core\n",
            "tier: state\n",
            "updated: soon\n",
            "type: user\n",
            "metadata:\n  ",
        ),
        *(
            "type: project\nmodified: 2026-01-01\n",
            "aliases: [a]\n",
            "description: a: b\n",
            "fires_on: x\n",
        ),
        *(
            "## Rules\n",
            "## 2026-01-01\n",
            "# 図\n",
            "## ?\n",
            "```\n",
            '<important if="x">\n',
            "</important>\n",
            "- item\n  ",
            "<!--\n",
            "\n",
            "[[a]]\n",
            "[[b#Rules]]\n",
        ),
        *("[x](a.md)\n", "<<<<<<< a\n", "words " * 200 + "\n", "line\n" * 150),
    ]
    for name in (
        "MEMORY",
        "a",
        "A",
        "b",
        "c/b",
        "GRAPH",
        "c/_CORE",
        "1, 2",
        "nul",
        "2026-01-02",
        "x" * 200,
    ):
        source.write(f"{name}.md", "---\n" * rng.randrange(2) + random_text(rng, 25, pieces))
    graph.configure(nodeByteCap=3000, descByteCap=60).memory.import_(source)
    assert (errors(graph), lost_lines(source, graph)) == ([], [])


def test_a_monolith_that_cites_its_sources_keeps_its_subjects_and_their_links(tmp_path, graph):
    sections = {
        "Checklist (updated 2026-03-01)": "See [the doc][d]. Source: [log](log.md)",
        "Lessons": "### 2026-03-02 Ports\nUse 8080. Source: [[C# notes]] ![](Shot%20(1).png)",
        "Service": "### 2026-03-03\nDown: [settings](conf.json)\n### Owner\nUs.\n\n[d]: https://example.com",
    }
    source = Folder(tmp_path / "old").write(
        "MEMORY.md", "".join(f"## {k}\n{v}\n" for k, v in sections.items())
    )
    source.write("C# notes.md", "C").write("log.md", "L").write("img/Shot (1).png", b"\0").write(
        "conf.json", TOKEN
    )
    result = graph.configure(coreTokenCap=50).memory.import_(source)
    assert graph.read("notes/checklist-updated-2026-03-01.md").endswith(
        "[d]: https://example.com\n"
    )
    assert graph.read("notes/lessons.md").endswith(
        "[[c-notes]] ![](../attachments/img/Shot%20%281%29.png)\n"
    )
    assert graph.read("attachments/conf.json") == "(secret masked)"
    assert result.judgment[0].startswith("conf.json:1:")


def test_the_command_starts_a_graph_and_a_dry_run_does_not(tmp_path):
    source, target = foreign.openclaw(tmp_path / "workspace"), tmp_path / "new" / "memory"
    dry = otto("import", source, "--dir", target, "--dry-run").stdout
    assert ("+++ b/_CORE.md" in dry, target.exists()) == (True, False)
    out = otto("import", source, "--dir", target).stdout
    assert re.search(r"memory/servers.md +→ +notes/servers.md +unfiled\n", out)
    assert re.search(r"\n.*: ≈\d+ tokens from the source, ≈\d+ from Otto\nto judge: ", out)
    assert Memory(target).validate(check=True).ok


def test_imports_that_are_refused(tmp_path, graph):
    source = foreign.vault(tmp_path / "vault")
    other = foreign.claude_code(tmp_path / "other")
    before = source.files(), other.files()
    for target, given, words in [
        (graph, tmp_path / "absent", "does not exist"),
        (graph, source / "img", "no markdown"),
        (graph, source / "img/plan one.png", "cannot import"),
        (graph, graph, "overlap"),
        (source / "graph", source, "overlap"),
        (other, source, "layout claude-code"),
    ]:
        with pytest.raises(OttoError, match=words):
            Memory(target).import_(given)
    assert (source.files(), other.files()) == before


def test_headings_with_one_title_are_imported_under_names_of_their_own(graph, tmp_path):
    text = "".join(
        f"## Tides\n\nThe table of pier {pier} is kept there.\n\n" for pier in range(400)
    )
    (tmp_path / "CLAUDE.md").write_text(text)
    graph.memory.import_(tmp_path / "CLAUDE.md")
    kept = b"".join(data for path, data in graph.nodes().items() if "archive" not in path)
    assert all(f"pier {pier} ".encode() in kept for pier in range(400))
    assert graph.findings() == []


def test_a_folder_of_linked_notes_and_dated_logs_is_imported_once_and_undone(graph, tmp_path):
    generate(tmp_path / "source", 40)
    (tmp_path / "source/_CORE.md").unlink()
    before = graph.nodes()
    assert len(graph.memory.import_(tmp_path / "source").placed) == 39
    assert graph.memory.validate().ok
    assert graph.memory.import_(tmp_path / "source").written == []
    graph.memory.undo()
    assert graph.nodes() == before
