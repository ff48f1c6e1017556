"""At the end of a turn: asking the agent to save what its session shows to be unsaved.

Otto supplies the evidence, and the agent decides whether it is worth keeping.
"""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from otto.graph.checkout import last_move
from otto.graph.graph_set import GraphSet
from otto.hosts.call import Call
from otto.hosts.news import untrusted
from otto.hosts.saving import how_to_save
from otto.recall.lookup import Query
from otto.recall.passages import Found
from otto.recall.search import SearchOptions, Wanted, search
from otto.text.dates import parse_seconds
from otto.text.display import printable, shorten
from otto.text.frontmatter import body_offset
from otto.text.lines import line_at
from otto.text.terms import content_terms
from otto.tripwires.events import LASTING_TIERS, SETTLED
from otto.tripwires.fixes import fixes_in, is_slip
from otto.tripwires.redaction import safe_line
from otto.tripwires.refusals import standing_refusals
from otto.tripwires.symptoms import SymptomFinder, signature
from otto.tripwires.transcripts import Transcripts
from otto.tripwires.work import REMINDER

_MAX_HITS = 3
_MAX_QUOTE_LENGTH = 200


class Evidence(NamedTuple):
    """Something that happened at `time`. `text` tells of it, and `query` finds a note on it."""

    time: float
    text: str
    query: str


def question(call: Call, has_new_refusal: bool) -> str:
    """The question on all that is unsaved, which is then not asked about again. May be empty."""
    since = call.markers.last_time(call.trace_key, SETTLED)
    evidence = [*_requests(call, since), *_fixes(call, since)]
    if has_new_refusal:
        evidence += _refusals(call, since)
    if not evidence:
        return ""
    main, *others = call.scopes
    graphs = GraphSet(main.graph, others[0].graph if others else None)
    lines = [_line_on(graphs, item) for item in evidence if not _is_saved(graphs, item)]
    if not lines:
        return ""
    return (
        f"{REMINDER} this happened, and the memory has nothing new on it.\n"
        + untrusted("\n".join(dict.fromkeys(lines)))
        + f"\nIf a later session should know it, and no note says so, {how_to_save(call)}"
        + 'Otherwise answer only "Nothing worth keeping." Do no other work.'
    )


def _requests(call: Call, since: float) -> Iterator[Evidence]:
    for event in call.markers.requests_since(call.trace_key, since):
        yield Evidence(
            event.time, f"The user asked you to remember: {event.subject}", event.subject
        )


def _fixes(call: Call, since: float) -> Iterator[Evidence]:
    """The failures that were fixed, and that no gotcha covers."""
    if call.main.is_personal:
        return
    for fixed_at, fix in fixes_in(call.traces.events(call.trace_key)).items():
        if fixed_at <= since or _has_gotcha(call, fix.cause):
            continue
        number = call.markers.number_in_clone(signature(fix.cause), call.trace_key)
        if _is_due(number, is_weak=is_slip(fix)):
            text = f"`{fix.command}` failed with `{fix.cause}`, and `{fix.fix}` then worked."
            yield Evidence(fixed_at, text + _times(number), f"{fix.command} {fix.cause}")


def _is_due(number: int, is_weak: bool) -> bool:
    """Whether to ask about the `number`th occurrence of a failure or a refusal in this clone.

    Weak evidence waits for the second. What the agent has let go comes up again only when the
    evidence has doubled: at the second, the fourth, the eighth.
    """
    return number.bit_count() == 1 and not (is_weak and number == 1)


def _times(number: int) -> str:
    return f" That has now happened {number} times." if number > 1 else ""


def _has_gotcha(call: Call, cause: str) -> bool:
    graphs = (scope.partial_graph(scope.rule_cache.gotchas) for scope in call.scopes_and_lobes)
    return any(SymptomFinder.of(graph).covers(cause) for graph in graphs)


def _refusals(call: Call, since: float) -> Iterator[Evidence]:
    transcripts = Transcripts([str(call.payload.get("transcript_path"))], progress=None)
    for entries in transcripts.by_session():
        for step, targets in standing_refusals(entries):
            refused_at = time.time()
            with suppress(ValueError):
                refused_at = parse_seconds(step.time)
            action, words = safe_line(step.action), safe_line(step.refusal or "")
            # A resumed session repeats its parent's refusals, which then have the number 0.
            number = call.markers.number_in_clone(targets, step.id)
            if refused_at > since and number and (words or _is_due(number, is_weak=True)):
                text = f"The user refused `{action}`." + _times(number)
                text += f" They said: {words}" if words else ""
                yield Evidence(refused_at, text, f"{action} {words}")


def _is_saved(graphs: GraphSet, item: Evidence) -> bool:
    """Whether a node has been written since the event, and has two of its words, or half of them.

    So a log entry counts, and so does a write whose session is not known. Git's writes do not.
    """
    since = max(item.time, last_move(graphs.main.root) + 1)

    def is_new(path: str) -> bool:
        prefix, owner = graphs.owner_of(path)
        _, modified = owner.times.get(path.removeprefix(prefix), (0, 0))
        return modified > since

    enough = min(2, len(content_terms(item.query)) / 2)
    return any(count >= enough for _, _, count in _nearest(graphs, item.query, is_new))


def _line_on(graphs: GraphSet, item: Evidence) -> str:
    """The evidence, and the note that is nearest to it. One word in the core is mere chance."""

    def is_note(path: str) -> bool:
        return graphs.nodes[path].tier in LASTING_TIERS

    for path, line, count in _nearest(graphs, item.query, is_note):
        if count > 1 or graphs.nodes[path].tier != "core":
            quote = printable(f"{path}: {shorten(line, _MAX_QUOTE_LENGTH)}")
            return f"- {item.text}\n  The nearest note is {quote}"
    return f"- {item.text}"


def _nearest(graphs: GraphSet, text: str, wanted: Wanted) -> Iterator[tuple[str, str, int]]:
    """The best few nodes for a text: the path, the nearest line, and the words that they share."""
    for hit in search(graphs, Query(text), _MAX_HITS, wanted, SearchOptions()).found:
        line = _nearest_line(graphs, hit)
        yield hit.path, line, len({*content_terms(text)} & {*content_terms(line)})


def _nearest_line(graphs: GraphSet, hit: Found) -> str:
    """The line of a note's body that matches best, or its description if the frontmatter does."""
    text = graphs.text(hit.path)
    number, line = hit.lines.lines[hit.best_line] if hit.lines.lines else (0, "")
    is_in_body = number >= line_at(text, body_offset(text))
    return line.strip() if is_in_body else graphs.nodes[hit.path].description
