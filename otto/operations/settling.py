"""Answering a dream: which of its proposals to apply, and whether each still holds."""

from collections.abc import Sequence
from typing import NamedTuple

from otto.edits.draft import Draft
from otto.edits.guard import guard
from otto.errors import NotWritten, OttoError
from otto.graph.findings import ERROR
from otto.graph.graph import Graph
from otto.sleep import applying
from otto.sleep.pending import Pending
from otto.sleep.proposals import Proposal, logged_ids
from otto.sleep.standing import demotions
from otto.text.display import listed, quoted
from otto.text.nearest import did_you_mean
from otto.usage.verdicts import Usage

_DREAM_AGAIN = "run `otto dream` again"


class Answer(NamedTuple):
    """The ids to apply and to decline. `text` rewords the one proposal that is applied."""

    apply: Sequence[str]
    apply_all: bool  # all that are exact, and so are not advice
    decline: Sequence[str]
    text: str | None


class Outcome(NamedTuple):
    """What became of the proposals. One that was skipped is still waiting."""

    waiting: list[Proposal]
    applied: Sequence[Proposal] = ()
    declined: Sequence[Proposal] = ()
    skipped: Sequence[Proposal] = ()


def settle(draft: Draft, pending: Pending, answer: Answer) -> Outcome:
    """Add the accepted proposals to the draft. One that cannot be applied is skipped."""
    settled = logged_ids(draft.graph, "applied", "declined")
    waiting = [proposal for proposal in pending.proposals if proposal.id not in settled]
    declined = _with_ids(waiting, answer.decline)
    accepted = _accepted(waiting, declined, answer)
    if answer.apply_all and not accepted:
        cure = (
            "run the command shown with each piece of advice"
            if waiting
            else "run `otto dream` again"
        )
        draft.notices.append(f"the last dream has nothing exact to apply; {cure}")
    valid_demotions = set()
    if any(proposal.kind == "demotion" for proposal in accepted):
        valid_demotions = {proposal.id for proposal in demotions(draft.graph, Usage(draft.graph))}
    applied = []
    skipped = []
    for proposal in accepted:
        try:
            _require_applicable(draft.graph, pending, proposal, is_reworded=answer.text is not None)
            if proposal.kind == "demotion" and proposal.id not in valid_demotions:
                raise OttoError("it has been used since the dream", _DREAM_AGAIN)
            applied.append(_apply(draft, proposal))
        except OttoError as error:
            skipped.append(proposal)
            cause = error.cause if isinstance(error, NotWritten) else error.message
            draft.notices.append(f"skipped {proposal.id}: {cause}; {error.cure}")
    answered = {proposal.id for proposal in applied + declined}
    still_waiting = [proposal for proposal in waiting if proposal.id not in answered]
    return Outcome(still_waiting, applied=applied, declined=declined, skipped=skipped)


def _accepted(waiting: list[Proposal], declined: list[Proposal], answer: Answer) -> list[Proposal]:
    """The proposals that the answer applies, in the user's words if it gives some."""
    if answer.apply_all:
        exact = [proposal for proposal in waiting if not proposal.is_advice]
        accepted = [proposal for proposal in exact if proposal not in declined]
    else:
        accepted = _with_ids(waiting, answer.apply)
    if any(proposal in declined for proposal in accepted):
        raise OttoError("a proposal cannot be both applied and declined", "name it once")
    if answer.text is None:
        return accepted
    if len(accepted) != 1 or accepted[0].kind == "demotion" or not answer.text.strip():
        cure = "give some text, and --apply with the id of one fact, correction or merge"
        raise OttoError("--text applies to exactly one proposal", cure)
    is_placeholder = not accepted[0].text and accepted[0].command.endswith(f" '{answer.text}'")
    if is_placeholder:
        raise OttoError(f"{quoted(answer.text)} only stands for your words", "write them instead")
    return [accepted[0]._replace(text=answer.text)]


def _with_ids(waiting: list[Proposal], ids: Sequence[str]) -> list[Proposal]:
    """The waiting proposals that have these ids, each once. An unknown id is an error."""
    by_id = {proposal.id: proposal for proposal in waiting}
    for id in ids:
        if id not in by_id:
            cure = did_you_mean(id, by_id, "`otto dream` lists the waiting ones")
            raise OttoError(f"no waiting proposal has the id {quoted(id)}", cure)
    return [by_id[id] for id in dict.fromkeys(ids)]


def _require_applicable(
    graph: Graph, pending: Pending, proposal: Proposal, is_reworded: bool
) -> None:
    """Refuse advice that the user has not put in their own words, and what is out of date."""
    can_be_reworded = proposal.kind == "fact" or bool(proposal.paths)
    if proposal.is_advice and not (is_reworded and can_be_reworded):
        raise OttoError("it is only advice", f"if you agree: {proposal.command}")
    if changed := pending.changed(graph, proposal):
        raise OttoError(f"{listed(changed, 3)} changed after the dream", _DREAM_AGAIN)


def _apply(draft: Draft, proposal: Proposal) -> Proposal:
    """Add one proposal's changes to the draft, unless they would add an error."""
    with draft.step() as step:
        applied = applying.apply(step, proposal)
        for finding in guard(step, step.after()):
            if finding.level == ERROR:
                raise OttoError(finding.message, "give other words with --text, or edit by hand")
    return applied
