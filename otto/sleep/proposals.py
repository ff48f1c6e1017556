"""What a dream proposes, and the log in the archive that shows why."""

from __future__ import annotations

from typing import NamedTuple

from otto.catalog.node import Node
from otto.edits.draft import Draft
from otto.edits.keys import set_key
from otto.edits.naming import free_name
from otto.graph.graph import Graph
from otto.sleep.logs import hash_of
from otto.sleep.statements import Statement
from otto.text.display import one_line, shorten
from otto.text.fields import Value, write_frontmatter

_MOST_QUOTES = 5


class Quote(NamedTuple):
    """A piece of evidence, where it stands, and its date if it has one."""

    path: str
    line: int
    text: str
    date: str | None = None


class Proposal(NamedTuple):
    """One change that a dream suggests. `kind` is correction, fact, merge, core or demotion.

    `paths` are the nodes that applying it would change, and `text` the words that it would write.
    `sources` are the paths of its `evidence`. Advice is not certain, so it is applied only in
    words that are given for it, if at all. `command` settles it, if you agree with it.
    """

    id: str
    kind: str
    summary: str
    sources: list[str]
    evidence: list[Quote]
    paths: list[str]
    text: str
    is_advice: bool
    command: str = ""


def id_of(kind: str, *subject: str) -> str:
    return f"{kind}-{hash_of(kind, *subject)[:8]}"


def propose(
    id: str,
    summary: str,
    evidence: list[Quote],
    paths: tuple[str, ...] = (),
    text: str = "",
    advice: str = "",
) -> Proposal:
    """`advice` is the command that settles a proposal which is not certain enough to apply."""
    if len(evidence) > _MOST_QUOTES:  # keep the first and the latest
        evidence = [evidence[0], *evidence[1 - _MOST_QUOTES :]]
    sources = list(dict.fromkeys(quote.path for quote in evidence))
    kind, summary = id.partition("-")[0], shorten(one_line(summary), 300)
    command = advice or f"otto dream --apply {id}"
    return Proposal(id, kind, summary, sources, evidence, list(paths), text, bool(advice), command)


def quote_of(statement: Statement) -> Quote:
    return Quote(statement.path, statement.line, statement.quote, str(statement.day))


def quote_of_node(node: Node) -> Quote:
    return Quote(node.path, 1, node.description or node.name, str(node.day) if node.day else None)


def logged_ids(graph: Graph, *keys: str) -> set[str]:
    """The ids that any clone's dream log lists as `proposed`, `applied` or `declined`."""
    return {id for node in graph.tier("archive") for key in keys for id in node.list_of(key)}


def record(draft: Draft, branch: str, key: str, proposals: list[Proposal]) -> None:
    """Add these to this branch's dream log of today, as `proposed`, `applied` or `declined`."""
    if not proposals:
        return
    folder, name = draft.graph.layout.dreams, f"dream-{draft.today}-{branch}"
    known = draft.graph.by_path.get(f"{folder}/{name}.md")
    path = known.path if known else f"{folder}/{free_name(draft.graph, name, folder)}.md"
    if not known:
        about = f"What the dream of {draft.today} proposed, and what became of it"
        fields: dict[str, Value] = {"name": path[len(folder) + 1 : -3], "description": about}
        draft.create(path, write_frontmatter(fields | {"copy": "true"}).encode())
    document = draft.open(path)
    set_key(document, key, [*(known.list_of(key) if known else ()), *(one.id for one in proposals)])
    for one in proposals:
        lines = [f"## {key.title()} {one.id}", "", _unlinked(one.summary), ""]
        lines += [_unlinked(f"- {quote.path}:{quote.line}: {quote.text}") for quote in one.evidence]
        document.append("\n".join(lines), gap=2)
    draft.put(path, document.data)


def _unlinked(text: str) -> str:
    """A quoted link must not keep its target alive, nor dangle when that has gone."""
    return one_line(text).replace("[[", "\\[\\[").replace("](", "\\]\\(").replace("<!--", "\\<!--")
