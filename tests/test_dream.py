"""Dreams: what is proposed, what must not be, and what an answer changes."""

import json
import re

import pytest

from otto import OttoError
from otto.sleep.changes import change_of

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
        "Delete the `deploy.lock` file after a killed deploy.",
        description="Deploy hangs on a stale lock",
        trigger="deploying",
        match="'ship *'",
    )
    graph.add(
        "gotchas/deploy-lock.md",
        "A stale `deploy.lock` hangs it.",
        description="Lock left by a killed deploy",
        trigger="killing a job",
        match="'kill *'",
    )
    return graph.add("notes/other.md", "See [[deploy-lock]].")  # fmt: skip


@pytest.mark.parametrize(
    ("held", "said", "now"),
    [
        (POOL, "Bumped the booking pool to 25 connections", POOL.replace("10", "25")),
        ("The site uses Hugo.", "Switched the site from Hugo to Zola.", "The site uses Zola."),
        ("The site uses Hugo.", "Site is on Zola; Hugo is gone", "Site is on Zola; Hugo is gone"),
        (POOL, "Raised the booking pool from 10 to 25.", POOL.replace("10", "25")),
        ("The sleep study needs 120 people.", "Sleep study: 87 people so far", None),
        ("We deploy to Fly.", "We no longer deploy to Fly.", "We no longer deploy to Fly."),
        ("Use Go and Postgres 15.", "Upgraded Postgres from 15 to 16.", "Use Go and Postgres 16."),
        ("Tom reviews migrations.", "Ana now reviews migrations.", "Ana reviews migrations."),
        ("Tom reviews migrations.", "Ana now reviews invoices.", None),
        ("Tom uses Vim daily.", "Ana now uses Vim daily.", None),
        ("Billing runs on Node 18.", "Billing: Node 22 now.", "Billing runs on Node 22."),
        ("Tests use `make it`.", "`make it` is gone", "`make it` is gone"),
        ("Flags are in `app/flags.py`.", "Dropped a debug print from app/flags.py", None),
        ("The nightly export starts at 02:00.", "Nightly backup now runs at 04:30", None),
        ("The branch of the app repo is dev.", "Moved the branch of the docs repo off dev.", None),
        ("The Switch port targets 30 fps.", "PS5 port now targets 120 fps", None),
        ("Backups run at 02:00.", "Backups now run at 03:30.", "Backups run at 03:30."),
        ("连接池大小是 10。", "连接池大小从 10 改为 25。", "连接池大小是 25。"),
        (POOL, "We should raise the booking pool to 25 connections.", None),
        (POOL, "Raise the booking pool to 25 connections?", None),
        (POOL, "Raise the booking pool from 10 to 25 connections.", None),
        (POOL, "Do not raise the booking pool from 10 to 25 connections.", None),
        (POOL, "[ ] Set the booking pool from 10 to 25 connections", None),
        (POOL, "Raised the staging booking pool to 25 connections.", None),
        (POOL, "Raised the reports pool to 25 connections.", None),
        (POOL, "Temporarily raised the booking pool to 25 connections.", None),
        (POOL, "Raised the booking pool from 5 to 10 connections.", None),
        (POOL, "The booking pool has 10 connections, as before.", None),
    ],
)  # fmt: skip
def test_only_a_settled_change_of_the_same_thing_is_a_correction(held, said, now):
    change = change_of(held, (), said)
    assert (change and change.text) == now


def test_a_dream_changes_no_node_and_logs_its_evidence_once(outdated):
    before = outdated.nodes()
    first = outdated.memory.dream()
    (proposal,), (path,) = first.proposals, first.written
    assert proposal.sources == ["state/now.md", f"episodes/{day(1)}.md"]
    assert proposal.evidence[0] == ("state/now.md", 6, POOL)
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
        ("Rolled back the deploy; the booking pool was fine.", [POOL.replace("10", "25")]),
        ("Rejected:\n- Booking pool raised from 25 to 40 connections", [POOL.replace("10", "25")]),
        ("Raised the booking pool from 25 to 40 connections.", [POOL.replace("10", "40")]),
    ],
)
def test_the_last_word_on_a_value_counts(outdated, later, texts):
    outdated.add(f"episodes/{day()}.md", later)
    assert [one.text for one in outdated.memory.dream().proposals] == texts


def test_a_correction_that_a_later_log_takes_back_is_skipped(outdated):
    (proposal,) = outdated.memory.dream().proposals
    outdated.memory.log("Reverted the booking pool to 10 connections.")
    assert outdated.memory.dream(apply=True).skipped == [proposal.id]


def test_a_correction_that_would_lose_words_waits_for_yours(graph):
    graph.add("notes/site.md", "The site runs on Heroku with two dynos behind Cloudflare.")
    (proposal,) = log(graph, "Migrated the site off Heroku.").memory.dream().proposals
    assert graph.memory.dream(apply=True).skipped == [proposal.id]
    graph.memory.dream(apply=proposal.id, text="The site runs on Fly behind Cloudflare.")
    assert graph.read("notes/site.md").endswith("---\nThe site runs on Fly behind Cloudflare.\n")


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
        ["The nightly export job is failing on the Acme tenant."] * 3,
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


def test_a_node_that_is_younger_than_the_log_knows_better(outdated):
    assert outdated.add("state/now.md", POOL, updated=day()).memory.dream().proposals == []


def test_the_core_gets_only_advice(graph):
    log(graph.add("_CORE.md", POOL), "Raised the booking pool from 10 to 25 connections.")
    core, (proposal,) = graph.read("_CORE.md"), graph.memory.dream().proposals
    assert proposal.is_advice and graph.memory.dream(apply=True).applied == []
    assert graph.memory.dream(apply=proposal.id).skipped == [proposal.id]
    assert graph.read("_CORE.md") == core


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
    assert len(facts) == 3 and not re.search("(?i)heartbeat|inbox|session", " ".join(facts))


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
    assert "after a killed deploy." in kept and "hangs it." in kept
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
        ({"text": "Words"}, "the words of one proposal"),
    ):
        with pytest.raises(OttoError, match=said):
            outdated.memory.dream(**answer)
    assert outdated.nodes() == before


def test_the_command_shows_evidence_and_a_dry_run_writes_nothing(outdated):
    files = outdated.files()
    shown = otto("dream", "--dry-run", cwd=outdated).stdout.splitlines()
    assert re.fullmatch(f'correction-\\w+  In now, 10 is now 25: "{POOL}"', shown[0])
    assert shown[1] == f"    state/now.md:6  {POOL}"
    diff = otto("dream", "--apply", "--dry-run", cwd=outdated).stdout
    assert "+- The booking pool has 25 connections." in diff and outdated.files() == files
