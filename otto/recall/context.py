"""Packing passages into a block of reference data that never exceeds its token budget.

Sizes are in the unit of `weight_of`, which is a quarter of a token.
"""

from collections.abc import Iterator
from typing import NamedTuple

from otto.checks.code.stale import stale_warning
from otto.checks.code_check import CodeCheck
from otto.errors import OttoError
from otto.graph.graph_set import GraphSet
from otto.recall.frames import (
    OWN_OPENING,
    UNTRUSTED_CLOSING,
    UNTRUSTED_OPENING,
    Context,
    Source,
    escape_untrusted,
    framed,
    is_own,
    labelled,
)
from otto.recall.lookup import Query
from otto.recall.passages import Found, Lines, passage_date
from otto.recall.search import CANDIDATES, SearchOptions, search
from otto.recall.warnings import unsearched_notices, warnings_for
from otto.text.display import listed
from otto.text.excerpts import lines_above
from otto.text.frontmatter import body_of
from otto.text.lines import line_at, tokens_of, weight_of

_NO_MATCH = "\nNothing matches.\n"
_LEFT_OUT = "\nLeft out for lack of room: {}\n"
_MAX_HIT_CHARS = 1500
_MAX_LINKED_CHARS = 400  # for a node that a hit links to
_MAX_WARNINGS = 5  # for one passage
_HITS_FOLLOWED = 3
_LINKS_FOLLOWED = 5  # from each hit
# A hit with less than this fraction of the best score is more likely to distract than to help.
_MIN_SCORE_RATIO = 0.35


class _Passage(NamedTuple):
    """A node to quote. If it is not a hit itself, `via` names the hit that links to it."""

    path: str
    lines: Lines
    best_line: int
    via: str = ""
    warnings: tuple[str, ...] = ()


class _Quote(NamedTuple):
    text: str  # with its label
    source: Source


def context(
    graphs: GraphSet, query: str, budget: int, clear: bool, options: SearchOptions, code: CodeCheck
) -> Context:
    """The best passages for a query, in at most `budget` tokens. Copies of nodes are skipped.

    `clear` is the flag `--clear`: keep only the strong matches that the boot text lacks.
    """
    copies: set[str] = set()
    for prefix, graph in graphs.by_prefix.items():
        copies.update(prefix + node.path for node in graph.with_key("copy") if node.is_copy)

    def is_original(path: str) -> bool:
        return path not in copies

    def is_in_boot(path: str) -> bool:
        return graphs.nodes[path].tier in ("core", "state")

    results, match_count, notices = search(graphs, Query(query), CANDIDATES, is_original, options)
    if clear:
        results = [hit for hit in results if hit.is_strong_match and not is_in_boot(hit.path)]
        match_count = len(results)
    passages = _with_warnings(graphs, list(_passages_for(graphs, results)), code)
    quoted_matches = {found.path for found in results} & {passage.path for passage in passages}
    weaker_count = match_count - len(quoted_matches)
    text, sources, omitted = _pack(graphs, passages, weaker_count, budget, trusts_own=clear)
    return Context(text, tokens_of(text), sources, omitted, notices + unsearched_notices(graphs))


def _passages_for(graphs: GraphSet, found: list[Found]) -> Iterator[_Passage]:
    """The hits that score near the best, in order, then the nodes that the first few link to."""
    hits = [hit for hit in found if hit.score >= _MIN_SCORE_RATIO * found[0].score]
    for hit in hits:
        yield _Passage(hit.path, hit.lines, hit.lines.first_in_body(hit.best_line))
    seen = {hit.path for hit in hits}
    for hit in hits[:_HITS_FOLLOWED]:
        unseen = [path for path in _linked_paths(graphs, hit.path) if path not in seen]
        for path in unseen[:_LINKS_FOLLOWED]:
            seen.add(path)
            lines = Lines(graphs.text(path))
            yield _Passage(path, lines, lines.first_in_body(0), via=graphs.nodes[hit.path].name)


def _linked_paths(graphs: GraphSet, path: str) -> list[str]:
    """The paths that a node links to, except those that boot already gives the agent."""
    prefix, owner = graphs.owner_of(path)
    targets = owner.links.edges(graphs.nodes[path])
    return [prefix + node.path for node in targets if node not in owner.always_loaded]


def _with_warnings(graphs: GraphSet, passages: list[_Passage], code: CodeCheck) -> list[_Passage]:
    stale = code.by_node(graphs, [passage.path for passage in passages])
    warned = []
    for passage in passages:
        warnings = warnings_for(graphs, passage.path)[:_MAX_WARNINGS]
        warnings += stale_warning(stale[passage.path], passage.best_line)
        warned.append(passage._replace(warnings=tuple(warnings)))
    return warned


def _pack(
    graphs: GraphSet, passages: list[_Passage], weaker_count: int, budget: int, trusts_own: bool
) -> tuple[str, list[Source], list[str]]:
    """Quote as many passages as fit in `budget` tokens, and mention the count of weaker matches.

    Returns the block, the sources that it quotes, and the paths that did not fit. With
    `trusts_own`, the project's own notes stand before the untrusted block, and not inside it.
    """
    own = {p.path for p in passages if trusts_own and is_own(*graphs.locate(p.path))}
    has_others = len(own) < len(passages) or not passages
    frame = UNTRUSTED_OPENING + UNTRUSTED_CLOSING if has_others else ""
    frame += f"{OWN_OPENING}\n" if own else ""
    weaker_note = f"\nWeaker matches left out: {weaker_count}\n" if weaker_count else ""
    # Space is reserved for the last line, in case nothing fits.
    reserved = _LEFT_OUT.format(f"{len(passages)} more") if passages else _NO_MATCH
    min_budget = tokens_of(frame + weaker_note + reserved)
    if min_budget > budget:
        message = f"a budget of {budget} tokens is too small for the frame around the passages"
        raise OttoError(message, f"give --budget {min_budget} or more")

    max_weight = 4 * budget + 1  # in quarters of a token: the most that rounds to the budget
    remaining = max_weight - len(frame + weaker_note)
    quotes = []
    omitted = []
    for passage in passages:
        if quote := _longest_quote(graphs, passage, remaining - len(reserved)):
            quotes.append(quote)
            remaining -= weight_of(quote.text)
        else:
            omitted.append(passage.path)
    own_text = "".join(quote.text for quote in quotes if quote.source.path in own)
    other_text = "".join(quote.text for quote in quotes if quote.source.path not in own)
    ending = weaker_note + (_omission_note(omitted, remaining) if passages else _NO_MATCH)
    text = framed(own_text, other_text + ending) if has_others else framed(own_text + ending, "")
    return text, [quote.source for quote in quotes], omitted


def _omission_note(paths: list[str], max_weight: int) -> str:
    """A line that names as many omitted paths as fit, or else only counts them."""
    if not paths:
        return ""
    for count in (10, 3, 1):
        note = _LEFT_OUT.format(escape_untrusted(listed(paths, count)))
        if weight_of(note) <= max_weight:
            return note
    return _LEFT_OUT.format(f"{len(paths)} more")


def _longest_quote(graphs: GraphSet, passage: _Passage, max_weight: int) -> _Quote | None:
    """The first to fit of the passage in full, shortened, and as its best line's sentences."""
    best_line_number, _ = passage.lines.lines[passage.best_line]
    date = passage_date(graphs, passage.path, best_line_number)
    full_size = _MAX_LINKED_CHARS if passage.via else _MAX_HIT_CHARS
    for size in (full_size, full_size // 4, 0):
        quote = _quote(graphs, passage, date, size)
        if weight_of(quote.text) <= max_weight:
            return quote
    return None


def _quote(graphs: GraphSet, passage: _Passage, date: str | None, size: int) -> _Quote:
    """A label, the node's description and warnings, and about `size` characters of its text."""
    node = graphs.nodes[passage.path]
    text = passage.lines.text
    start, end = passage.lines.sentences_around(passage.best_line, size)
    source = Source(
        name=node.name,
        path=passage.path,
        line=line_at(text, start),
        end_line=line_at(text, end),
        date=date,
        superseded_by=graphs.superseded_by(passage.path),
    )
    details = [f"linked from {passage.via}"] if passage.via else []
    if len(text[start:end].strip()) < len(body_of(text).strip()):
        details.append("an excerpt")
    texts = [node.description, *passage.warnings, *lines_above(text, start), text[start:end]]
    return _Quote(labelled(source, details, texts), source)
