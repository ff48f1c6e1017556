"""The text that an agent is given with a file: the notes about it, within the session's budget."""

from __future__ import annotations

import os
import re
import shlex
from functools import cache
from typing import NamedTuple

from otto.checks.code.stale import stale_warning
from otto.checks.code_check import CodeCheck
from otto.graph.files import locate, read_text_or_empty
from otto.graph.graph import Graph
from otto.graph.graph_set import GraphSet
from otto.graph.layouts import CORE, OTTO
from otto.recall.file_matches import MAX_NOTES_IN_A_CALL, Match, Subject
from otto.recall.frames import Context, Source, escape_untrusted, framed, is_own, labelled
from otto.recall.project_files import Project
from otto.text.dates import clock
from otto.text.display import listed
from otto.text.excerpts import Span, excerpt, passage_at
from otto.text.frontmatter import body_offset
from otto.text.globs import fits_path
from otto.text.lines import line_at, size_of, tokens_of, weight_of
from otto.text.sections import sections_of

# Sizes are weights, which are quarters of a token.
_MAX_WHOLE_NOTE = 1200
_MAX_PASSAGE = 500
_MAX_NOTE_WITH_PATHS = 2500  # all of it is about the file
_SHARE_FOR_NOTES = 0.7  # of the budget. The rest is for the names of those that are left out.
_MAX_NAMED = 8  # in a call
_LAST_WORDS = "\nThat is the budget for notes. For a file's, run `otto context --file PATH`.\n"
_ERRATA = "ledger/errata.md"


class _Quote(NamedTuple):
    text: str
    source: Source
    graph: Graph
    path: str  # in that graph


class Giver:
    """Gives one context the notes for the files that it touches, each note once.

    `given` has the paths of the notes that it has, `named` each that it was told of and for which
    file, and `tokens` what all that has cost. `reads` are the graphs and paths of the last notes.
    """

    def __init__(self, project: Project, token_cap: int, code: CodeCheck) -> None:
        self._project = project
        self._token_cap = token_cap
        self._code = code
        self.given: set[str] = set()
        self.named: set[tuple[str, str]] = set()
        self.tokens = 0
        self.reads: list[tuple[Graph, str]] = []
        self._quote = cache(self._make_quote)

    def for_new_context(self) -> Giver:
        """A giver that has given nothing yet, and reuses the quotes of this one."""
        giver = Giver(self._project, self._token_cap, self._code)
        giver._quote = self._quote
        return giver

    def give(self, matches: list[Match], max_bytes: int = 1_000_000) -> Context:
        """The text for one call, in at most `max_bytes`. It is then recorded as given."""
        quotes: list[_Quote] = []
        left_out: dict[str, Match] = {}
        already_named = {path for path, _ in self.named}
        for match in matches:
            path = match.subject.shown_path
            if path in self.given or (path, match.file) in self.named:
                continue
            has_room = len(quotes) < MAX_NOTES_IN_A_CALL and self._has_room(quotes, max_bytes)
            new = self._quote(match) if has_room and match.is_worth_giving else None
            if new and self._has_room([*quotes, new], max_bytes):
                quotes.append(new)
                self.given.add(path)
                left_out.pop(path, None)
            else:
                self.named.add((path, match.file))
                if path not in already_named:
                    left_out.setdefault(path, match)
        text = self._framed(quotes)
        text += self._names_of([*left_out.values()], tokens_of(text), bool(quotes))
        self.tokens += tokens_of(text)
        self.reads = [(quote.graph, quote.path) for quote in quotes]
        sources = [quote.source for quote in quotes]
        return Context(text, tokens_of(text), sources, [*left_out] if text else [], [])

    def _has_room(self, quotes: list[_Quote], max_bytes: int) -> bool:
        text = self._framed(quotes)
        is_in_budget = self.tokens + tokens_of(text) < self._token_cap * _SHARE_FOR_NOTES
        return is_in_budget and size_of(text) < max_bytes * _SHARE_FOR_NOTES

    def _framed(self, quotes: list[_Quote]) -> str:
        own = [quote.text for quote in quotes if is_own(quote.graph, quote.path)]
        return framed("".join(own), "".join(q.text for q in quotes if q.text not in own))

    def _names_of(self, left_out: list[Match], tokens_of_notes: int, has_notes: bool) -> str:
        """A line that names the notes which were left out, or says that the budget is spent."""
        room = self._token_cap - self.tokens - tokens_of_notes
        if not left_out or room < tokens_of(_LAST_WORDS):
            return ""
        files = listed([*dict.fromkeys(self._project.shown(m.file) for m in left_out)], 3)
        notes = listed([self._project.shown(m.subject.file) for m in left_out], _MAX_NAMED)
        opening = "\nMore notes" if has_notes else "Notes"
        text = escape_untrusted(f"{opening} that name {files}: {notes}\n")
        if tokens_of(text + _LAST_WORDS) <= room:
            return text
        self.tokens = self._token_cap - tokens_of_notes - tokens_of(_LAST_WORDS)
        return _LAST_WORDS

    def _make_quote(self, match: Match) -> _Quote | None:
        """A note whole if it is short, or else its passage on the file. None if it is gone."""
        subject = match.subject
        graph, path = _load(subject)
        if path not in graph.by_path:
            return None
        node, text = graph.by_path[path], graph.text(path)
        start, end = _span_to_quote(text, match.offset)
        source = Source(
            name=node.name,
            path=subject.shown_path,
            line=line_at(text, start),
            end_line=line_at(text, end),
            date=subject.entry["date"],
            superseded_by=None,
        )
        passage = text[start:end]
        warnings = self._warnings(match, graph, path, source.line)
        description = node.description or node.text_of("title")
        texts = [description] if description not in passage else []
        texts += [f"WARNING: {warning}" for warning in warnings]
        if passage.strip() == text[body_offset(text) :].strip():
            texts.append(passage)
        else:
            texts += [_heading_above(text, start), passage, _how_to_read(subject, graph, path)]
        details = [f"on {self._project.shown(match.file).rpartition('/')[2]}"]
        quote = labelled(source, details, texts, self._project.shown(subject.file))
        return _Quote(quote, source, graph, path)

    def _warnings(self, match: Match, graph: Graph, path: str, line: int) -> list[str]:
        warnings = []
        if _ERRATA in graph.by_path:
            from otto.recall.warnings import warnings_for  # slow to import, and seldom needed

            warnings += warnings_for(GraphSet(graph), path)
        if self._code.is_on(graph) and not self._has_all_literals(match):
            warnings += stale_warning(self._code.stale_in(graph, [path]), line)
        return warnings

    def _has_all_literals(self, match: Match) -> bool:
        """Whether each path in a note is a file, and each identifier is in one of those files."""
        literals = match.subject.entry["literals"]
        if literals is None:
            return False
        root, touched = self._project.root, self._project.shown(match.file)
        names = [literal for literal in literals if literal.isidentifier()]
        paths = {touched if fits_path(path, touched) else path for path in {*literals} - {*names}}
        if not all(os.path.isfile(locate(root, path)) for path in paths):
            return False
        code = [path for path in {touched, *paths} if names and not path.endswith(".md")]
        texts = " ".join(read_text_or_empty(root, path) or "" for path in code)
        return all(re.search(rf"\b{name}\b", texts) for name in names)


def _load(subject: Subject) -> tuple[Graph, str]:
    """A graph that has a note, and the note's path there. It has no more than a warning needs."""
    lobe = subject.entry["lobe"]
    root, path = os.path.realpath(subject.index.file_of(lobe)), subject.path.removeprefix(lobe)
    only = None if os.path.exists(locate(root, _ERRATA)) else [CORE, path]
    return Graph(root, clock(), OTTO if lobe else subject.index.layout, only=only), path


def _span_to_quote(text: str, offset: int | None) -> Span:
    """A short body, or the passage at `offset`, or for a note with `paths` its start."""
    body = start, end = body_offset(text), len(text)
    if start == end:
        return body
    weight = weight_of(text[start:])
    chars_by_weight = (end - start) / weight
    if offset is None or offset <= start or weight <= _MAX_WHOLE_NOTE:
        most = _MAX_NOTE_WITH_PATHS if offset is None else _MAX_PASSAGE
        most = end if weight <= _MAX_WHOLE_NOTE else round(most * chars_by_weight)
        return excerpt(text, (start, start + 1), body, most)
    return passage_at(text, min(offset, end - 1), body, round(_MAX_PASSAGE * chars_by_weight))


def _heading_above(text: str, offset: int) -> str:
    """The heading of the section that a passage lies in, unless that is the note's title."""
    for section in sections_of(text):
        if section.content <= offset < section.own_end and section.level > 1:
            return f"{'#' * section.level} {section.title}"
    return ""


def _how_to_read(subject: Subject, graph: Graph, path: str) -> str:
    if not graph.layout.is_strict:
        return "(Open that file for the rest.)"
    name = subject.shown_path.removesuffix(path) + graph.by_path[path].name
    return f"(For the rest: `otto read {shlex.quote(name)}`)"
