"""Turning a dream's accepted proposals into edits. None deletes a node or changes the core.

An exact proposal can be applied as it is. Any other is advice, which needs text from the user.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from otto.edits.document import Document, checked_text, set_key
from otto.edits.draft import Draft
from otto.edits.moves import move
from otto.edits.naming import unique_name
from otto.edits.writer import check_draft
from otto.errors import NotWritten, OttoError
from otto.graph.graph import Graph
from otto.graph.node import NodeInfo
from otto.sleep.dream import demotions
from otto.sleep.proposals import PendingDream, Proposal, Quote, logged_ids
from otto.text.display import listed, one_line, quoted
from otto.text.fields import RULE_KEYS, Value, write_frontmatter
from otto.text.frontmatter import body_offset
from otto.text.lines import line_at
from otto.text.names import did_you_mean
from otto.text.problems import ERROR
from otto.text.sections import slug
from otto.text.sentences import describe, strip_markup
from otto.text.words import STOP_WORDS
from otto.usage.librarian import Usage

_NAME_WORDS = 5  # in the name of a new fact's node
_DREAM_AGAIN = "run `otto dream` again"


class Answer(NamedTuple):
    """The ids to apply and to decline. `text` rewords the one proposal that is applied."""

    apply: Sequence[str]
    apply_all: bool  # every exact proposal
    decline: Sequence[str]
    text: str | None


class Outcome(NamedTuple):
    """What became of the proposals. One that was skipped is still waiting."""

    waiting: list[Proposal]
    applied: Sequence[Proposal] = ()
    declined: Sequence[Proposal] = ()
    skipped: Sequence[Proposal] = ()


def apply_answer(draft: Draft, pending: PendingDream, answer: Answer) -> Outcome:
    """Add the accepted proposals to the draft. One that cannot be applied is skipped."""
    settled = logged_ids(draft.graph, "applied", "declined")
    waiting = [proposal for proposal in pending.proposals if proposal.id not in settled]
    declined = _with_ids(waiting, answer.decline)
    accepted = _accepted(waiting, declined, answer)
    if answer.apply_all and not accepted:
        cure = "run the command shown with each piece of advice" if waiting else _DREAM_AGAIN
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
    # With no draft text, a suggested command ends in a placeholder such as `--text 'NEW WORDS'`.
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
    graph: Graph, pending: PendingDream, proposal: Proposal, is_reworded: bool
) -> None:
    """Raise OttoError for advice that the user has not reworded, or if the files have changed."""
    # The user's text needs somewhere to go: a new note for a fact, or a node to change.
    can_be_reworded = proposal.kind == "fact" or bool(proposal.paths)
    if proposal.is_advice and not (is_reworded and can_be_reworded):
        raise OttoError("it is only advice", f"if you agree: {proposal.command}")
    if changed := pending.changed(graph, proposal):
        raise OttoError(f"{listed(changed, 3)} changed after the dream", _DREAM_AGAIN)


def _apply(draft: Draft, proposal: Proposal) -> Proposal:
    """Add a proposal's edits to the draft, and return it with a summary of them for the dream log.

    Raises OttoError, leaving the draft as it was, if they would change the core or add an error.
    """
    with draft.nested() as inner:
        graph = inner.graph
        if not all(path in graph.by_path for path in proposal.paths):
            raise OttoError("its node has moved", "dream again")
        nodes = [graph.by_path[path] for path in proposal.paths]
        summary = _EDIT_BY_KIND[proposal.kind](inner, proposal, *nodes)
        core_paths = [node.path for node in graph.tier("core")]
        if any(change.path in core_paths for change in inner.changes):
            raise OttoError("it would change the core", "make this change yourself")
        for finding in check_draft(inner, inner.after()):
            if finding.level == ERROR:
                raise OttoError(finding.message, "give other words with --text, or edit by hand")
    return proposal._replace(summary=summary)


def _file_fact(draft: Draft, proposal: Proposal) -> str:
    """Create a note that states the fact and cites its logs. Returns a summary of that."""
    graph = draft.graph
    text = checked_text(proposal.text, "text").strip()
    name = unique_name(graph, _name_for(text), graph.layout.facts)
    description = describe(text, graph.config.desc_byte_cap) or name
    content = write_frontmatter({"name": name, "description": description}) + f"\n{text}\n"
    citations = [_citation(graph, path) for path in proposal.sources if path in graph.by_path]
    if citations:
        content += f"\nFrom {', '.join(citations)}.\n"
    path = f"{graph.layout.facts}/{name}.md"
    draft.create(path, content.encode())
    return f"Filed as {path}: {text}"


def _name_for(fact: str) -> str:
    """A node name from a fact's first words: `The API needs a key` gives `api-needs-key`."""
    all_words = slug(strip_markup(fact), max_bytes=200).split("-")
    words = [word for word in all_words if word not in STOP_WORDS]
    return slug(" ".join(words[:_NAME_WORDS])) or "fact"


def _citation(graph: Graph, path: str) -> str:
    """A link to a log, or in another tool's layout its path."""
    if graph.layout.is_editable:
        return f"[[{graph.names.handle(graph.by_path[path])}]]"
    return path


def _correct(draft: Draft, proposal: Proposal, node: NodeInfo) -> str:
    """Replace the outdated sentence, in the node's body, its description or both.

    The first quote of the evidence is that sentence. Returns a summary for the dream log.
    """
    old, *_, newest = proposal.evidence
    document = draft.open(node.path)
    new = one_line(checked_text(proposal.text, "text"))
    is_in_description = old.text == node.description and body_offset(document.text) > 0
    if is_in_description:
        set_key(document, "description", new)
    in_body = _find_in_body(document.text, old)
    if in_body:
        document.splice(in_body.start(), in_body.end(), new)
    elif not is_in_description:
        raise OttoError("its sentence is not there as it was quoted", "edit the node yourself")
    if node.tier == "state" and draft.graph.layout.is_editable:
        set_key(document, "updated", draft.today)
    draft.put(node.path, document.data)
    day = draft.graph.day_of(node.path)
    return f'As of {day}, {node.path} said "{old.text}". After {newest.path}, it says "{new}".'


def _find_in_body(text: str, quote: Quote) -> re.Match[str] | None:
    """The copy of a quote nearest to its line number, ignoring line wraps and `>` markers."""
    pattern = re.compile(r"[\s>]+".join(map(re.escape, quote.text.split())))
    copies = pattern.finditer(text, body_offset(text))
    return min(copies, key=lambda copy: abs(line_at(text, copy.start()) - quote.line), default=None)


def _merge(draft: Draft, proposal: Proposal, kept: NodeInfo, *others: NodeInfo) -> str:
    """Add the proposal's text to `kept`, and merge each of the other nodes into it."""
    if proposal.text:
        document = draft.open(kept.path)
        document.append(checked_text(proposal.text, "text"), gap=2)
        draft.put(kept.path, document.data)
    for other in others:
        with draft.nested() as inner:  # so each merge sees the last one's changes
            _merge_one(inner, inner.graph.by_path[kept.path], inner.graph.by_path[other.path])
    names = listed([other.name for other in others])
    return f"Merged into {kept.path}, and moved to the archive: {names}."


def _merge_one(draft: Draft, kept: NodeInfo, duplicate: NodeInfo) -> None:
    """Give `kept` the tripwire of `duplicate` and a link to it, and archive `duplicate`."""
    document = draft.open(kept.path)
    document.append(f"Merged from [[{duplicate.name}]]: {duplicate.description}", gap=2)
    _copy_keys(document, kept, duplicate)
    draft.put(kept.path, document.data)

    archived = draft.open(duplicate.path)
    archived.append(f"Merged into [[{kept.name}]] on {draft.today}.", gap=2)
    draft.put(duplicate.path, archived.data)
    move(draft, duplicate, name=None, tier="archive")


def _copy_keys(document: Document, kept: NodeInfo, duplicate: NodeInfo) -> None:
    """Add the keys of `duplicate` to `document`, the file of `kept`, so no tripwire is lost.

    Triggers are joined with `; `, lists are united, and a flag is set if `duplicate` has it.
    """
    if duplicate.trigger and duplicate.trigger != kept.trigger:
        set_key(document, "trigger", "; ".join(filter(None, [kept.trigger, duplicate.trigger])))
    if duplicate.is_always:
        set_key(document, "always", "true")
    for key in ("forward_links", "listed"):
        if duplicate.is_true(key):
            set_key(document, key, "true")
    for key in (*RULE_KEYS, "fires_on", "symptom"):
        if duplicate.tier == "gotcha" and duplicate.list_of(key):
            values: list[Value] = [*dict.fromkeys(kept.list_of(key) + duplicate.list_of(key))]
            set_key(document, key, values)


def _demote(draft: Draft, proposal: Proposal, node: NodeInfo) -> str:
    move(draft, node, name=None, tier="archive")
    return f"{node.path} was moved to the archive."


# Each takes the draft, the proposal and the nodes of its `paths`, and returns what it did.
_EDIT_BY_KIND: dict[str, Callable[..., str]] = {
    "fact": _file_fact,
    "correction": _correct,
    "merge": _merge,
    "demotion": _demote,
}
