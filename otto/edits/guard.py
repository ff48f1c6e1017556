"""Refusing a write that would make the graph worse."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress

from otto.edits.draft import Draft
from otto.errors import OttoError
from otto.graph.findings import ERROR, Finding
from otto.graph.graph import Graph
from otto.laws import LAWS, judge
from otto.laws.law import LawContext
from otto.text.decoding import NotText, decode
from otto.text.display import printable
from otto.text.secrets import find_secrets

# A link may run ahead of its node.
_ONLY_REPORTED = ("dangling-link",)
_CURES = {
    "secret": "leave the value out, and say where it is kept",
    "conflict-marker": "put the markers in a code block",
}


def guard(draft: Draft, after: Graph) -> list[Finding]:
    """Refuse a draft that adds an error. Return the lesser findings that it adds."""
    paths = {change.path for change in draft.changes}
    context = _case(after, paths)
    findings = judge(context)
    if not findings:
        return []
    added, before = new_findings(draft.graph, after, paths), _case(draft.graph, paths)
    for law in dict.fromkeys(one.law for one in findings if one.level == ERROR):
        if law not in _ONLY_REPORTED and _is_worse(law, draft, before, context):
            one = next(one for one in (*added, *findings) if one.law == law)
            cause = f"{printable(one.path)} would break {law}: {one.message}"
            raise OttoError(f"nothing was written, as {cause}", _CURES.get(law, one.cure))
    return added


def new_findings(before: Graph, after: Graph, paths: Collection[str]) -> list[Finding]:
    """The findings on the nodes at these paths that were not there before."""
    known = Counter((one.law, one.message) for one in judge(_case(before, paths)))
    return [one for one in judge(_case(after, paths)) if not _take(known, (one.law, one.message))]


def _case(graph: Graph, paths: Collection[str]) -> LawContext:
    return LawContext(graph, [node for node in graph.nodes if node.path in paths])


def _take(known: Counter[tuple[str, str]], key: tuple[str, str]) -> bool:
    known[key] -= 1
    return known[key] >= 0


def _is_worse(law: str, draft: Draft, before: LawContext, after: LawContext) -> bool:
    if law == "secret":
        old = _secrets(change.old for change in draft.changes)
        return bool(_secrets(change.new for change in draft.changes) - old)
    was, now = (list(LAWS[law].test(context)) for context in (before, after))
    if len(now) != len(was) or draft.is_bookkeeping:
        return len(now) > len(was)
    return sum(breach.excess for breach in now) > sum(breach.excess for breach in was)


def _secrets(files: Iterable[bytes | None]) -> Counter[str]:
    found: Counter[str] = Counter()
    for data in files:
        with suppress(NotText):
            text = decode(data or b"")[0]
            found.update(text[start:end] for start, end, _ in find_secrets(text))
    return found
