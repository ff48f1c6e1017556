"""What a dream proposes, its log in the archive, and the proposals that await an answer."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from otto.edits.document import set_key
from otto.edits.draft import Draft
from otto.edits.naming import unique_name
from otto.graph import disk
from otto.graph.files import read_text_or_empty
from otto.graph.graph import Graph
from otto.graph.local import LOCAL, local_file
from otto.graph.node import NodeInfo
from otto.sleep.statements import UNDATED, Statement
from otto.text.display import one_line, shorten
from otto.text.fields import Value, write_frontmatter
from otto.text.terms import content_terms

# The verdicts that a reader may give.
DUPLICATE, CHANGE, AGREED, NOTHING = "duplicate", "change", "agreed", "nothing"
_MAX_QUOTES = 5
_MAX_SUMMARY_CHARS = 400
_PENDING_FILE = "dream.json"  # holds the proposals of this clone's last dream


class Quote(NamedTuple):
    """A piece of evidence: a passage, its location, and its date if it has one."""

    path: str
    line: int
    text: str
    date: str | None = None


class Proposal(NamedTuple):
    """One item of a dream. `kind` is correction, fact, merge, core or demotion.

    `paths` are the nodes that applying it would change, and `text` is what it would write.
    `sources` are the paths of its `evidence`. If it `is_advice`, it needs a reader's verdict, and
    can be applied only with text that the reader gives. `commands` has the command to run for each
    verdict, and `command` is the first of them. `verdict` is the model's, if one was asked.
    """

    id: str
    kind: str
    summary: str
    sources: list[str]
    evidence: list[Quote]
    paths: list[str]
    text: str
    is_advice: bool
    command: str
    commands: dict[str, str]
    verdict: str | None


def hash_of(*texts: str) -> str:
    """16 hex digits for these texts. Users' files hold such hashes, so this must never change."""
    return hashlib.sha256("\0".join(texts).encode(errors="replace")).hexdigest()[:16]


def proposal_id(kind: str, *subject: str) -> str:
    """An id such as `fact-1a2b3c4d`. Dream logs keep ids, so the same subject must keep its id."""
    return f"{kind}-{hash_of(kind, *subject)[:8]}"


def pair_id(first: NodeInfo, second: NodeInfo) -> str:
    return proposal_id("merge", *sorted([first.name, second.name]))


def propose(
    id: str,
    summary: str,
    evidence: list[Quote],
    commands: dict[str, str],
    *,
    paths: Sequence[str] = (),
    text: str = "",
) -> Proposal:
    """Make a proposal that needs a reader's verdict, such as `DUPLICATE` or `CHANGE`.

    `commands` has the command to run for each verdict; that for declining is added here. `paths`
    are the nodes that applying it would change, and `text` is what it would write.
    """
    if len(evidence) > _MAX_QUOTES:
        latest = evidence[-(_MAX_QUOTES - 1) :]
        evidence = [evidence[0], *latest]
    return Proposal(
        id=id,
        kind=id.partition("-")[0],
        summary=shorten(one_line(summary), _MAX_SUMMARY_CHARS),
        sources=list(dict.fromkeys(quote.path for quote in evidence)),
        evidence=evidence,
        paths=list(paths),
        text=text,
        is_advice=True,
        command=next(iter(commands.values())),
        commands={**commands, NOTHING: f"otto dream --decline {id}"},
        verdict=None,
    )


def propose_exact(id: str, summary: str, evidence: list[Quote], paths: list[str]) -> Proposal:
    """Make a proposal that needs no verdict, so that a bare `--apply` carries it out."""
    commands = {AGREED: f"otto dream --apply {id}"}
    return propose(id, summary, evidence, commands, paths=paths)._replace(is_advice=False)


def quote_of(graph: Graph, statement: Statement) -> Quote:
    """A statement with its date, which in an undated node is that of the node's last change."""
    day = graph.day_of(statement.path) if statement.day == UNDATED else statement.day
    return Quote(statement.path, statement.line, statement.quote, str(day))


def quote_of_node(graph: Graph, node: NodeInfo) -> Quote:
    return Quote(node.path, 1, node.description or node.name, str(graph.day_of(node.path)))


def logged_ids(graph: Graph, *keys: str) -> set[str]:
    """The ids that the dream logs list under these keys: `proposed`, `applied` or `declined`."""
    return {id for node in graph.tier("archive") for key in keys for id in node.list_of(key)}


def log_proposals(draft: Draft, branch: str, key: str, proposals: list[Proposal]) -> None:
    """Add proposals to this branch's dream log of today, as `proposed`, `applied` or `declined`."""
    if not proposals:
        return
    name = f"dream-{draft.today}-{branch}"
    dream_log = draft.graph.by_path.get(f"{draft.graph.layout.dreams}/{name}.md")
    if dream_log:
        path = dream_log.path
        earlier_ids = dream_log.list_of(key)
    else:
        path = _create_dream_log(draft, name)
        earlier_ids = []
    document = draft.open(path)
    ids = [id for proposal in proposals for id in _ids_to_log(draft.graph, key, proposal)]
    set_key(document, key, [*earlier_ids, *dict.fromkeys(ids)])
    for proposal in proposals:
        document.append(_log_section(key, proposal), gap=2)
    draft.put(path, document.data)


def _ids_to_log(graph: Graph, key: str, proposal: Proposal) -> list[str]:
    """A proposal's id. To decline a group of notes is to decline each pair in it, too."""
    if key != "declined" or proposal.kind != "merge":
        return [proposal.id]
    nodes = [graph.by_path[path] for path in proposal.sources if path in graph.by_path]
    return [proposal.id, *(pair_id(*pair) for pair in combinations(nodes, 2))]


def _create_dream_log(draft: Draft, wanted_name: str) -> str:
    folder = draft.graph.layout.dreams
    name = unique_name(draft.graph, wanted_name, folder)
    fields: dict[str, Value] = {
        "name": name,
        "description": f"What the dream of {draft.today} proposed, and what became of it",
        "copy": "true",
    }
    path = f"{folder}/{name}.md"
    draft.create(path, write_frontmatter(fields).encode())
    return path


def _log_section(key: str, proposal: Proposal) -> str:
    lines = [f"## {key.title()} {proposal.id}", "", _escape_links(proposal.summary), ""]
    for quote in proposal.evidence:
        lines.append(_escape_links(f"- {quote.path}:{quote.line}: {quote.text}"))
    return "\n".join(lines)


def _escape_links(text: str) -> str:
    """The text on one line, with its links and comments escaped.

    A quoted link must not keep its target alive, nor dangle when the target has gone.
    """
    return one_line(text).replace("[[", "\\[\\[").replace("](", "\\]\\(").replace("<!--", "\\<!--")


class PendingDream(NamedTuple):
    """A dream's proposals, and by path the hash of each file that they change or quote."""

    proposals: list[Proposal]
    hashes: dict[str, str]

    def changed(self, graph: Graph, proposal: Proposal) -> list[str]:
        """The paths of a proposal's files that have changed since the dream.

        A file that is only quoted, such as today's log, may change if it keeps the quote's words.
        """

        def is_edited(path: str) -> bool:
            return _file_hash(graph, path) != self.hashes.get(path)

        paths = list(filter(is_edited, proposal.paths))
        for quote in proposal.evidence:
            is_only_quoted = quote.path not in proposal.paths
            if is_only_quoted and is_edited(quote.path) and not _still_has_words(graph, quote):
                paths.append(quote.path)
        return paths


def pending_of(graph: Graph, proposals: list[Proposal]) -> PendingDream:
    """These proposals, with the hashes that their files have now."""
    paths = {path for proposal in proposals for path in proposal.paths + proposal.sources}
    return PendingDream(proposals, {path: _file_hash(graph, path) for path in sorted(paths)})


def load_pending(root: str) -> PendingDream | None:
    """This clone's last dream. None if it has none in this format, and empty if it is damaged."""
    text = read_text_or_empty(root, f"{LOCAL}/{_PENDING_FILE}")
    if text is None:
        return None
    try:
        rows, hashes = json.loads(text)
        if any(len(row) != len(Proposal._fields) for row in rows):
            return None  # from an older Otto, whose guesses must not be applied
        proposals = []
        for row in rows:
            proposal = Proposal(*row)
            evidence = [Quote(*fields) for fields in proposal.evidence]  # JSON gave lists
            proposals.append(proposal._replace(evidence=evidence))
        return PendingDream(proposals, dict(hashes))
    except (ValueError, TypeError, RecursionError):
        return PendingDream([], {})


def save_pending(root: str, pending: PendingDream) -> None:
    with disk.writing(f"{LOCAL}/{_PENDING_FILE}"):
        disk.replace(local_file(root, _PENDING_FILE), json.dumps(pending).encode())


def _file_hash(graph: Graph, path: str) -> str:
    node = graph.by_path.get(path)
    return hash_of(graph.raw_text(node)) if node else ""


def _still_has_words(graph: Graph, quote: Quote) -> bool:
    """Whether the file that was quoted still has all of the quote's content terms."""
    text = graph.text(quote.path) if quote.path in graph.by_path else ""
    return set(content_terms(text)).issuperset(content_terms(quote.text))
