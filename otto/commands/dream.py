"""`otto dream`: propose what to keep, merge and forget; then apply or decline it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple

from otto.commands.boot import require_core
from otto.commands.write import Load, Written, write
from otto.edits.draft import Draft
from otto.edits.guard import guard
from otto.errors import OttoError
from otto.graph.findings import ERROR
from otto.graph.graph import Graph
from otto.progress import Progress
from otto.sleep import applying
from otto.sleep import dream as dreaming
from otto.sleep.adviser import Adviser
from otto.sleep.corrections import is_overtaken
from otto.sleep.pending import Pending, load_pending, pending_of, save_pending
from otto.sleep.proposals import Proposal, logged_ids, record
from otto.sleep.standing import demotions
from otto.store.local import branch_id
from otto.text.display import listed, quoted
from otto.text.nearest import did_you_mean
from otto.usage.verdicts import Usage


class Dream(NamedTuple):
    """The proposals that await an answer, and the ids of those that this call dealt with."""

    proposals: list[Proposal]
    applied: list[str]
    declined: list[str]
    skipped: list[str]
    written: list[str]
    removed: list[str]
    dry_run: bool
    diff: str
    notices: list[str]


class _Outcome(NamedTuple):
    waiting: list[Proposal]
    applied: list[Proposal]
    declined: list[Proposal]
    skipped: list[Proposal]


def dream(load: Load, adviser: Adviser, progress: Progress | None, dry_run: bool) -> Dream:
    """It is planned outside the lock, and what it rests on is checked again when it is applied."""
    graph = load()
    pending, notices = _dream(graph, adviser, progress)
    done = Written([], [], [], dry_run, "", [])

    def plan(draft: Draft) -> None:
        known = logged_ids(draft.graph, "proposed")
        new = [one for one in pending.proposals if one.id not in known]
        record(draft, branch_id(graph.root, dry_run), "proposed", new)

    if {one.id for one in pending.proposals} - logged_ids(graph, "proposed"):
        done = write(graph.root, load, "dream", plan, dry_run, guarded=False)
    if not dry_run and (pending.proposals or load_pending(graph.root)):
        save_pending(graph.root, pending)
    return _result(_Outcome(pending.proposals, [], [], []), done, notices)


def _dream(graph: Graph, adviser: Adviser, progress: Progress | None) -> tuple[Pending, list[str]]:
    require_core(graph)
    earlier = {one.id for one in (load_pending(graph.root) or Pending([], {})).proposals}
    proposals, notices = dreaming.dream(graph, earlier, adviser, progress)
    return pending_of(graph, proposals), notices


def answer(
    root: str,
    load: Load,
    adviser: Adviser,
    progress: Progress | None,
    apply: Literal[True] | Sequence[str],
    decline: Sequence[str],
    text: str | None,
    dry_run: bool,
) -> Dream:
    """Apply and decline proposals of the last dream, in one write."""
    last = load_pending(root)
    named = {*decline, *(() if apply is True else apply)}
    if last and not named <= {one.id for one in last.proposals}:
        last = None  # the ids may be from a dry run, or from another clone
    pending, notices = (last, []) if last else _dream(load(), adviser, progress)
    outcome = _Outcome([], [], [], [])

    def plan(draft: Draft) -> None:
        nonlocal outcome
        outcome = _settle(draft, pending, apply, decline, text)
        for key, proposals in (("applied", outcome.applied), ("declined", outcome.declined)):
            with draft.step() as step:
                record(step, branch_id(root, dry_run), key, proposals)

    summary = "dream --apply" if apply else "dream --decline"
    done = write(root, load, summary, plan, dry_run, guarded=False)
    if not last and not dry_run:
        save_pending(root, pending)
    return _result(outcome, done, notices)


def _settle(
    draft: Draft,
    pending: Pending,
    apply: Literal[True] | Sequence[str],
    decline: Sequence[str],
    text: str | None,
) -> _Outcome:
    settled = logged_ids(draft.graph, "applied", "declined")
    waiting = [one for one in pending.proposals if one.id not in settled]
    declined = _chosen(waiting, decline)
    everything = [one for one in waiting if not one.is_advice and one not in declined]
    wanted = everything if apply is True else _chosen(waiting, apply)
    if apply is True and not wanted:
        cure = (
            "each piece of advice names its own command" if waiting else "`otto dream` looks again"
        )
        draft.notices.append(f"the last dream has nothing certain to apply; {cure}")
    if any(one in declined for one in wanted):
        raise OttoError("a proposal cannot be both applied and declined", "name it once")
    still_silent: set[str] = set()  # the ids of the demotions that a dream would propose now
    if any(proposal.kind == "demotion" for proposal in wanted):
        still_silent = {proposal.id for proposal in demotions(draft.graph, Usage(draft.graph))}
    applied, skipped = [], []
    for one in _worded(wanted, text):
        try:
            applied.append(_apply(draft, pending, one, still_silent, is_worded=text is not None))
        except OttoError as error:
            skipped.append(one)
            cause = str(error).removeprefix("nothing was written, as ")
            draft.notices.append(f"skipped {one.id}: {cause}")
    answered = {one.id for one in applied + declined}
    return _Outcome([one for one in waiting if one.id not in answered], applied, declined, skipped)


def _chosen(waiting: list[Proposal], ids: Sequence[str]) -> list[Proposal]:
    by_id = {one.id: one for one in waiting}
    for id in ids:
        if id not in by_id:
            cure = did_you_mean(id, by_id, "`otto dream` lists those that wait")
            raise OttoError(f"no waiting proposal has the id {quoted(id)}", cure)
    return [by_id[id] for id in dict.fromkeys(ids)]


def _worded(wanted: list[Proposal], text: str | None) -> list[Proposal]:
    if text is None:
        return wanted
    if len(wanted) != 1 or wanted[0].kind == "demotion" or not text.strip():
        cure = "give some text, and --apply with the id of one fact, correction or merge"
        raise OttoError("--text gives the words of one proposal", cure)
    return [wanted[0]._replace(text=text)]


def _apply(
    draft: Draft, pending: Pending, proposal: Proposal, still_silent: set[str], is_worded: bool
) -> Proposal:
    graph, again = draft.graph, "run `otto dream` again"
    can_be_worded = proposal.kind == "fact" or bool(proposal.paths)
    if proposal.is_advice and not (is_worded and can_be_worded):
        raise OttoError("it is only advice", f"if you agree: {proposal.command}")
    if changed := pending.changed(graph, proposal):
        raise OttoError(f"{listed(changed, 3)} changed after the dream", again)
    if proposal.kind == "correction" and not is_worded and is_overtaken(graph, proposal):
        raise OttoError("a later log says otherwise", again)
    if proposal.kind == "demotion" and proposal.id not in still_silent:
        raise OttoError("it has been used since the dream", again)
    with draft.step() as step:
        done = applying.apply(step, proposal)
        for finding in guard(step, step.after()):
            if finding.level == ERROR:
                raise OttoError(finding.message, "give other words with --text, or edit by hand")
    return done


def _result(outcome: _Outcome, done: Written, notices: list[str]) -> Dream:
    applied, declined, skipped = ([one.id for one in some] for some in outcome[1:])
    files = done.written, done.removed, done.dry_run, done.diff
    return Dream(outcome.waiting, applied, declined, skipped, *files, notices + done.notices)
