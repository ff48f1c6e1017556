"""Refusing a write that would make the graph worse."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress

from otto.edits.draft import Draft
from otto.errors import NotWritten
from otto.graph.findings import ERROR, Finding
from otto.graph.graph import Graph
from otto.laws import LAWS, judge
from otto.laws.law import LawContext
from otto.text.decoding import NotText, decode
from otto.text.display import printable
from otto.text.secrets import find_secrets

# These never stop a write. A link may be written before the node that it names.
_ONLY_REPORTED = ("dangling-link",)
# The usual cures of these laws are for text that is in a file already.
_CURES = {
    "secret": "leave the value out, and say where it is kept",
    "conflict-marker": "put the markers in a code block",
}


def guard(draft: Draft, after: Graph) -> list[Finding]:
    """Refuse a draft that adds an error or worsens one. Return the other findings that it adds."""
    paths = {change.path for change in draft.changes}
    new_context = _context_of(after, paths)
    findings = judge(new_context)
    if not findings:
        return []
    old_context = _context_of(draft.graph, paths)
    added = _added_findings(judge(old_context), findings)
    broken_laws = dict.fromkeys(finding.law for finding in findings if finding.level == ERROR)
    for law in broken_laws:
        if law not in _ONLY_REPORTED and _is_worse(law, draft, old_context, new_context):
            example = next(finding for finding in (*added, *findings) if finding.law == law)
            cause = f"{printable(example.path)} would break {law}: {example.message}"
            raise NotWritten(cause, _CURES.get(law, example.cure))
    return added


def new_findings(before: Graph, after: Graph, paths: Collection[str]) -> list[Finding]:
    """The findings on the nodes at these paths that were not there before."""
    return _added_findings(judge(_context_of(before, paths)), judge(_context_of(after, paths)))


def _context_of(graph: Graph, paths: Collection[str]) -> LawContext:
    """A context in which the laws judge only the nodes at these paths."""
    nodes = [graph.by_path[path] for path in sorted(set(paths)) if path in graph.by_path]
    return LawContext(graph, nodes)


def _added_findings(old: list[Finding], new: list[Finding]) -> list[Finding]:
    """The new findings that no old one matches. One that only changed its place still matches."""
    unmatched = Counter((finding.law, finding.message) for finding in old)
    added = []
    for finding in new:
        if unmatched[finding.law, finding.message]:
            unmatched[finding.law, finding.message] -= 1
        else:
            added.append(finding)
    return added


def _is_worse(law: str, draft: Draft, before: LawContext, after: LawContext) -> bool:
    """Whether the draft adds a secret, breaks the law more often, or goes further over a cap."""
    if law == "secret":
        old_secrets = _secrets_in(change.old for change in draft.changes)
        new_secrets = _secrets_in(change.new for change in draft.changes)
        return bool(new_secrets - old_secrets)
    old = list(LAWS[law].test(before))
    new = list(LAWS[law].test(after))
    if len(new) != len(old) or draft.is_bookkeeping:
        return len(new) > len(old)
    return sum(breach.excess for breach in new) > sum(breach.excess for breach in old)


def _secrets_in(contents: Iterable[bytes | None]) -> Counter[str]:
    """How often each secret occurs in these files. None stands for a file that is absent."""
    secrets: Counter[str] = Counter()
    for data in contents:
        with suppress(NotText):
            text = decode(data or b"")
            secrets.update(text[start:end] for start, end, _ in find_secrets(text))
    return secrets
