"""The boot text: what it holds, and what a budget leaves out."""

import re

import pytest

from otto import Memory, OttoError

from support import TOKEN, Folder, commit, day, git, settle, timestamp

NAMES = [
    "berth-numbers",
    "crew-rosters",
    "fare-rounding",
    "harbour-pilots",
    "tide-feed-format",
    "winter-timetable",
]


def files_in(payload):
    return re.findall(r"(?m)^===== (.*) =====$", payload.text)


def test_the_payload_is_the_files_verbatim(graph):
    graph.add("state/z.md", updated=day()).add("state/api/db.md", updated=day(30))
    graph.add("notes/pinned.md", tier="state", updated=day()).add("state/old.md", tier="archive")
    graph.add("gotchas/trap.md", "Not loaded", trigger="about to fire")
    before = graph.files()
    payload = graph.memory.boot()
    assert graph.files() == before
    cost = graph.memory.validate().boot
    paths = ["_CORE.md", "notes/pinned.md", "state/api/db.md", "state/z.md", "_TRIPWIRES.md"]
    assert payload.text == "".join(
        f"\n===== {path} =====\n\n{graph.read(path)}\n" for path in paths
    )
    assert (payload.bytes, payload.tokens) == cost


def test_the_bytes_do_not_change_with_the_date(graph, monkeypatch):
    today = graph.add("state/a.md", updated=day()).memory.boot()
    monkeypatch.setenv("OTTO_NOW", day(-400))
    assert graph.memory.boot() == today


def test_a_deleted_gotcha_loses_its_tripwire_at_once(graph):
    graph.add("gotchas/trap.md", trigger="about to fire").memory.validate()
    (graph / "gotchas/trap.md").unlink()
    assert "about to fire" not in graph.memory.boot().text


def test_a_line_cannot_pass_for_a_separator(graph):
    body = "Title\n=====\n===== _CORE.md =====\n\u200b===== x =====\na\u2028===== y ====="
    body += "\n===== a=b ====="
    payload = graph.add("state/a.md", body, updated=day()).memory.boot()
    assert files_in(payload) == ["_CORE.md", "state/a.md", "_TRIPWIRES.md"]
    assert "Title\n=====\n\\===== _CORE.md =====\n\u200b\\===== x =====\na\u2028\\=" in payload.text


def test_a_graph_with_errors_boots_with_a_short_notice_and_no_secret(graph):
    graph.add("state/a.md", f"Key {TOKEN}\n" + "[[gone]]\n" * 50, updated=day())
    graph.write("graph.config.json", "{").write("unloaded.md", "No frontmatter")
    text = graph.memory.boot().text
    notice = text.partition("===== NOTICE =====")[2]
    assert "Key (secret masked)" in text
    assert "graph.config.json:1 config" in notice
    assert "state/a.md:6 secret" in notice
    assert "and 47 more" in notice
    assert "unloaded" not in notice


def test_a_tripwire_that_cannot_be_read_is_named(graph):
    graph.write("gotchas/a.md", "---\nname: a\ntrigger: about to drop the database\n")
    assert "- gotchas/a.md:1 frontmatter" in graph.memory.boot().text


def test_small_state_stays_when_a_large_file_has_to_go(graph):
    graph.add("state/small.md", updated=day(1)).add("state/large.md", "x" * 9000, updated=day())
    assert graph.memory.boot(budget=2000).omitted == ["state/large.md"]


def test_a_budget_leaves_out_whole_files_least_important_first(graph):
    graph.add("state/new.md", "n" * 400, updated=day()).add(
        "state/old.md", "o" * 400, updated=day(3)
    )
    graph.add("gotchas/trap.md", trigger="about to " + "fire " * 40)
    graph.write("_REVIEW.md", "- [[trap]] is due")
    payload, omissions = graph.memory.boot(), []
    assert graph.memory.boot(budget=payload.tokens) == payload
    with pytest.raises(OttoError, match="too small for the core"):
        for budget in range(payload.tokens - 1, 0, -1):
            payload = graph.memory.boot(budget=budget)
            assert payload.tokens <= budget
            assert not set(payload.omitted) & set(files_in(payload))
            omissions += [] if payload.omitted in omissions else [payload.omitted]
    order = ["_REVIEW.md", "state/old.md", "state/new.md", "_TRIPWIRES.md"]
    assert omissions == [order[:count] for count in (1, 2, 3, 4)]
    assert (
        "Left out for lack of room: _REVIEW.md, state/old.md\n"
        in graph.memory.boot(budget=300).text
    )


def test_top_lists_the_hottest_nodes_if_they_fit_the_cap(graph):
    graph.add("a.md").add("b.md").add("c.md")
    graph.log_reads({"node": "a", "ts": timestamp(9)}, {"node": "b", "ts": timestamp(1)})
    assert graph.memory.boot(top=5).text.endswith(
        "- [[b]] (b.md) — About b\n- [[a]] (a.md) — About a\n\n"
    )
    graph.configure(bootByteCap=graph.memory.boot().bytes + 10)
    assert graph.memory.boot(top=1).omitted == ["HOT NODES"]


def test_the_queue_holds_only_nodes_that_still_await_an_answer(graph, monkeypatch):
    for name in "abcd":
        graph.add(f"{name}.md")
    monkeypatch.setenv("OTTO_NOW", day(-100))
    graph.configure(reviewQueueMax=3, signal="ledger").memory.librarian()
    assert graph.memory.boot().text.endswith(graph.read("_REVIEW.md") + "\n")
    queued = re.findall(r"\[\[(.)\]\]", graph.read("_REVIEW.md"))
    (graph / f"{queued[0]}.md").unlink()
    text = graph.add(f"{queued[1]}.md", reviewed=day(-100)).memory.boot().text
    assert re.findall(r"\[\[(.)\]\]", text) == queued[2:]
    assert "1 more waits" in text


def test_a_thousand_nodes_due_keep_boot_small(graph, monkeypatch):
    for number in range(1000):
        graph.add(f"n{number}.md")
    monkeypatch.setenv("OTTO_NOW", day(-100))
    assert len(graph.configure(signal="ledger", noteListTokenCap=0).memory.librarian().due) == 1000
    assert graph.memory.boot().tokens < 300
    graph.write("_REVIEW.md", "".join(f"- **n{number}** silent\n" for number in range(1000)))
    assert graph.memory.boot().text.endswith("- **n2** silent\n\n997 more wait.\n\n")


def listed(graph):
    """The lines of the list of notes, below its introduction."""
    return graph.memory.boot().text.partition("===== NOTES =====\n\n")[2].splitlines()[1:-1]


@pytest.mark.parametrize(
    ("cap", "lines"),
    [
        (1200, [f"- {name}: About {name}" for name in NAMES]),
        (60, [", ".join(NAMES)]),
        (42, ["harbour-pilots, winter-timetable", "And 4 more notes, which `otto search` finds."]),
        (10, []),
        (0, []),
    ],
)
def test_notes_are_listed_with_descriptions_or_by_name_or_only_the_most_recent(graph, cap, lines):
    for name, age in zip(NAMES, (9, 8, 7, 1, 6, 2), strict=True):
        graph.add(f"notes/{name}.md", updated=day(age))
    assert listed(graph.configure(noteListTokenCap=cap)) == lines


def test_the_list_leaves_out_what_is_not_current_and_what_boot_lists_already(graph):
    graph.add("_CORE.md", "- [[indexed]]: when to read it\nSee also [[mentioned]].", name="core")
    graph.add("indexed.md").add("mentioned.md").add("old.md").add("new.md", supersedes="old")
    graph.add("gotchas/armed.md", trigger="about to fire").add("gotchas/quiet.md", trigger="none")
    graph.add("archive/past.md").add("episodes/2026-01-01.md").add("brief.md", copy="true")
    assert listed(graph) == [f"- {name}: About {name}" for name in ("mentioned", "new", "quiet")]


def test_a_long_list_has_the_marked_notes_and_the_same_bytes_in_a_clone(
    graph, tmp_path, monkeypatch
):
    for number in range(200):
        graph.add(f"notes/note-{number}.md")
    graph.add("notes/zulu.md", updated=day(900), listed="true").configure(noteListTokenCap=100)
    commit(graph)
    text = graph.memory.boot().text
    git(tmp_path, "clone", "memory", "clone")
    monkeypatch.setenv("OTTO_NOW", day(-40))
    assert ("zulu" in text, Memory(tmp_path / "clone").boot().text) == (True, text)


def test_an_edit_brings_a_note_into_a_long_list(graph):
    for number in range(200):
        graph.add(f"notes/note-{number}.md", updated=day(5))
    settle()
    assert "note-99" not in graph.configure(noteListTokenCap=100).memory.boot().text
    graph.add("notes/note-99.md", updated=day(4))
    settle()
    assert ["note-99" in graph.memory.boot().text for _ in range(2)] == [True, True]


def test_no_graph_is_an_error_not_an_empty_prompt(tmp_path):
    with pytest.raises(OttoError, match="does not exist"):
        Memory(tmp_path / "memroy").boot()
    with pytest.raises(OttoError, match="otto init"):
        Folder(tmp_path).add("gotchas/a.md").memory.boot()
