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
from otto.edits.relink import relink
from otto.errors import OttoError
from otto.sleep.proposals import Proposal
from otto.text.display import one_line
from otto.text.fields import Value, write_frontmatter
from otto.text.frontmatter import body_of, body_offset
from otto.text.lines import line_at
from otto.text.sections import slug
from otto.text.wording import describe, plain
from otto.text.words import STOP_WORDS

_NAME_WORDS = 5


def apply(draft: Draft, proposal: Proposal) -> Proposal:
    """Make its edits, and return it as the dream log should keep it."""
    nodes = [draft.graph.by_path.get(path) for path in proposal.paths]
    present = [node for node in nodes if node]
    if len(present) < len(nodes):
        raise OttoError("its node has moved", "dream again")
    summary = _KINDS[proposal.kind](draft, proposal, *present)
    cores = [node.path for node in draft.graph.tier("core")]
    if any(change.path in cores for change in draft.changes):
        raise OttoError("it would change the core", "make this change yourself")
    return proposal._replace(summary=summary)


def _file_fact(draft: Draft, proposal: Proposal) -> str:
    graph, text = draft.graph, given_text(proposal.text, "text").strip()
    words = [word for word in slug(plain(text), 200).split("-") if word not in STOP_WORDS]
    name = free_name(graph, slug(" ".join(words[:_NAME_WORDS])) or "fact", graph.layout.facts)
    description = describe(text, graph.config.desc_byte_cap) or name
    logs = [graph.by_path[path] for path in proposal.sources if path in graph.by_path]
    cited = [f"[[{graph.names.handle(log)}]]" if graph.layout.is_ours else log.path for log in logs]
    fields = write_frontmatter({"name": name, "description": description})
    body = f"\n{text}\n" + (f"\nFrom {', '.join(cited)}.\n" if cited else "")
    draft.create(path := f"{graph.layout.facts}/{name}.md", (fields + body).encode())
    return f"Filed as {path}: {text}"


def _correct(draft: Draft, proposal: Proposal, node: Node) -> str:
    document, (noted, logged) = draft.open(node.path), proposal.evidence
    new = one_line(given_text(proposal.text, "text"))
    is_description = noted.text == node.description and body_offset(document.text)
    if is_description:
        set_key(document, "description", new)
    if not _reword(document, noted.line, noted.text, new) and not is_description:
        raise OttoError("its sentence is not there as it was quoted", "edit the node yourself")
    if node.tier == "state" and draft.graph.layout.is_ours:
        set_key(document, "updated", draft.today)
    draft.put(node.path, document.data)
    day = draft.graph.day_of(node.path)
    return f'As of {day}, {node.path} said "{noted.text}". After {logged.path}, it says "{new}".'


def _reword(document: Document, line: int, old: str, new: str) -> bool:
    """Replace the copy of a sentence that is nearest to its line, however it is wrapped."""
    pattern = re.compile(r"[\s>]+".join(map(re.escape, old.split())))
    places = list(pattern.finditer(document.text, body_offset(document.text)))
    places.sort(key=lambda one: abs(line_at(document.text, one.start()) - line))
    if places:
        document.splice(*places[0].span(), new)
    return bool(places)


def _merge(draft: Draft, proposal: Proposal, kept: Node, gone: Node) -> str:
    """The second node's text and tripwire join the first's, and the node goes to the archive."""
    added = draft.open(gone.path)
    relink(draft.graph, added, gone, gone, gone._replace(path=kept.path, name=kept.name))
    document = draft.open(kept.path)
    body = given_text(proposal.text, "text") or _missing_from(document.text, body_of(added.text))
    if body:
        document.append(body, gap=2)
    document.append(f"Merged from [[{gone.name}]]: {gone.description}", gap=2)
    if gone.trigger and gone.trigger != kept.trigger:
        set_key(document, "trigger", f"{kept.trigger}; {gone.trigger}")
    if gone.text_of("forward_links") == "true":
        set_key(document, "forward_links", "true")
    for key in ("match", "fires_on"):
        if gone.tier == "gotcha" and gone.list_of(key):
            both: list[Value] = [*dict.fromkeys(kept.list_of(key) + gone.list_of(key))]
            set_key(document, key, both)
    draft.put(kept.path, document.data)
    pointer = draft.open(gone.path)
    pointer.append(f"Merged into [[{kept.name}]] on {draft.today}.", gap=2)
    draft.put(gone.path, pointer.data)
    move(draft, gone, None, "archive")
    return f"{gone.name} was merged into {kept.path}, and moved to the archive."


def _missing_from(kept: str, body: str) -> str:
    """All of the body, unless the kept text has each of its lines already."""
    words = " ".join(kept.split())
    has_all = all(" ".join(line.split()) in words for line in body.split("\n"))
    return "" if has_all else body.strip("\n")


def _demote(draft: Draft, proposal: Proposal, node: Node) -> str:
    move(draft, node, None, "archive")
    return f"{node.path} was moved to the archive."


_KINDS: dict[str, Callable[..., str]] = {
    "fact": _file_fact,
    "correction": _correct,
    "merge": _merge,
    "demotion": _demote,
}
