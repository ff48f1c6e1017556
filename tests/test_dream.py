"""Dreams: what is proposed, what must not be, and what an answer changes."""

import json
import os
import re
import shlex
import time

import pytest

from otto import OttoError

from support import PROJECT, Folder, commit, day, git, moment, otto, shared

MONTH = json.loads((PROJECT / "tests" / "data" / "month.json").read_text("utf-8"))
FACT = [
    "The harbour API needs the X-Berth header on every request.",
    "Remembered that the harbour API needs an X-Berth header.",
    "Every request to the harbour API needs the X-Berth header.",
]
POOL = "The booking pool has 10 connections."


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
    return graph.add("notes/other.md", "See [[deploy-lock]].")  # fmt: skip


def outcomes(graph, note, logged, path="notes/a.md"):
    """Each proposal as its new text if it is certain, or else as ADVICE. Only those are applied."""
    before = log(graph.add(path, note), logged).read(path)
    proposals = graph.memory.dream().proposals
    certain = [one.id for one in proposals if not one.is_advice]
    assert graph.memory.dream(apply=True).applied == certain
    assert (graph.read(path) == before) == (not certain)
    return [ADVICE if one.is_advice else one.text for one in proposals]


ADVICE = "advice"
PORTS = "- The billing service listens on port 8080.\n- The search service listens on port 8080."
LIMITS = "## Billing\n- Max connections: 10\n## Search\n- Max connections: 20"


@pytest.mark.parametrize(
    ("note", "logged", "corrected"),
    [
        (POOL, "Bumped the booking pool to 25 connections", POOL.replace("10", "25")),
        (POOL, "Raised the booking pool from 10 to 25.", POOL.replace("10", "25")),
        (POOL, "## Notes\nBooking pool: 10 → 25, because it ran dry.", POOL.replace("10", "25")),
        ("The site uses Hugo.", "Switched the site from Hugo to Zola.", "The site uses Zola."),
        ("Use Go and Postgres 15.", "Upgraded Postgres from 15 to 16.", "Use Go and Postgres 16."),
        ("Billing runs on Node 18.", "Billing: Node 22 now.", "Billing runs on Node 22."),
        ("Backups run at 02:00.", "Backups now run at 03:30.", "Backups run at 03:30."),
        ("连接池大小是 10。", "连接池大小从 10 改为 25。", "连接池大小是 25。"),
        (PORTS, "Moved the search service to port 9090.", "The search service listens on port 9090."),
        (PORTS, "Moved billing from port 8080 to 9090.", "The billing service listens on port 9090."),
        ("Grafana is on port 3000.", "Moved Grafana to port 3300 because dev took 3000.", "Grafana is on port 3300."),
        ("The Next.js port is 3000.", "Set the Next.js port to 3100.\nHeard back from Sam.", "The Next.js port is 3100."),
        (LIMITS, "Raised search max connections to 30.", "Max connections: 30"),
        ("## Billing\nPort: 80\n## Search\nPort: 81", "Billing port is now 90.", "Port: 90"),
    ],
)  # fmt: skip
def test_one_value_swapped_for_another_is_certain(graph, note, logged, corrected):
    assert outcomes(graph, note, logged) == [corrected]


@pytest.mark.parametrize(
    ("note", "logged"),
    [
        ("Duration returns int seconds.", "Duration now returns timedelta instead of int seconds."),
        ("We deploy to Fly.", "We no longer deploy to Fly."),
        (POOL, "Raised the booking pool from 10 to 25 connections for the load test."),
        (POOL, "Raised the read-only booking pool to 25 connections."),
        (POOL, "## Kestrel\nRaised the booking pool to 25 connections."),
        ("Node 18 breaks the image build.", "Upgraded Node from 18 to 22."),
        ("The shop uses yarn as its package manager.", "Switched the shop from yarn to pnpm."),
        ("Loki keeps logs for 14 days.", "I bumped Loki's retention from 14 days to 30 days."),
        (POOL, "The dry run printed:\n> Raised the booking pool from 10 to 25."),
        (POOL, "- Raised the booking pool from 10 to 25.\n  - on staging"),
        (POOL, "Raised the booking pool from 10 to 25. This is only on my laptop."),
        ("Port 5000 is taken.", "Changed the port from 5000 to 5001."),
        ("- Worker count: 8", "## Osprey\n- Worker count: 8 → 12"),
        (POOL, "Spent the day on Osprey. Raised the booking pool from 10 to 25."),
        (POOL, "Raised the booking pool from 10 to 25.\n\nRolled that back, as the proxy chokes."),
        ("The upload limit is 500 MB.", "Raised the upload limit from 500 MB to 2 GB."),
        ("The lock expires in 30 seconds.", "The lock now expires in 2 minutes."),
        ("Never raise the booking pool above 10.", "Never raise the booking pool above 25 now."),
    ],
)
def test_any_other_conflict_is_advice(graph, note, logged):
    assert outcomes(graph, note, logged) == [ADVICE]


@pytest.mark.parametrize(
    ("note", "logged"),
    [
        ("IMPORTANT: Tests should be fast and deterministic.", "Renamed tests/test_imports.py to tests/test_startup.py."),
        ("**v0.5.0**: update() added", "no-op → updated=0"),
        ("**Repo**: https://example.com/a/ferry", "**Repo**: https://example.com/b/tides"),
        ("## Version history\n- Version: v0.3.0", "Version: v0.3.0 → v0.4.0"),
        ("- v0.2.0: first gateway\n- v0.3.0: gateway version", "Gateway version: v0.3.0 → v0.4.0"),
        ("- Gateway build 3\n- Gateway build 4", "Changed the gateway build from 4 to 5."),
        (f"## 2026-01-05\n{POOL}", "Raised the booking pool from 10 to 25."),
        ("The booking pool was 10.", "Raised the booking pool from 10 to 25."),
        (PORTS, "Moved the service from port 8080 to 9090."),
        ("The sleep study needs 120 people.", "Sleep study: 87 people so far"),
        ("Tom uses Vim daily.", "Ana now uses Vim daily."),
        ("The nightly export starts at 02:00.", "Nightly backup now runs at 04:30"),
        (POOL, "We should raise the booking pool to 25 connections."),
        (POOL, "Raised the booking pool to 25 connections?"),
        (POOL, "Raise the booking pool from 10 to 25 connections."),
        (POOL, "- [ ] Set the booking pool from 10 to 25 connections"),
        (POOL, "## Next\n- Set the booking pool to 25 connections"),
        (POOL, "Raised the staging booking pool to 25 connections."),
        (POOL, "## Staging\nRaised the booking pool from 10 to 25 connections."),
        (POOL, "Raised the reports pool to 25 connections."),
        (POOL, "Temporarily raised the booking pool to 25 connections."),
        (POOL, "Raised the booking pool from 10 to 25. Reverted it at noon."),
        (POOL, "Raised the booking pool from 10 to 25. It fell over. Undid it."),
        (POOL, "- ~~Raised the booking pool from 10 to 25.~~"),
        ("Intake: search → inbox → library", "Intake: search → inbox → toolbox"),
        (POOL, "Raised the booking pool from 5 to 10 connections."),
        (POOL, "assistant: Raised the booking pool from 10 to 25 connections."),
    ],
)  # fmt: skip
def test_history_plans_and_other_subjects_are_no_conflict(graph, note, logged):
    assert outcomes(graph, note, logged) == []


def test_a_dated_file_is_never_rewritten(tmp_path):
    workspace = Folder(tmp_path / "claw").write("SOUL.md", "Hello.")
    path = "memory/session-transcripts/2026-02-20-1528.md"
    workspace.write(path, "The browser service has 6x failures.")
    workspace.write("memory/2026-03-10.md", "The browser service now has 5x failures.")
    assert workspace.memory.dream(apply=True).proposals == []
    assert "6x" in workspace.read(path)


def test_an_undated_note_that_may_be_younger_than_the_log_gets_advice(graph):
    log(graph.add("notes/a.md", POOL), "Bumped the booking pool to 25 connections.")
    os.utime(graph / f"episodes/{day(1)}.md", (0, time.time() - 30 * 86400))
    assert [one.is_advice for one in graph.memory.dream().proposals] == [True]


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
    outdated.memory.dream()
    before = outdated.nodes()
    done = outdated.memory.dream(apply=True)
    assert outdated.read("state/now.md") == (
        before["state/now.md"].decode().replace("has 10", "has 25").replace(day(5), day())
    )
    (record,) = set(done.written) - {"state/now.md"}
    assert f'As of {day(5)}, state/now.md said "{POOL}"' in outdated.read(record)
    assert outdated.memory.dream().proposals == [] == outdated.findings()
    outdated.memory.undo()
    assert outdated.nodes() == before


@pytest.mark.parametrize(
    ("later", "texts"),
    [
        ("Reverted the booking pool connections.", []),
        ("Reverted the booking change.", []),
        ("Rolled back the deploy; the booking pool was fine.", [ADVICE]),
        ("Rejected:\n- Booking pool raised from 25 to 40 connections", [POOL.replace("10", "25")]),
        ("Raised the booking pool from 25 to 40 connections.", [ADVICE]),
        ("The booking pool has 40 connections.", [ADVICE]),
    ],
)
def test_the_last_word_on_a_value_counts(outdated, later, texts):
    proposals = outdated.add(f"episodes/{day()}.md", later).memory.dream().proposals
    assert [ADVICE if one.is_advice else one.text for one in proposals] == texts


def test_a_correction_that_a_later_log_takes_back_is_skipped(outdated):
    (proposal,) = outdated.memory.dream().proposals
    outdated.memory.log("Reverted the booking pool to 10 connections.")
    assert outdated.memory.dream(apply=True).skipped == [proposal.id]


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
        ["The tax sandbox supports partial refunds."] * 2
        + ["The tax sandbox does not support partial refunds."],
        ["The nightly export job is running on the Acme tenant."] * 3,
        ["Ran the billing test suite, 0 failures."] * 3,
        ["Checked the deadline of the grant report with the dean."] * 3,
        ["Still waiting for the vendor to reply about the contract."] * 3,
        ["Reviewed the open pull requests of the mobile team."] * 3,
        [
            f"- **Repo**: https://example.com/acme/{name}\n- ✅ All the unit tests pass on main\n"
            "assistant: Refresh the page and log in again"
            for name in ("ferry", "tides", "fares")
        ],
        [f"The gateway listens for uploads on port {port}." for port in (81, 82, 83)],
        [f"The {what} job failed on the main branch." for what in ("lint", "build", "docs")],
        ["user: Answer in short plain sentences and use metric units."] * 3,
        [
            f"user: [photo: a bowl of ice cream is on a {what}]"
            for what in ("table", "tray", "bench")
        ],
    ],
)
def test_what_is_disputed_passing_or_pasted_is_no_fact(graph, texts):
    assert log(graph, *texts).memory.dream().proposals == []


def test_a_proposal_that_would_break_a_law_is_skipped(graph):
    (proposal,) = log(graph, *FACT).memory.dream().proposals
    done = graph.memory.dream(apply=proposal.id, text="See [[absent]].")
    assert (done.skipped, graph.findings()) == ([proposal.id], [])


def test_pages_of_one_manual_are_not_merged(graph):
    graph.memory.import_(shared("data/foam-docs"))
    assert graph.memory.dream().proposals == []


def test_a_description_that_repeats_the_sentence_is_corrected_too(outdated):
    outdated.add("state/now.md", POOL, description=POOL, updated=day(5)).memory.dream(apply=True)
    assert outdated.read("state/now.md").count(POOL.replace("10", "25")) == 2


def test_a_failure_that_recurs_with_its_cure_is_a_fact(graph):
    line = "fly deploy failed with 'machine lease not acquired'; fixed by fly machine leases clear."
    assert [one.text for one in log(graph, *[line] * 3).memory.dream().proposals] == [line]


@pytest.mark.parametrize(
    "texts",
    [
        [
            "The nightly export failed with a lock timeout on the orders table.",
            "Export job died again: lock timeout on orders.",
            "Lock timeout on the orders table broke the nightly export, so I reran it by hand.",
        ],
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


def test_a_node_that_is_younger_than_the_log_knows_better(outdated):
    assert outdated.add("state/now.md", POOL, updated=day()).memory.dream().proposals == []


def test_the_core_gets_only_advice(graph):
    log(graph.add("_CORE.md", POOL), "Raised the booking pool from 10 to 25 connections.")
    core, (proposal,) = graph.read("_CORE.md"), graph.memory.dream().proposals
    assert proposal.is_advice and graph.memory.dream(apply=True).applied == []
    assert graph.memory.dream(apply=proposal.id).skipped == [proposal.id]
    assert graph.read("_CORE.md") == core
    otto(*shlex.split(proposal.command)[1:], cwd=graph)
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
    facts = [one.text for one in graph.memory.dream().proposals if one.kind == "fact"]
    assert sorted(fact.split()[0] for fact in facts) == ["Delivery", "Migrations"]


def test_a_workspace_gets_a_sticky_note(tmp_path):
    workspace = log(Folder(tmp_path / "claw").write("MEMORY.md", "Hello.\n"), *FACT, where="memory")
    before = workspace.nodes()
    written = workspace.memory.dream(apply=True).written
    (sticky,) = [path for path in written if path.startswith("memory/diary/sticky-notes/")]
    assert "X-Berth" in workspace.read(sticky) and before.items() <= workspace.nodes().items()


def test_a_merge_keeps_both_texts_both_tripwires_and_every_link(twins):
    (proposal,) = twins.memory.dream().proposals
    assert proposal.paths == ["gotchas/stale-lock.md", "gotchas/deploy-lock.md"]
    twins.memory.dream(apply=True)
    kept = twins.read("gotchas/stale-lock.md")
    assert (
        "Delete the file first, by hand." in kept and "that a killed deploy leaves behind." in kept
    )
    assert "Merged into [[stale-lock]]" in twins.read("archive/deploy-lock.md")
    for action in ("ship it", "kill 7", "killing a job"):
        assert [one.name for one in twins.memory.trip(action).fired] == ["stale-lock"]
    assert twins.memory.dream().proposals == [] == twins.findings()


def test_siblings_and_nodes_that_link_each_other_are_not_merged(twins):
    twins.memory.edit("stale-lock", append="See [[deploy-lock]].")
    for place in ("staging", "production"):
        about = f"Restore the {place} database from a snapshot"
        twins.add(f"notes/restore-{place}.md", f"Run `restore --env {place}`.", description=about)
    assert twins.memory.dream().proposals == []


BRIEF = "Storm at the north pier, two sailings dropped, fuel barge late, crew short."


@pytest.mark.parametrize(
    ("first", "second", "outcome"),
    [
        (("a", BRIEF), ("b", BRIEF + " Sorry."), ["certain"]),
        (("a", BRIEF), ("b", BRIEF.replace("late", "slow")), ["advice"]),
        (("heron", BRIEF), ("osprey", BRIEF), ["advice"]),
        (("a", BRIEF), ("b", BRIEF.replace("late, crew short", "short, crew late")), ["advice"]),
        (("briefings/2026-03-20", BRIEF), ("digests/2026-03-20", BRIEF), []),
        (("north", BRIEF), ("south", BRIEF.replace("north", "south")), []),
        (("tour.long.end", BRIEF), ("tour.short.end", BRIEF), []),
        (("a", BRIEF), ("templates/b", BRIEF), []),
        (("a", BRIEF), ("b", BRIEF.replace("crew short", "crew not short")), []),
        (("a", BRIEF), ("b", "A storm at the north pier can drop sailings."), []),
    ],
)
def test_only_near_duplicates_are_merged(graph, first, second, outcome):
    for path, body in (first, second):
        graph.add(f"{path}.md", body, name=path.replace("/", "-"))
    proposals = graph.memory.dream().proposals
    assert ["advice" if one.is_advice else "certain" for one in proposals] == outcome


def test_a_silent_gotcha_is_only_advised_for_the_archive(graph):
    graph.configure(signal="ledger").add("gotchas/push.md", trigger="about to force a push")
    (proposal,) = graph.log_reads({"node": "push", "ts": moment(200)}).memory.dream().proposals
    assert proposal.command == "otto review push demote"
    assert graph.memory.dream(apply=True).applied == []


def test_a_node_that_was_used_since_the_dream_is_not_archived(graph):
    graph.configure(signal="ledger").add("a.md").log_reads({"node": "a", "ts": moment(200)})
    (proposal,) = graph.memory.dream().proposals
    graph.memory.read("a")
    assert graph.memory.dream(apply=True).skipped == [proposal.id]


def test_a_cold_node_is_demoted_and_a_credited_one_is_suggested_for_the_core(graph):
    graph.configure(signal="ledger").add("notes/cold.md", "Ice.").add("notes/warm.md", "Sun.")
    credits = [{"node": "warm", "ts": moment(ago), "credit": True} for ago in (1, 2, 3)]
    graph.log_reads({"node": "cold", "ts": moment(200)}, *credits)
    core, demotion = graph.memory.dream().proposals
    assert (core.text, core.is_advice) == ("- About warm ([[warm]])", True)
    assert graph.memory.dream(apply=True).applied == [demotion.id]
    assert "Ice." in graph.read("archive/cold.md")


def test_the_lessons_of_a_closed_month_are_suggested_for_the_core(graph, monkeypatch):
    lesson = "Lesson: drain the booking queue before a schema migration."
    graph.add("episodes/2026-02-10.md", lesson)
    for now, texts in (("2026-02-28", []), ("2026-03-01", [f"- {lesson}"])):
        monkeypatch.setenv("OTTO_NOW", now)
        assert [one.text for one in graph.memory.dream().proposals] == texts


def test_proposals_are_few_and_no_kind_crowds_out_another(outdated):
    for n in range(25):
        outdated.add(f"notes/n{n}.md", description=f"w{n}")
    outdated.configure(signal="ledger")
    outdated.log_reads(*({"node": f"n{n}", "ts": moment(200)} for n in range(25)))
    dream = outdated.memory.dream()
    assert kinds(dream) == ["correction"] + ["demotion"] * 19
    assert "more proposals wait" in dream.notices[0]


def test_a_proposal_whose_files_changed_is_skipped_and_the_edit_survives(outdated, twins):
    correction, merge = outdated.memory.dream().proposals
    state = outdated.read("state/now.md") + "- Mine.\n"
    done = outdated.write("state/now.md", state).memory.dream(apply=True)
    assert (done.applied, done.skipped) == ([merge.id], [correction.id])
    assert "state/now.md changed after the dream" in done.notices[0]
    assert outdated.read("state/now.md") == state


@pytest.mark.parametrize(("keeps_quote", "applied"), [(True, 1), (False, 0)])
def test_a_log_may_grow_if_it_keeps_its_quote(outdated, keeps_quote, applied):
    outdated.memory.dream()
    path = f"episodes/{day(1)}.md"
    outdated.write(path, outdated.read(path) * keeps_quote + "More.\n")
    assert len(outdated.memory.dream(apply=True).applied) == applied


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
    shown = otto("dream", "--dry-run", cwd=outdated).stdout.splitlines()
    assert re.fullmatch(f'correction-\\w+  In now, 10 is now 25: "{POOL}"', shown[0])
    assert shown[1] == f"    state/now.md:6 ({day(5)})  {POOL}"
    diff = otto("dream", "--apply", "--dry-run", cwd=outdated).stdout
    assert "+- The booking pool has 25 connections." in diff and outdated.files() == files


def test_ids_stay_as_users_have_stored_them(twins):
    twins.add("notes/pool.md", POOL)
    log(twins, *FACT, "Raised the booking pool from 10 to 25 connections.")
    ids = [proposal.id for proposal in twins.memory.dream(dry_run=True).proposals]
    assert ids == ["correction-ece591d4", "fact-074e6642", "merge-e2e20442"]
