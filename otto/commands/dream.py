"""`otto dream`: propose what to keep, merge and forget; then apply or decline it."""

import argparse
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from otto.commands.common.command import (
    DRY_RUN,
    EMBEDDING,
    MODEL,
    Command,
    McpTool,
    argument,
    as_list,
    list_schema,
    long_text,
    several,
)
from otto.commands.common.formatting import change_lines, path_prefix
from otto.commands.common.memory import Memory
from otto.edits.writer import Written, nothing_written, writing
from otto.graph.graph import Graph, left_out_notices, require_core, without_ignored
from otto.graph.layouts import NOTES
from otto.graph.local import branch_id
from otto.recall.endpoint import chat_endpoint, embedding_endpoint
from otto.sleep.adviser import Adviser
from otto.sleep.applying import Answer, Outcome, apply_answer
from otto.sleep.dream import dream
from otto.sleep.proposals import (
    PendingDream,
    Proposal,
    load_pending,
    log_proposals,
    logged_ids,
    pending_of,
    save_pending,
)
from otto.text.display import counted, listed, printable, shorten

_MAX_QUOTE_CHARS = 300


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

    def __bool__(self) -> bool:
        return bool(self.proposals or self.applied or self.declined)


def run(
    memory: Memory,
    *,
    apply: bool | str | Sequence[str] | None = None,
    decline: str | Sequence[str] | None = None,
    text: str | None = None,
    dry_run: bool = False,
) -> Dream:
    """List possible corrections, facts, merges and demotions, and change no node.

    `apply` takes ids from the last dream, or True for all true duplicates and demotions. `text`
    replaces the wording of the one proposal that is applied.
    """
    if apply in (None, False) and decline is None and text is None:
        return _new_dream(memory, dry_run)
    ids = [] if apply is True else as_list(apply or ())
    answer = Answer(apply=ids, apply_all=apply is True, decline=as_list(decline or ()), text=text)
    return _answer_dream(memory, answer, dry_run)


def _new_dream(memory: Memory, dry_run: bool) -> Dream:
    """Find proposals outside the lock, which a slow model would hold too long; then log them."""
    adviser = _adviser(memory)
    graph = memory.loader.any_folder()
    pending, notices = _propose(memory, graph, adviser)
    result = nothing_written(dry_run, [])
    if _not_yet_logged(graph, pending):
        # Dreaming may have taken minutes, so a real write must look at the files again.
        loaded = graph if dry_run else None
        with writing(memory.loader, dry_run, otherwise=NOTES, loaded=loaded) as writer:
            draft = writer.draft("dream")
            branch = branch_id(graph.root, dry_run)
            log_proposals(draft, branch, "proposed", _not_yet_logged(draft.graph, pending))
            result = writer.commit(draft, check_laws=False)
    # An empty dream is saved only to replace an earlier one, which `--apply` would else use.
    if not dry_run and (pending.proposals or load_pending(graph.root)):
        save_pending(graph.root, pending)
    return _report(Outcome(pending.proposals), result, notices)


def _answer_dream(memory: Memory, answer: Answer, dry_run: bool) -> Dream:
    """Apply and decline proposals in one write. Dream anew if the saved dream lacks any of them."""
    adviser = _adviser(memory)
    root, _ = memory.loader.place(NOTES)
    saved = _saved_dream(root, ids={*answer.apply, *answer.decline})
    if saved:
        pending = saved
        notices: list[str] = []
    else:
        pending, notices = _propose(memory, memory.loader.any_folder(), adviser)
    with writing(memory.loader, dry_run, otherwise=NOTES) as writer:
        is_applying = answer.apply or answer.apply_all
        draft = writer.draft("dream --apply" if is_applying else "dream --decline")
        outcome = apply_answer(draft, pending, answer)
        for verb, proposals in (("applied", outcome.applied), ("declined", outcome.declined)):
            with draft.nested() as inner:  # its graph has any dream log that was just created
                log_proposals(inner, branch_id(root, dry_run), verb, list(proposals))
        # `apply_answer` has checked each proposal against the laws.
        result = writer.commit(draft, check_laws=False)
    if not saved and not dry_run:
        save_pending(root, pending)
    return _report(outcome, result, notices)


def _adviser(memory: Memory) -> Adviser:
    models = memory.models
    return Adviser(memory.dir, chat_endpoint(models), embedding_endpoint(models))


def _saved_dream(root: str, ids: set[str]) -> PendingDream | None:
    """The saved dream if it has all these proposal ids, else None. A dry run's are never saved."""
    saved = load_pending(root)
    if saved and ids <= {proposal.id for proposal in saved.proposals}:
        return saved
    return None


def _propose(memory: Memory, graph: Graph, adviser: Adviser) -> tuple[PendingDream, list[str]]:
    """A new dream and its notices. It leaves out git-ignored nodes if git would commit a quote."""
    require_core(graph)
    layout = graph.layout
    sample_outputs = (f"{layout.dreams}/dream.md", f"{layout.facts}/fact.md")
    quotable = without_ignored(graph, *sample_outputs)
    proposals, notices = dream(quotable, adviser, memory.progress)
    return pending_of(graph, proposals), notices + left_out_notices(graph, quotable)


def _not_yet_logged(graph: Graph, pending: PendingDream) -> list[Proposal]:
    logged = logged_ids(graph, "proposed")
    return [proposal for proposal in pending.proposals if proposal.id not in logged]


def _report(outcome: Outcome, result: Written, notices: list[str]) -> Dream:
    return Dream(
        proposals=outcome.waiting,
        applied=[proposal.id for proposal in outcome.applied],
        declined=[proposal.id for proposal in outcome.declined],
        skipped=[proposal.id for proposal in outcome.skipped],
        written=result.written,
        removed=result.removed,
        dry_run=result.dry_run,
        diff=result.diff,
        notices=notices + result.notices,
    )


def _format_text(result: Dream, memory: Memory) -> Iterator[str]:
    prefix = path_prefix(memory.dir)
    answered = result.applied or result.declined or result.skipped  # empty for a new dream
    if not answered:
        for proposal in result.proposals:
            yield from _proposal_lines(proposal, prefix)
    if result.written and (answered or not result.dry_run):
        yield from change_lines(result, prefix)
    for verb, ids in (("applied", result.applied), ("declined", result.declined)):
        if ids:
            yield f"{'would have ' if result.dry_run else ''}{verb} {listed(ids, 20)}\n"
    if result.proposals:
        how = "`otto dream --apply [ID...]` or `--decline ID...`"
        yield f"{counted(len(result.proposals), 'proposal')} waiting; answer with {how}\n"
    elif not answered:
        yield "no proposal is waiting\n"


def _proposal_lines(proposal: Proposal, prefix: str) -> Iterator[str]:
    label = " (advice)" if proposal.is_advice else ""
    if proposal.verdict:
        label += f" (the model says: {proposal.verdict})"
    yield f"{proposal.id}{label}  {printable(proposal.summary)}\n"
    for quote in proposal.evidence:
        place = f"{prefix}{quote.path}:{quote.line}"
        if quote.date:
            place += f" ({quote.date})"
        yield printable(f"    {place}  {shorten(quote.text, _MAX_QUOTE_CHARS)}") + "\n"
    for verdict, command in proposal.commands.items():
        yield f"    → {verdict}: {printable(command)}\n"
    yield "\n"


class _IdsOrAll(argparse.Action):
    """Collects the ids after a flag. The flag with no id gives True, which means all."""

    def __call__(self, parser: Any, options: Any, ids: Any, flag: Any = None) -> None:
        earlier = getattr(options, self.dest) or []
        if earlier is True or not ids:
            setattr(options, self.dest, True)
        else:
            setattr(options, self.dest, earlier + ids)


_APPLY = argument(
    "--apply",
    "apply these proposals; with no ID, only true duplicates and demotions",
    nargs="*",
    action=_IdsOrAll,
    metavar="ID",
)

COMMAND = Command(
    name="dream",
    run=run,
    summary="list what may be a duplicate, a change or an unsaved fact, for you to settle",
    details="""\
It shows notes that are alike, later passages that differ from a note, what the logs keep
saying, and unused notes, each with its dates and the commands that settle it. No note
changes until you apply a proposal. It needs no model.""",
    examples=(
        "otto dream",
        "otto dream --apply correction-3fa9c1d2 --text 'The pool has 25 connections.'",
        "otto dream --decline merge-77b0e415",
    ),
    arguments=(
        _APPLY._replace(schema=list_schema("apply these proposals")),
        several("--decline", "never propose these again", "ID"),
        long_text("--text", "your own words for the one proposal that is applied"),
        DRY_RUN,
        MODEL,
        *EMBEDDING,
    ),
    formats={"text": _format_text},
    mcp=McpTool("changes"),
)
