"""Turning a proposal into edits. None deletes, and none touches the core."""

from __future__ import annotations

import re
from collections.abc import Callable

from otto.catalog.node import Node
from otto.edits.document import Document, given_text
from otto.edits.draft import Draft
from otto.edits.keys import set_key
from otto.edits.moves import move
from otto.edits.naming import free_name
from otto.errors import OttoError
from otto.graph.graph import Graph
from otto.sleep.proposals import Proposal, Quote
from otto.text.display import listed, one_line
from otto.text.fields import Value, write_frontmatter
from otto.text.frontmatter import body_offset
from otto.text.lines import line_at
from otto.text.sections import slug
from otto.text.wording import describe, plain
from otto.text.words import STOP_WORDS

_NAME_WORDS = 5


def apply(draft: Draft, proposal: Proposal) -> Proposal:
    """Make a proposal's edits. Return it with a summary of what was done, for the dream log."""
    graph = draft.graph
    if not all(path in graph.by_path for path in proposal.paths):
        raise OttoError("its node has moved", "dream again")
    nodes = [graph.by_path[path] for path in proposal.paths]
    summary = _EDIT_BY_KIND[proposal.kind](draft, proposal, *nodes)
    core_paths = [node.path for node in graph.tier("core")]
    if any(change.path in core_paths for change in draft.changes):
        raise OttoError("it would change the core", "make this change yourself")
    return proposal._replace(summary=summary)


def _file_fact(draft: Draft, proposal: Proposal) -> str:
    """Create a note with the fact and the logs that it is from."""
    graph = draft.graph
    text = given_text(proposal.text, "text").strip()
    name = free_name(graph, _name_for(text), graph.layout.facts)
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
    words = [word for word in slug(plain(fact), 200).split("-") if word not in STOP_WORDS]
    return slug(" ".join(words[:_NAME_WORDS])) or "fact"


def _citation(graph: Graph, path: str) -> str:
    """A link to a log, or in another tool's layout its path."""
    if graph.layout.is_ours:
        return f"[[{graph.names.handle(graph.by_path[path])}]]"
    return path


def _correct(draft: Draft, proposal: Proposal, node: Node) -> str:
    """Replace the outdated sentence, in the node's body, its description or both."""
    noted, *_, logged = proposal.evidence
    document = draft.open(node.path)
    new = one_line(given_text(proposal.text, "text"))
    is_in_description = noted.text == node.description and body_offset(document.text) > 0
    if is_in_description:
        set_key(document, "description", new)
    in_body = _find_in_body(document.text, noted)
    if in_body:
        document.splice(in_body.start(), in_body.end(), new)
    elif not is_in_description:
        raise OttoError("its sentence is not there as it was quoted", "edit the node yourself")
    if node.tier == "state" and draft.graph.layout.is_ours:
        set_key(document, "updated", draft.today)
    draft.put(node.path, document.data)
    day = draft.graph.day_of(node.path)
    return f'As of {day}, {node.path} said "{noted.text}". After {logged.path}, it says "{new}".'


def _find_in_body(text: str, quote: Quote) -> re.Match[str] | None:
    """The copy of a quote that is nearest to the quote's line, however it is wrapped."""
    pattern = re.compile(r"[\s>]+".join(map(re.escape, quote.text.split())))
    copies = pattern.finditer(text, body_offset(text))
    return min(copies, key=lambda copy: abs(line_at(text, copy.start()) - quote.line), default=None)


def _merge(draft: Draft, proposal: Proposal, kept: Node, *others: Node) -> str:
    """Add the proposal's text to `kept`, and merge each of the other nodes into it."""
    if proposal.text:
        document = draft.open(kept.path)
        document.append(given_text(proposal.text, "text"), gap=2)
        draft.put(kept.path, document.data)
    for other in others:
        with draft.step() as step:  # each sees the keys and links that the last one changed
            _merge_one(step, step.graph.by_path[kept.path], step.graph.by_path[other.path])
    names = listed([other.name for other in others])
    return f"Merged into {kept.path}, and moved to the archive: {names}."


def _merge_one(draft: Draft, kept: Node, merged: Node) -> None:
    """Give `kept` the tripwire of `merged` and a link to it, and move `merged` to the archive."""
    document = draft.open(kept.path)
    document.append(f"Merged from [[{merged.name}]]: {merged.description}", gap=2)
    _merge_keys(document, kept, merged)
    draft.put(kept.path, document.data)

    archived = draft.open(merged.path)
    archived.append(f"Merged into [[{kept.name}]] on {draft.today}.", gap=2)
    draft.put(merged.path, archived.data)
    move(draft, merged, None, "archive")


def _merge_keys(document: Document, kept: Node, merged: Node) -> None:
    """Give the kept node's document the merged node's tripwire, `forward_links` and `listed`."""
    if merged.trigger and merged.trigger != kept.trigger:
        set_key(document, "trigger", "; ".join(filter(None, [kept.trigger, merged.trigger])))
    if merged.is_always:
        set_key(document, "always", "true")
    for key in ("forward_links", "listed"):
        if merged.is_true(key):
            set_key(document, key, "true")
    for key in ("match", "fires_on", "unless", "symptom"):
        if merged.tier == "gotcha" and merged.list_of(key):
            values: list[Value] = [*dict.fromkeys(kept.list_of(key) + merged.list_of(key))]
            set_key(document, key, values)


def _demote(draft: Draft, proposal: Proposal, node: Node) -> str:
    move(draft, node, None, "archive")
    return f"{node.path} was moved to the archive."


# Each takes the draft, the proposal and the nodes of its `paths`, and returns what it did.
_EDIT_BY_KIND: dict[str, Callable[..., str]] = {
    "fact": _file_fact,
    "correction": _correct,
    "merge": _merge,
    "demotion": _demote,
}
