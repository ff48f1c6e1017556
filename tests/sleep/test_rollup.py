"""Rollups: what they hold, when they are made again, and how boot gives them."""

import json
import re
from datetime import date, timedelta

import pytest

from otto import Memory
from otto.sleep.statements import Log, statements_of
from otto.text.frontmatter import body_offset

import foreign
from observing import on_open
from support import PROJECT, TOKEN, Folder, otto

MONTH = json.loads((PROJECT / "tests" / "data" / "month.json").read_text("utf-8"))
ENTRY = "- Replaced the ferry's card reader at Pier 4.\n"


@pytest.fixture
def logs(tmp_path):
    return Folder(tmp_path / "logs")


def body(folder, name):
    text = folder.read(f"rollups/{name}.md")
    return text[body_offset(text) :]


def names(written):
    return sorted(path.rpartition("/")[2].removesuffix(".md") for path in written.written)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("- One item. Two sentences.", ["One item. Two sentences."]),
        ("Dr. Lee came, e.g. twice. Tide v1.2!", ["Dr. Lee came, e.g. twice.", "Tide v1.2!"]),
        ("Met Prof. Lindqvist today.", ["Met Prof. Lindqvist today."]),
        ("Run `a. B` first.\nLine of its own", ["Run `a. B` first.", "Line of its own"]),
        ("\x1b[31mBuild failed\x1b[0m", ["Build failed"]),
        ("We will NOT:\n- Drop it\n\nThen lunch", ["We will NOT: Drop it", "Then lunch"]),
        ("- Rejected:\n  - Kafka\n- Chose NATS", ["Rejected:", "Rejected: Kafka", "Chose NATS"]),
        ("## Ideas\n- Use Kafka\n## Done\n- Used NATS", ["Ideas: Use Kafka", "Used NATS"]),
        ("user: Read HEARTBEAT.md if it exists. Do not infer old tasks.", []),
        ("- A wrapped\n  item", ["A wrapped item"]),
        ("迁移了数据库。决定改用连接池。", ["迁移了数据库。", "决定改用连接池。"]),
        ("Паром ушёл. Билеты проданы.", ["Паром ушёл.", "Билеты проданы."]),
        ("## Head\n```sh\nmake deploy\n```\n\n    indented code\n<!-- hidden -->", []),
        ("- **Session Key**: agent:main\n- **Session ID**: 7\n- **Source**: webchat", []),
        ('Conversation info (untrusted metadata):\n{\n  "sender": "x"\n}', []),
        ('user: "Use port 8080.\\n\\nSkip 80."', []),
        ("assistant: [[reply_to_current]] Restarted nginx.", []),
        ("# Session: today\nA note.\nuser: Hi\nassistant: Done.\n\n## Steps\n- Reload", ["A note."]),
        ("**User:** Is it up?\n\nRestarted nginx.", ["Restarted nginx."]),
        ("# 2026-02-02 notes\n## 09:30 - Kestrel\n### Tests\n- Baseline: 102", ["Kestrel: Tests: Baseline: 102"]),
        ("- Kestrel\n  - Baseline: 102\n- Osprey", ["Kestrel", "Kestrel: Baseline: 102", "Osprey"]),
        ("## Kestrel\n- Kestrel has 102 tests", ["Kestrel has 102 tests"]),
        ("## Decisions\n- Use NATS", ["Use NATS"]),
        ("Kestrel: It is slow. Ana agrees.", ["Kestrel: It is slow.", "Kestrel: Ana agrees."]),
    ],
)  # fmt: skip
def test_a_log_is_read_as_whole_sentences_and_items(text, said):
    assert [one.quote for one in statements_of(Log(date.min, "a.md", 1, text))] == said


@pytest.mark.parametrize(
    ("day", "periods"),
    [
        ("2025-12-29", ["2025", "2025-12", "2026-W01"]),
        ("2021-01-03", ["2020-W53", "2021", "2021-01"]),
        ("2026-02-15", ["2026", "2026-02", "2026-W07"]),
    ],
)
def test_a_day_goes_to_its_iso_week_its_month_and_its_year(logs, day, periods):
    assert names(logs.write(f"{day}.md", ENTRY).memory.rollup()) == periods
    assert [body(logs, name) for name in periods] == [f"\n## {day}\n{ENTRY}"] * 3


def test_a_month_of_work_rolls_up_within_its_shares_with_lessons_first(graph):
    for day, text in MONTH.items():
        graph.add(f"episodes/{day}.md", text)
    before = graph.nodes()
    graph.memory.rollup()
    assert before.items() <= graph.nodes().items()
    assert graph.findings() == []
    size = sum(len(text.encode()) + 1 for text in MONTH.values())
    weeks = sum(len(body(graph, f"2026-W{week:02}").encode()) for week in range(6, 10))
    assert 0.16 * size < weeks <= 0.18 * size
    assert 0.06 * size < len(body(graph, "2026-02").encode()) <= 0.07 * size
    week = body(graph, "2026-W06")
    assert week.startswith("\n## Decisions and lessons\n")
    assert not re.search("Heartbeat|Session Key|```", week)
    day = None
    for line in filter(None, week.splitlines()):
        dated = re.fullmatch(r" *- (.*) \((2026-..-..)\)", line)
        if line.startswith("## "):
            day = line[3:]
        elif not line.endswith(":"):
            words, source = dated.groups() if dated else (line, day)
            assert set(re.findall(r"\w+", words)) <= set(re.findall(r"\w+", MONTH[source])), line


def test_a_heading_is_written_once(logs):
    said = {
        "2026-02-02": ("Repainted the north gangway blue.", "Swapped the galley kettle fuse."),
        "2026-02-03": ("Never moor against rotten pilings.", "Ordered thicker winter ropes."),
    }
    for day, (deck, stores) in said.items():
        logs.write(f"{day}.md", f"## Harbour duties\n### Deck\n- {deck}\n### Stores\n- {stores}\n")
    logs.memory.rollup()
    assert body(logs, "2026-W06") == (
        "\n## Harbour duties\n"
        "- Deck:\n"
        "  - Never moor against rotten pilings. (2026-02-03)\n"
        "  - Repainted the north gangway blue. (2026-02-02)\n"
        "- Stores:\n"
        "  - Swapped the galley kettle fuse. (2026-02-02)\n"
        "  - Ordered thicker winter ropes. (2026-02-03)\n"
    )


def test_a_reversed_decision_is_kept_and_a_passing_remark_is_no_lesson(logs):
    said = [
        "Decided to use WeasyPrint for PDF rendering.",
        "Decided not to use WeasyPrint for PDF rendering.",
        "Never got a reply from the tax support team.",
    ]
    for day, text in enumerate(said, 2):
        logs.write(f"2026-02-0{day}.md", text)
    logs.memory.rollup()
    lessons = f"- {said[0]} (2026-02-02)\n- {said[1]} (2026-02-03)\n"
    assert (
        body(logs, "2026-W06")
        == f"\n## Decisions and lessons\n{lessons}\n## 2026-02-04\n- {said[2]}\n"
    )


def test_a_rollup_says_whose_baseline_it_is_and_search_still_gives_the_log(logs):
    logs.write(
        "2026-02-02.md", "## Kestrel service\n- Baseline: 102 tests\n\nassistant: Refresh the page"
    )
    logs.memory.rollup()
    assert (
        body(logs, "2026-W06") == "\n## 2026-02-02\n- Kestrel service:\n  - Baseline: 102 tests\n"
    )
    assert [one.path for one in logs.memory.search("baseline").hits] == ["2026-02-02.md"]


def test_the_agent_who_logged_is_no_subject(graph, monkeypatch):
    monkeypatch.setenv("OTTO_NOW", "2026-02-02T09:00")
    monkeypatch.setenv("OTTO_AGENT", "deckhand")
    graph.memory.log(ENTRY)
    graph.memory.rollup()
    assert body(graph, "2026-W06") == f"\n## 2026-02-02\n{ENTRY}"


def test_no_rollup_passes_the_node_cap_or_holds_a_secret(graph):
    lines = (f"- Crate c{n}x went to dock d{n}y with seal s{n}z." for n in range(200))
    graph.add("episodes/2026-02-02.md", "\n".join([f"Decided to use {TOKEN} here.", *lines]))
    graph.configure(nodeByteCap=1000, rollupWeekShare=1).memory.rollup()
    text = graph.read("rollups/2026-W06.md")
    assert 700 < len(text.encode()) <= 1000
    assert "Decided to use" in text and TOKEN not in text


def test_only_periods_that_are_behind_are_written(logs):
    for day in ("2026-01-05", "2026-02-02", "2026-02-09"):
        logs.write(f"{day}.md", ENTRY)
    assert len(logs.memory.rollup().written) == 6
    files = logs.files()
    assert logs.memory.rollup().written == [] and logs.files() == files
    logs.write("2026-02-09.md", (ENTRY + "- Painted the north gangway blue.").replace("\n", "\r\n"))
    assert names(logs.memory.rollup()) == ["2026", "2026-02", "2026-W07"]
    assert "gangway" in body(logs, "2026-W07")
    logs.memory.undo()
    assert "gangway" not in body(logs, "2026-W07")


def test_a_rollup_that_was_edited_written_by_hand_or_outlived_its_logs_is_kept(logs):
    logs.write("2026-02-02.md", ENTRY).write("2026-02-10.md", ENTRY)
    logs.write("rollups/2026.md", "My own year.\n").memory.rollup()
    logs.write("rollups/2026-W07.md", logs.read("rollups/2026-W07.md") + "- My remark\n")
    (logs / "2026-02-02.md").unlink()
    logs.write("2026-02-12.md", ENTRY)
    files = logs.write("2026-02-11.md", "- Painted the north gangway blue.\n").nodes()
    done = logs.memory.rollup()
    assert done.written == [] and logs.nodes() == files
    assert [notice.partition(";")[0] for notice in done.notices] == [
        "kept rollups/2026-W07.md, rollups/2026.md, written or edited by hand",
        "kept rollups/2026-02.md, made from logs that are gone",
    ]


@pytest.mark.parametrize("is_new", [True, False])
def test_an_edit_made_while_rollups_are_planned_survives(logs, is_new):
    logs.write("2026-02-02.md", ENTRY)
    if not is_new:
        logs.memory.rollup()
        logs.write("2026-02-03.md", "- Painted the north gangway blue.\n")

    def edit_before_the_lock_is_taken(path):
        if path.endswith("/lock"):
            logs.write("rollups/2026-W06.md", "Mine.\n")

    with on_open(edit_before_the_lock_is_taken):
        done = logs.memory.rollup()
    assert logs.read("rollups/2026-W06.md") == "Mine.\n" and names(done) == ["2026", "2026-02"]
    assert done.notices == ["rollups/2026-W06.md changed meanwhile, and was kept; run this again"]


def test_a_workspace_gets_its_rollups_in_its_diary(tmp_path):
    workspace = foreign.openclaw(tmp_path / "claw")
    written = workspace.memory.rollup().written
    assert sorted(written) == [
        "memory/diary/2026/monthly/2026-02.md",
        "memory/diary/2026/monthly/2026-12.md",
        "memory/diary/2026/weekly/2026-W52.md",
        "memory/diary/2026/yearly/2026.md",
    ]
    week = workspace.read("memory/diary/2026/weekly/2026-W52.md")
    assert "迁移了数据库" in week and not re.search("zeppelin|Session Key|reply_to", week)


def test_a_timeline_is_rolled_up_by_the_dates_of_its_headings(graph):
    graph.add("episodes/timeline.md", f"# Timeline\n## 2026-02-02\n{ENTRY}## 2026-03-02\n{ENTRY}")
    assert names(graph.memory.rollup()) == ["2026", "2026-02", "2026-03", "2026-W06", "2026-W10"]


def test_with_no_logs_or_in_a_dry_run_nothing_is_written(graph):
    assert "no episodes here yet" in graph.memory.rollup().notices[0]
    files = graph.add("episodes/2026-02-02.md", ENTRY).files()
    assert f"+{ENTRY}" in otto("rollup", "--dry-run", "--dir", graph).stdout
    assert graph.files() == files


def test_search_gives_a_log_and_not_its_duplicates_until_the_log_is_gone(logs):
    logs.write("2026-02-02.md", ENTRY + "- Decided to paint the gangway.\n").memory.rollup()
    for query in ("card reader", "gangway"):
        assert [one.path for one in logs.memory.search(query).hits] == ["2026-02-02.md"]
    (logs / "2026-02-02.md").unlink()
    assert len(logs.memory.search("gangway").hits) == 3


def test_progress_is_reported(logs):
    steps = []
    Memory(logs.write("2026-02-02.md", ENTRY), progress=lambda *step: steps.append(step)).rollup()
    assert steps == [("rolling up periods", done, 3) for done in (1, 2, 3)]


def parts(boot):
    return re.findall(r"(?m)^===== (.*) =====$", boot.text)


def test_boot_adds_today_the_week_and_the_month_and_drops_the_month_first(graph, monkeypatch):
    monkeypatch.setenv("OTTO_NOW", "2026-02-10T12:00")
    for ago in (0, 1, 7):
        day = date(2026, 2, 10) - timedelta(ago)
        graph.add(f"episodes/{day}.md", MONTH[str(day)])
    graph.memory.rollup()
    recent = ["episodes/2026-02-10.md", "rollups/2026-W07.md", "rollups/2026-02.md"]
    whole = graph.memory.boot(rollups=True)
    assert set(parts(whole)) - set(parts(graph.memory.boot())) == set(recent)
    assert graph.memory.boot(rollups=True, budget=whole.tokens - 1).omitted == recent[2:]
    capped = graph.configure(bootByteCap=whole.bytes - 1).memory.boot(rollups=True)
    assert capped.omitted == recent[2:] and capped.bytes < whole.bytes


def test_boot_gives_the_rollups_of_any_folder_of_logs(logs, monkeypatch):
    monkeypatch.setenv("OTTO_NOW", "2026-02-03")
    logs.write("2026-02-02.md", ENTRY).memory.rollup()
    assert parts(logs.memory.boot(rollups=True)) == ["rollups/2026-W06.md", "rollups/2026-02.md"]


@pytest.mark.parametrize(
    "line", ["**Password**: hunter2hunter2", "The bot is 12345:AAFakeFakeFakeFakeFakeFakeFake12"]
)
def test_a_line_that_may_hold_a_credential_is_not_quoted(graph, line):
    graph.add("episodes/2026-02-10.md", f"- {line}\n- The ferry's bot moved to the new server.\n")
    text = graph.read(graph.memory.rollup().written[0])
    assert "moved to the new server" in text and line[-12:] not in text


def test_a_line_that_only_speaks_of_a_token_is_quoted(graph):
    lines = ["Learned that the token is expired after one hour.", "Decided to use IPv6Address."]
    graph.add("episodes/2026-02-10.md", "\n\n".join(lines)).memory.rollup()
    assert [line for line in lines if line not in graph.read("rollups/2026.md")] == []
