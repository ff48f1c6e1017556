"""`otto dream`: propose what to keep, merge and forget; then apply or decline it."""

import argparse
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from otto.commands.common.arguments import (
    DRY_RUN,
    EMBEDDING,
    MODEL,
    argument,
    list_schema,
    long_text,
    several,
)
from otto.commands.common.command import Command, Located, McpTool
from otto.commands.common.formatting import change_lines, path_prefix
from otto.commands.common.workspace import Workspace
from otto.graph.graph import Graph
from otto.graph.ignored import left_out_notices, quotable_in
from otto.layouts import NOTES
from otto.model.endpoint import chat_endpoint, embedding_endpoint
from otto.operations.preconditions import require_core
from otto.operations.settling import Answer, Outcome, settle
from otto.operations.writing import Written, nothing_written, writing
from otto.sleep.adviser import Adviser
from otto.sleep.dream import dream
from otto.sleep.pending import Pending, load_pending, pending_of, save_pending
from otto.sleep.proposals import Proposal, logged_ids, record
from otto.store.local import branch_id
from otto.text.display import counted, listed, printable, shorten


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


def run(workspace: Workspace, dry_run: bool) -> Dream:
    """Find proposals outside the lock, which a slow model would hold too long; then log them."""
    adviser = _adviser(workspace)
    graph = workspace.loader.any_folder()
    pending, notices = _propose(workspace, graph, adviser)
    result = nothing_written(dry_run, [])
    if _not_yet_logged(graph, pending):
        # Dreaming may have taken minutes, so a real write must look at the files again.
        loaded = graph if dry_run else None
        with writing(workspace.loader, dry_run, otherwise=NOTES, loaded=loaded) as writer:
            draft = writer.draft("dream")
            branch = branch_id(graph.root, dry_run)
            record(draft, branch, "proposed", _not_yet_logged(draft.graph, pending))
            result = writer.commit(draft, guarded=False)
    if not dry_run and (pending.proposals or load_pending(graph.root)):
        save_pending(graph.root, pending)
    return _report(Outcome(pending.proposals), result, notices)


def run_answer(
    workspace: Workspace,
    *,
    apply: Sequence[str],
    apply_all: bool,
    decline: Sequence[str],
    text: str | None,
    dry_run: bool,
) -> Dream:
    """Apply and decline proposals of the last dream, in one write."""
    adviser = _adviser(workspace)
    root, _ = workspace.loader.place(NOTES)
    saved = _saved_dream(root, ids={*apply, *decline})
    if saved:
        pending = saved
        notices: list[str] = []
    else:
        pending, notices = _propose(workspace, workspace.loader.any_folder(), adviser)
    with writing(workspace.loader, dry_run, otherwise=NOTES) as writer:
        draft = writer.draft("dream --apply" if apply or apply_all else "dream --decline")
        outcome = settle(draft, pending, Answer(apply, apply_all, decline, text))
        for verb, proposals in (("applied", outcome.applied), ("declined", outcome.declined)):
            with draft.step() as step:
                record(step, branch_id(root, dry_run), verb, list(proposals))
        result = writer.commit(draft, guarded=False)
    if not saved and not dry_run:
        save_pending(root, pending)
    return _report(outcome, result, notices)


def _adviser(workspace: Workspace) -> Adviser:
    models = workspace.models
    return Adviser(workspace.root, chat_endpoint(models), embedding_endpoint(models))


def _saved_dream(root: str, ids: set[str]) -> Pending | None:
    """The last dream, if it has all these ids. It lacks those of a dry run or another clone."""
    saved = load_pending(root)
    if saved and ids <= {proposal.id for proposal in saved.proposals}:
        return saved
    return None


def _propose(workspace: Workspace, graph: Graph, adviser: Adviser) -> tuple[Pending, list[str]]:
    """A new dream's proposals, and its notices."""
    require_core(graph)
    layout = graph.layout
    quotable = quotable_in(graph, f"{layout.dreams}/dream.md", f"{layout.facts}/fact.md")
    proposals, notices = dream(quotable, adviser, workspace.progress)
    return pending_of(graph, proposals), notices + left_out_notices(graph, quotable)


def _not_yet_logged(graph: Graph, pending: Pending) -> list[Proposal]:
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


def _format_text(result: Dream, memory: Located) -> Iterator[str]:
    prefix = path_prefix(memory.dir)
    is_answer = result.applied or result.declined or result.skipped
    if not is_answer:
        for proposal in result.proposals:
            yield from _proposal_lines(proposal, prefix)
    if result.written and (is_answer or not result.dry_run):
        yield from change_lines(result, prefix)
    for verb, ids in (("applied", result.applied), ("declined", result.declined)):
        if ids:
            yield f"{'would have ' if result.dry_run else ''}{verb} {listed(ids, 20)}\n"
    if result.proposals:
        how = "`otto dream --apply [ID...]` or `--decline ID...`"
        yield f"{counted(len(result.proposals), 'proposal')} waiting; answer with {how}\n"
    elif not is_answer:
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
        yield printable(f"    {place}  {shorten(quote.text, 300)}") + "\n"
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
    summary="list what may be a duplicate, a change or an unsaved fact, for you to settle",
    details="""\
It shows notes that are alike, later passages that differ from a note, what the logs keep
saying, and unused notes, each with its dates and the commands that settle it. No note
changes until you apply a proposal. It needs no model.""",
    group="sleep",
    order=20,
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
    mcp=McpTool(
        "With no arguments, get a worklist for your memory: similar notes, later passages that "
        "differ from a note, what the logs keep saying, and unused nodes. Read each item's "
        "passages, and decide whether it is a duplicate, a change or nothing. Then decline it by "
        "id, apply it alone with your own text, or make the edit that it gives.",
        effect="changes",
        order=150,
    ),
)
