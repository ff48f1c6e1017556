"""Dreams: what is proposed, what must not be, and what an answer changes."""

import json
import re
import shlex
import shutil

import pytest

from otto import OttoError

from support import PROJECT, Folder, commit, day, git, otto, shared, timestamp

MONTH = json.loads((PROJECT / "tests" / "data" / "month.json").read_text("utf-8"))
FACT = [
    "The harbour API needs the X-Berth header on every request.",
    "Remembered that the harbour API needs an X-Berth header.",
    "Every request to the harbour API needs the X-Berth header.",
]
FAILURE = [
    "The nightly export failed with a lock timeout on the orders table.",
    "Export job died again: lock timeout on orders.",
    "Lock timeout on the orders table broke the nightly export, so I reran it by hand.",
]
POOL = "The booking pool has 10 connections."
RAISED = POOL.replace("10", "25")


def log(folder, *texts, where="episodes"):
    """One text a day, up to yesterday."""
    for at, text in enumerate(texts):
        folder.add(f"{where}/{day(len(texts) - at)}.md", text)
    return folder


def kinds(dream):
    return [one.kind for one in dream.proposals]


@pytest.fixture
def outdated(graph):
    graph.add("state/now.md", f"- {POOL}\n- Fares are frozen.", updated=day(5))
    return log(graph, "Raised the booking pool from 10 to 25 connections.")


@pytest.fixture
def twins(graph):
    graph.add(
        "gotchas/stale-lock.md",
        "A killed deploy leaves a stale `deploy.lock` behind. Delete the file first, by hand.",
        description="Deploy hangs on a stale lock",
        trigger="deploying",
        match="'ship *'",
    )
    graph.add(
        "gotchas/deploy-lock.md",
        "Delete the stale `deploy.lock` file that a killed deploy leaves behind.",
        description="Lock left by a killed deploy",
        trigger="killing a job",
        match="'kill *'",
    )
    return graph.add("notes/other.md", "See [[deploy-lock]].")


def shown(graph, note, logged, **fields):
    """The passages of each proposal. None of them may be applied without words for it."""
    before = log(graph.add("notes/a.md", note, **fields), logged).read("notes/a.md")
    proposals = graph.memory.dream().proposals
    assert (graph.memory.dream(apply=True).applied, graph.read("notes/a.md")) == ([], before)
    return [[quote.text for quote in proposal.evidence] for proposal in proposals]


PORTS = "- The billing service listens on port 8080.\n- The search service listens on port 8080."


@pytest.mark.parametrize(
    ("note", "logged"),
    [
        (POOL, "Bumped the booking pool to 25 connections"),
        (POOL, "Raised the booking pool from 10 to 25."),
        (POOL, "Booking pool: 10 → 25, because it ran dry."),
        (POOL, "The booking pool now has 25 connections instead of 10."),
        ("The site uses Hugo.", "Switched the site from Hugo to Zola."),
        ("The shop uses yarn as its package manager.", "Switched the shop from yarn to pnpm."),
        ("Use Go and Postgres 15.", "Upgraded Postgres from 15 to 16."),
        ("Billing runs on Node 18.", "Billing: Node 22 now."),
        ("Backups run at 02:00.", "Backups now run at 03:30."),
        ("连接池大小是 10。", "连接池大小从 10 改为 25。"),
        ("Der Pool hat 10 Verbindungen.", "Der Pool hat jetzt 25 Verbindungen."),
        ("Grafana is on port 3000.", "Moved Grafana to port 3300 because dev took 3000."),
        ("Loki keeps logs for 14 days.", "I bumped Loki's retention from 14 days to 30 days."),
        ("The upload limit is 500 MB.", "Raised the upload limit from 500 MB to 2 GB."),
        ("The lock expires in 30 seconds.", "The lock now expires in 2 minutes."),
    ],
)
def test_a_changed_value_is_shown_beside_the_note(graph, note, logged):
    assert shown(graph, note, logged) == [[note, logged]]


@pytest.mark.parametrize(
    ("note", "logged", "nearest"),
    [
        (PORTS, "Moved billing from port 8080 to 9090.", "The billing service listens on port 8080."),
        (PORTS, "Moved the search service to port 9090.", "The search service listens on port 8080."),
    ],
)  # fmt: skip
def test_only_the_nearest_sentence_is_shown(graph, note, logged, nearest):
    assert shown(graph, note, logged) == [[nearest, logged]]


@pytest.mark.parametrize(
    ("note", "logged"),
    [
        ("Duration returns int seconds.", "Duration now returns timedelta instead of int seconds."),
        ("We deploy to Fly.", "We no longer deploy to Fly."),
        ("Priya reviews the billing changes.", "Marco reviews the billing changes."),
    ],
)
@pytest.mark.parametrize("fields", [{"updated": day(9)}, {}], ids=["dated", "undated"])
def test_other_words_are_shown_only_if_the_log_is_surely_later(graph, note, logged, fields):
    assert shown(graph, note, logged, **fields) == ([[note, logged]] if fields else [])


@pytest.mark.parametrize(
    ("note", "logged"),
    [
        ("IMPORTANT: Tests should be fast and deterministic.", "Renamed tests/test_imports.py to tests/test_startup.py."),
        ("**v0.5.0**: update() added", "no-op → updated=0"),
        ("**Repo**: https://example.com/a/ferry", "**Repo**: https://example.com/b/tides"),
        ("Last checked: 2026-01-05", "Last checked: 2026-02-07"),
        ("- Gateway build 3\n- Gateway build 4", "Changed the gateway build from 4 to 5."),
        (f"## 2026-01-05\n{POOL}", "Raised the booking pool from 10 to 25."),
        ("The nightly export starts at 02:00.", "Nightly backup now runs at 04:30"),
        ("Intake: search → inbox → library", "Intake: search → inbox → toolbox"),
        (POOL, POOL),
        (POOL, "Raised the booking pool from 5 to 10 connections."),
        (POOL, "assistant: Raised the booking pool from 10 to 25 connections."),
    ],
)  # fmt: skip
def test_a_record_another_subject_and_agreement_are_not_shown(graph, note, logged):
    assert shown(graph, note, logged) == []


def test_a_reading_that_is_logged_day_after_day_is_not_shown(graph):
    graph.add("notes/a.md", "The suite has 195 tests green.")
    log(graph, *(f"The suite has {count} tests green." for count in (201, 208, 230)))
    assert graph.memory.dream().proposals == []


def test_a_note_that_gives_another_value_than_the_core_is_shown_when_written_and_in_a_dream(graph):
    graph.add("_CORE.md", "- Use uv.\n- Line length: 100\n- Never commit to main.", name="core")
    written = graph.memory.new("note", "style", description="Formatting", body="Line length: 120")
    (notice,) = written.notices
    assert notice.startswith("_CORE.md") and f'line 6 ({day()}) has "Line length: 100"' in notice
    (proposal,) = graph.memory.dream().proposals
    assert [quote.text for quote in proposal.evidence] == ["Line length: 100", "Line length: 120"]
    assert [command.split()[2] for command in proposal.commands.values()][:2] == ["core", "style"]


def test_a_dated_file_is_never_rewritten(tmp_path):
    workspace = Folder(tmp_path / "claw").write("SOUL.md", "Hello.")
    path = "memory/session-transcripts/2026-02-20-1528.md"
    workspace.write(path, "The browser service has 6x failures.")
    workspace.write("memory/2026-03-10.md", "The browser service now has 5x failures.")
    assert workspace.memory.dream(apply=True).proposals == []
    assert "6x" in workspace.read(path)


def test_a_dream_of_an_earlier_release_is_dreamt_again_and_not_applied(graph):
    graph.add("notes/a.md", "Tests should be fast.")
    log(graph, "Renamed a test.")
    quotes = [
        ["notes/a.md", 5, "Tests should be fast."],
        [f"episodes/{day(1)}.md", 5, "Renamed a test."],
    ]
    row = [
        "correction-1",
        "correction",
        "Guess",
        [],
        quotes,
        ["notes/a.md"],
        "Renamed a test.",
        False,
        "otto dream --apply correction-1",
    ]
    done = graph.write(".otto/dream.json", json.dumps([[row], {}])).memory.dream(apply=True)
    assert done.applied == done.skipped == done.written == []


def test_a_dream_changes_no_node_and_logs_its_evidence_once(outdated):
    before = outdated.nodes()
    first = outdated.memory.dream()
    (proposal,), (path,) = first.proposals, first.written
    assert proposal.sources == ["state/now.md", f"episodes/{day(1)}.md"]
    assert proposal.evidence[0] == ("state/now.md", 6, POOL, day(5))
    assert outdated.nodes().keys() - before.keys() == {path} and path.startswith("archive/dreams/")
    assert before.items() <= outdated.nodes().items()
    assert all(quote.text in outdated.read(path) for quote in proposal.evidence)
    again = outdated.memory.dream()
    assert (again.proposals, again.written, outdated.findings()) == ([proposal], [], [])


def test_a_correction_gives_state_the_new_value_and_the_record_the_old(outdated):
    (proposal,) = outdated.memory.dream().proposals
    before = outdated.nodes()
    done = outdated.memory.dream(apply=proposal.id, text=RAISED)
    assert outdated.read("state/now.md") == (
        before["state/now.md"].decode().replace("has 10", "has 25").replace(day(5), day())
    )
    (record,) = set(done.written) - {"state/now.md"}
    assert f'As of {day(5)}, state/now.md said "{POOL}"' in outdated.read(record)
    assert outdated.memory.dream().proposals == [] == outdated.findings()
    outdated.memory.undo()
    assert outdated.nodes() == before


def test_later_passages_on_one_sentence_are_one_item_which_returns_only_for_a_newer_one(outdated):
    outdated.add(f"episodes/{day()}.md", "Raised the booking pool from 25 to 40 connections.")
    (proposal,) = outdated.memory.dream().proposals
    assert [quote.date for quote in proposal.evidence] == [day(5), day(1), day()]
    assert outdated.memory.dream(decline=proposal.id).proposals == []
    assert outdated.memory.dream().proposals == []
    outdated.add(f"episodes/{day()}_b.md", "Cut the booking pool to 30 connections.")
    assert kinds(outdated.memory.dream()) == ["correction"]


def test_a_change_is_shown_however_often_the_logs_and_the_description_repeat_it(graph):
    graph.add("notes/a.md", POOL, description=POOL.rstrip("."))
    assert kinds(log(graph, RAISED, RAISED, RAISED).memory.dream()) == ["correction"]


@pytest.mark.parametrize("later", ["Lowered the booking pool from 25 to 10.", POOL])
def test_a_later_log_that_agrees_with_the_note_settles_the_earlier(outdated, later):
    assert outdated.add(f"episodes/{day()}.md", later).memory.dream().proposals == []


def test_after_a_correction_an_older_log_is_not_compared_with_the_note(graph):
    latest = POOL.replace("10", "30")
    log(graph.add("notes/a.md", POOL), "Raised the booking pool from 10 to 25 connections.", latest)
    graph.memory.dream(apply=graph.memory.dream().proposals[0].id, text=latest)
    assert graph.memory.dream().proposals == []


def test_advice_gives_both_dates_and_a_command_that_settles_it(graph):
    graph.add("notes/api.md", "Duration returns int seconds.", updated=day(9))
    log(graph, "Duration now returns timedelta instead of int seconds.")
    (proposal,) = graph.memory.dream().proposals
    assert [quote.date for quote in proposal.evidence] == [day(9), day(1)]
    assert graph.memory.dream(apply=proposal.id).skipped == [proposal.id]
    command = proposal.command.replace("NEW WORDS", "Duration returns a timedelta.")
    assert otto(*shlex.split(command)[1:], cwd=graph).returncode == 0
    assert graph.read("notes/api.md").endswith("---\nDuration returns a timedelta.\n")


def test_an_id_from_a_dry_run_can_be_declined_and_stays_so_after_a_move(outdated):
    outdated.write(".otto/dream.json", "[[], {}]")
    (proposal,) = outdated.memory.dream(dry_run=True).proposals
    assert outdated.memory.dream(decline=proposal.id).declined == [proposal.id]
    outdated.memory.mv("now", "present")
    assert outdated.memory.dream().proposals == []


@pytest.mark.parametrize(
    "texts",
    [
        [f"Queue: {n} ready, {n + 3} blocked, 12 done, 40 in all" for n in (1, 2, 5)],
        [
            f"- **Repo**: https://example.com/acme/{name}\n- ✅ All the unit tests pass on main\n"
            "assistant: Refresh the page and log in again"
            for name in ("ferry", "tides", "fares")
        ],
        ["user: Answer in short plain sentences and use metric units."] * 3,
        [
            f"user: [photo: a bowl of ice cream is on a {what}]"
            for what in ("table", "tray", "bench")
        ],
    ],
)
def test_readings_tasks_and_conversation_are_no_fact(graph, texts):
    assert log(graph, *texts).memory.dream().proposals == []


def test_a_proposal_that_would_break_a_law_is_skipped(graph):
    (proposal,) = log(graph, *FACT).memory.dream().proposals
    done = graph.memory.dream(apply=proposal.id, text="See [[absent]].")
    assert (done.skipped, graph.findings()) == ([proposal.id], [])


def test_pages_of_one_manual_are_not_merged(graph):
    graph.memory.import_(shared("data/foam-docs"))
    assert graph.memory.dream(apply=True).applied == []


@pytest.mark.parametrize("every", [1, 3, 10])
def test_the_lines_of_a_template_are_set_aside_and_a_retold_failure_is_not(graph, every):
    template = (
        "## Principles\n- **Small scope**: one feature in each session\n"
        "- **Verify**: run the whole suite before pushing\n\n## Work\n"
    )
    told = {3: FAILURE[0], 14: FAILURE[1], 25: FAILURE[2]}
    days = [template * (n % every == 0) + f"- {told.get(n, f'Task{n} done')}" for n in range(30)]
    (proposal,) = log(graph, *days).memory.dream().proposals
    assert [quote.text for quote in proposal.evidence] == FAILURE
    assert graph.memory.dream(apply=True).applied == [] == graph.load().shelf


def test_a_description_that_repeats_the_sentence_is_corrected_too(outdated):
    outdated.add("state/now.md", POOL, description=POOL, updated=day(5))
    outdated.memory.dream(apply=outdated.memory.dream().proposals[0].id, text=RAISED)
    assert outdated.read("state/now.md").count(POOL.replace("10", "25")) == 2


def test_a_failure_that_recurs_with_its_cure_is_a_fact(graph):
    line = "fly deploy failed with 'machine lease not acquired'; fixed by fly machine leases clear."
    assert [one.text for one in log(graph, *[line] * 3).memory.dream().proposals] == [line]


@pytest.mark.parametrize(
    "texts",
    [
        FAILURE,
        [
            "npm ci failed with an ERESOLVE peer dependency conflict on react 18.",
            "Hit the ERESOLVE peer dependency conflict again while installing.",
            "Install broke at 10:15, ERESOLVE: conflicting peer dependency. Pinned react.",
        ],
        [
            "The payroll export timed out after ten minutes.",
            "Payroll export hit the timeout again.",
            "Another timeout on the payroll export, reran it by hand.",
        ],
        [
            "Calendar sync crashed with KeyError: 'tzid'.",
            "Got KeyError 'tzid' from the calendar sync once more.",
            "The calendar sync blew up on an event without tzid (KeyError).",
        ],
    ],
)
def test_a_failure_that_recurs_in_different_words_is_a_fact(graph, texts):
    (proposal,) = log(graph, *texts).memory.dream().proposals
    assert (proposal.kind, len(proposal.sources)) == ("fact", 3)


def test_a_node_that_is_newer_than_the_log_is_not_corrected(outdated):
    assert outdated.add("state/now.md", POOL, updated=day()).memory.dream().proposals == []


def test_the_core_gets_only_advice(graph):
    log(graph.add("_CORE.md", POOL), "Raised the booking pool from 10 to 25 connections.")
    core, (proposal,) = graph.read("_CORE.md"), graph.memory.dream().proposals
    assert proposal.is_advice and graph.memory.dream(apply=True).applied == []
    assert graph.memory.dream(apply=proposal.id).skipped == [proposal.id]
    assert graph.read("_CORE.md") == core
    otto(*shlex.split(proposal.command.replace("NEW WORDS", RAISED))[1:], cwd=graph)
    assert graph.read("_CORE.md") == core.replace("10", "25")


def test_a_fact_of_three_days_is_filed_in_the_words_given(graph):
    assert log(graph, *FACT[:2]).memory.dream().proposals == []
    (proposal,) = log(graph, *FACT).memory.dream().proposals
    assert [quote.text for quote in proposal.evidence] == FACT and proposal.text in FACT
    graph.add(f"episodes/{day()}.md", FACT[0])
    assert [one.id for one in graph.memory.dream().proposals] == [proposal.id]
    graph.memory.dream(apply=proposal.id, text="Send X-Berth to the harbour API.")
    note = graph.read("notes/send-x-berth-harbour-api.md")
    assert f"\nSend X-Berth to the harbour API.\n\nFrom [[{day(3)}]], " in note
    assert graph.memory.dream().proposals == [] == graph.findings()


def test_a_fact_that_the_graph_holds_is_not_proposed(graph):
    graph.add("notes/api.md", "Each harbour API request needs the X-Berth header.")
    assert log(graph, *FACT).memory.dream().proposals == []


@pytest.mark.parametrize(
    "line",
    [
        "- Heartbeat OK, all systems green",
        "- Checked the inbox and the calendar, nothing urgent",
        "- The gateway disk is at {}% and the queue is empty",
        "- **Session Key**: agent:main:main",
        "- Morning weather briefing for the harbour",
    ],
)
def test_what_recurs_daily_is_no_fact(graph, line):
    assert log(graph, *(line.format(n) for n in range(40, 54))).memory.dream().proposals == []


def test_a_month_of_work_gives_its_recurring_facts_and_no_boilerplate(graph):
    for date, text in MONTH.items():
        graph.add(f"episodes/{date}.md", text)
    facts = [proposal.text for proposal in graph.memory.dream().proposals]
    topics = [re.search("Fridays|PgBouncer|IANA|$", fact)[0] for fact in facts]
    assert topics == ["Fridays", "PgBouncer", "IANA"]


def test_a_workspace_gets_a_sticky_note(tmp_path):
    workspace = log(Folder(tmp_path / "claw").write("MEMORY.md", "Hello.\n"), *FACT, where="memory")
    before = workspace.nodes()
    (proposal,) = workspace.memory.dream().proposals
    written = workspace.memory.dream(apply=proposal.id, text=proposal.text).written
    (sticky,) = [path for path in written if path.startswith("memory/diary/sticky-notes/")]
    assert "X-Berth" in workspace.read(sticky) and before.items() <= workspace.nodes().items()


def test_a_merge_keeps_the_words_given_both_tripwires_and_every_link(twins):
    (proposal,) = twins.memory.dream().proposals
    assert proposal.paths == ["gotchas/stale-lock.md", "gotchas/deploy-lock.md"]
    assert twins.memory.dream(apply=True).applied == []
    twins.memory.dream(apply=proposal.id, text="Killing any job can do it.")
    assert "by hand.\n\nKilling any job can do it.\n" in twins.read("gotchas/stale-lock.md")
    assert "that a killed deploy leaves behind." in twins.read("archive/deploy-lock.md")
    assert "Merged into [[stale-lock]]" in twins.read("archive/deploy-lock.md")
    for action in ("ship it", "kill 7", "killing a job"):
        assert [one.name for one in twins.memory.trip(action).fired] == ["stale-lock"]
    assert twins.memory.dream().proposals == [] == twins.findings()


@pytest.fixture
def screenshots(graph):
    notes = {
        "captures": ("Where to put screenshots", "Save every screenshot under `docs/img`."),
        "images": ("Pictures in the docs", "Ask Ana. Screenshots belong in docs/img, always."),
        "tidy-root": ("Keep the root clean", "Put a screenshot into the docs/img folder."),
        "fares": ("How fares are rounded", "Fares round up to the next ten cents."),
        "tides": ("The tide feed", "The feed gives times in UTC."),
    }
    for name, (description, body) in notes.items():
        graph.add(f"notes/{name}.md", body, description=description)
    return graph


def test_three_notes_on_one_thing_are_shown_together_and_can_be_merged(screenshots):
    (proposal,) = screenshots.memory.dream().proposals
    assert sorted(proposal.sources) == [
        f"notes/{n}.md" for n in ("captures", "images", "tidy-root")
    ]
    assert all("docs/img" in quote.text and quote.date == day() for quote in proposal.evidence)
    assert list(proposal.commands) == ["duplicate", "change", "nothing"]
    words = shlex.split(proposal.command)[1:]
    assert "only stands for your words" in otto(*words, cwd=screenshots).stderr
    assert otto(*words[:-1], "Never in the root.", cwd=screenshots).returncode == 0
    assert [node.name for node in screenshots.load().shelf] == ["fares", "images", "tides"]
    assert screenshots.memory.dream().proposals == [] == screenshots.findings()


def test_no_pair_of_a_declined_group_comes_back(screenshots):
    (proposal,) = screenshots.memory.dream().proposals
    screenshots.memory.dream(decline=proposal.id)
    assert screenshots.memory.dream().proposals == []


BRIEF = "Storm at the north pier, two sailings dropped, fuel barge late, crew short."


@pytest.mark.parametrize(
    ("first", "second", "outcome"),
    [
        (("a", BRIEF), ("a-copy", f"\n{BRIEF}\n"), ["exact"]),
        (("a", f"{BRIEF}\n  - x"), ("b", f"{BRIEF}\n- x"), ["advice"]),
        (("a", BRIEF), ("b", BRIEF + " Sorry."), ["advice"]),
        (("heron", BRIEF), ("osprey", BRIEF), ["advice"]),
        (("a", BRIEF), ("b", BRIEF.replace("late, crew short", "short, crew late")), ["advice"]),
        (("a", BRIEF), ("b", BRIEF.replace("crew short", "crew not short")), ["advice"]),
        (("briefings/2026-03-20", BRIEF), ("briefings/2026-03-21", BRIEF), []),
        (("a", BRIEF), ("b", "Fares round up to the next ten cents."), []),
    ],
)
def test_only_a_true_duplicate_is_merged_unasked(graph, first, second, outcome):
    for path, body in (first, second):
        graph.add(f"{path}.md", body, name=path.replace("/", "-"))
    proposals = graph.memory.dream().proposals
    assert ["advice" if one.is_advice else "exact" for one in proposals] == outcome
    assert len(graph.memory.dream(apply=True).applied) == outcome.count("exact")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"email": "a@example.com"}, {"email": "b@example.com"}),
        ({"match": "ship"}, {"unless": "ship"}),
    ],
)
def test_the_same_body_with_other_data_is_no_true_duplicate(graph, first, second):
    for name, fields in (("a", first), ("b", second)):
        graph.add(f"gotchas/{name}.md", BRIEF, description="Storms", trigger="none", **fields)
    assert [proposal.is_advice for proposal in graph.memory.dream().proposals] == [True]


def test_a_note_that_import_moved_out_of_boot_is_not_demoted(graph):
    graph.configure(signal="ledger").add("a.md", listed="true")
    assert graph.log_reads({"node": "a", "ts": timestamp(200)}).memory.dream().proposals == []


def test_a_silent_gotcha_is_only_advised_for_the_archive(graph):
    graph.configure(signal="ledger").add("gotchas/push.md", trigger="about to force a push")
    (proposal,) = graph.log_reads({"node": "push", "ts": timestamp(200)}).memory.dream().proposals
    assert proposal.command == "otto review push demote"
    assert graph.memory.dream(apply=True).applied == []


def test_a_node_that_was_used_since_the_dream_is_not_archived(graph):
    graph.configure(signal="ledger").add("a.md").log_reads({"node": "a", "ts": timestamp(200)})
    (proposal,) = graph.memory.dream().proposals
    graph.memory.read("a")
    assert graph.memory.dream(apply=True).skipped == [proposal.id]


def test_a_cold_node_is_demoted_and_a_credited_one_is_suggested_for_the_core(graph):
    graph.configure(signal="ledger").add("notes/cold.md", "Ice.").add("notes/warm.md", "Sun.")
    credits = [{"node": "warm", "ts": timestamp(ago), "credit": True} for ago in (1, 2, 3)]
    graph.log_reads({"node": "cold", "ts": timestamp(200)}, *credits)
    core, demotion = graph.memory.dream().proposals
    assert (core.text, core.is_advice) == ("- About warm ([[warm]])", True)
    assert graph.memory.dream(apply=True).applied == [demotion.id]
    assert "Ice." in graph.read("archive/cold.md")


def test_proposals_are_few_and_no_kind_crowds_out_another(outdated):
    for n in range(25):
        outdated.add(f"notes/n{n}.md", description=f"w{n}")
    outdated.configure(signal="ledger")
    outdated.log_reads(*({"node": f"n{n}", "ts": timestamp(200)} for n in range(25)))
    dream = outdated.memory.dream()
    assert kinds(dream) == ["correction"] + ["demotion"] * 19
    assert "more proposals wait" in dream.notices[0]


def test_a_proposal_whose_files_changed_is_skipped_and_the_edit_survives(outdated):
    (correction,) = outdated.memory.dream().proposals
    state = outdated.read("state/now.md") + "- Mine.\n"
    done = outdated.write("state/now.md", state).memory.dream(apply=correction.id, text=RAISED)
    assert (done.applied, done.skipped) == ([], [correction.id])
    assert "state/now.md changed after the dream" in done.notices[0]
    assert outdated.read("state/now.md") == state


@pytest.mark.parametrize(("keeps_quote", "applied"), [(True, 1), (False, 0)])
def test_a_log_may_grow_if_it_keeps_its_quote(outdated, keeps_quote, applied):
    (proposal,) = outdated.memory.dream().proposals
    path = f"episodes/{day(1)}.md"
    outdated.write(path, outdated.read(path) * keeps_quote + "More.\n")
    assert len(outdated.memory.dream(apply=proposal.id, text=RAISED).applied) == applied


def test_a_proposal_is_declined_for_good_in_every_clone(outdated, tmp_path):
    (proposal,) = outdated.memory.dream().proposals
    assert outdated.memory.dream(decline=proposal.id).declined == [proposal.id]
    commit(outdated)
    git(tmp_path, "clone", "memory", "clone")
    assert Folder(tmp_path / "clone").memory.dream().proposals == []
    assert POOL in outdated.read("state/now.md")


def test_a_wrong_answer_is_refused_and_writes_nothing(outdated):
    (proposal,), before = outdated.memory.dream().proposals, outdated.nodes()
    for answer, said in (
        ({"apply": proposal.id[:-1]}, f"did you mean {proposal.id}"),
        ({"apply": proposal.id, "decline": proposal.id}, "both applied and declined"),
        ({"text": "Words"}, "exactly one proposal"),
    ):
        with pytest.raises(OttoError, match=said):
            outdated.memory.dream(**answer)
    assert outdated.nodes() == before


def test_the_command_shows_evidence_and_a_dry_run_writes_nothing(outdated):
    files = outdated.files()
    lines = otto("dream", "--dry-run", cwd=outdated).stdout.splitlines()
    id = lines[0].split()[0]
    assert lines[1:5] == [
        f"    state/now.md:6 ({day(5)})  {POOL}",
        f"    episodes/{day(1)}.md:5 ({day(1)})  Raised the booking pool from 10 to 25 connections.",
        f"    → change: otto dream --apply {id} --text 'NEW WORDS'",
        f"    → nothing: otto dream --decline {id}",
    ]
    diff = otto("dream", "--apply", id, "--text", RAISED, "--dry-run", cwd=outdated).stdout
    assert "+- The booking pool has 25 connections." in diff and outdated.files() == files


def test_what_a_dream_log_of_format_1_declined_stays_declined(twins):
    twins.add("notes/pool.md", POOL)
    log(twins, *FACT, "Raised the booking pool from 10 to 25 connections.")
    assert kinds(twins.memory.dream(dry_run=True)) == ["correction", "fact", "merge"]
    ids = "[correction-ece591d4, fact-074e6642, merge-e2e20442]"
    twins.add("archive/dreams/dream-2026-02-03-2a8dec.md", copy="true", declined=ids)
    assert twins.memory.dream().proposals == []


def test_the_pages_of_ottos_manual_are_imported_and_not_merged(graph, tmp_path):
    graph.memory.import_(shutil.copytree(PROJECT / "docs", tmp_path / "manual"))
    assert graph.memory.validate().ok
    assert graph.memory.dream(apply=True).applied == []
