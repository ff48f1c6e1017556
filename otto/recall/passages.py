"""A node as numbered lines: finding the line that matches a query, and quoting around it."""

import re
from bisect import bisect_right
from itertools import accumulate
from typing import NamedTuple

from otto.graph.graph_set import GraphSet
from otto.graph.node import stem_of
from otto.text.dates import day_in, first_day_in
from otto.text.excerpts import Span, excerpt
from otto.text.frontmatter import body_offset
from otto.text.sections import sections_of
from otto.text.words import fold_accents, is_unspaced, respelled_for_search

_MAX_LINE_LENGTH = 500
# A piece of a longer line ends with a sentence if it can, or else with a word.
_PIECE_OF_LINE = r".{1,500}$|.{250,500}(?:[.!?] |[。！？])|.{250,500} |.{500}"
_MAX_OCCURRENCES = 5000
_ASCII_MARKS = bytes(byte for byte in range(128) if not chr(byte).isalnum() and chr(byte) != "\n")
_MARKS_TO_SPACES = bytes.maketrans(_ASCII_MARKS, b" " * len(_ASCII_MARKS))
# Latin-1, general and CJK punctuation.
_NON_ASCII_MARKS = "[\xa1-\xbf\u2010-\u2027\u3000-\u3004\u3008-\u3020]"


class Lines:
    """A node's non-blank lines. A very long line is split into pieces that share its number.

    `lines` has each line's number in the file and its text; an "index" is a position in that list.
    `words` is all of them in lower case, without accents or marks, and with a space at each end of
    each line, so that `" pool " in words` finds a whole word.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        self.lines = _numbered_lines(text) or [(1, "")]
        self._frontmatter_lines = text.count("\n", 0, body_offset(text))
        # Line by line, since most lines are ASCII and so quick to fold.
        self._folded = "\n".join([fold_accents(line) for _, line in self.lines])
        words = respelled_for_search(self._folded)
        words = words.encode(errors="replace").translate(_MARKS_TO_SPACES).decode()
        if not words.isascii():
            words = re.sub(_NON_ASCII_MARKS, " ", words)
        self.words = " " + words.replace("\n", " \n ") + " "
        # Where each line ends in `words`, its line break included.
        self.ends = list(accumulate([len(line) + 1 for line in self.words.split("\n")]))

    def occurrences(self, piece: str) -> list[int]:
        """For each time that `piece` occurs in `words`, the index of its line."""
        indexes = []
        end = 0
        for text_before in self.words.split(piece, _MAX_OCCURRENCES)[:-1]:
            end += len(text_before) + len(piece)
            indexes.append(bisect_right(self.ends, end - 1))
        return indexes

    def line_with_phrase(self, phrase: str) -> int | None:
        """The index of the line on which a phrase starts, however it is wrapped. None if absent."""
        words = phrase.split()
        if not all(word in self._folded for word in words):  # two quick tests before the regex
            return None
        if phrase not in " ".join(self._folded.split()):
            return None
        found = re.search(r"\s+".join(map(re.escape, words)), self._folded)
        return self._folded.count("\n", 0, found.start() if found else 0)

    def holds_any(self, terms: list[str]) -> bool:
        return any(padded(term) in self.words for term in terms)

    def line_with_any(self, terms: list[str], preferred: int) -> int:
        """The index of a line with one of the terms: `preferred`, or else the first such line.

        If no line has one, the result is `preferred` too.
        """
        lines = self.words.split("\n")
        preferred = min(preferred, len(lines) - 1)
        whole_terms = [padded(term) for term in terms]
        if any(term in lines[preferred] for term in whole_terms):
            return preferred
        offsets = [self.words.find(term) for term in whole_terms if term in self.words]
        return bisect_right(self.ends, min(offsets)) if offsets else preferred

    def is_in_body(self, index: int) -> bool:
        """Whether there is a line at `index`, and it is below the frontmatter."""
        return 0 <= index < len(self.lines) and self.lines[index][0] > self._frontmatter_lines

    def first_in_body(self, index: int) -> int:
        """The index of the first body line at or after `index`, or `index` if there is none."""
        return next(filter(self.is_in_body, range(index, len(self.lines))), index)

    def sentences_around(self, index: int, max_chars: int) -> Span:
        """The span in `text` of a line's sentences, and of those beside it that fit in the size."""
        number, line = self.lines[index]
        lines_above = self.text.split("\n", number - 1)[:-1]
        start = self.text.index(line, sum(map(len, lines_above)) + len(lines_above))
        span = start, start + len(line.rstrip())
        if not self.is_in_body(index):
            return span
        return excerpt(self.text, span, (body_offset(self.text), len(self.text)), max_chars)

    def around(self, index: int, max_chars: int) -> list[tuple[int, str]]:
        """A line, and as many of its neighbours in the body as fit in `max_chars` characters."""
        if not self.is_in_body(index):
            return [self.lines[index]]
        first = last = index
        remaining = max_chars - len(self.lines[index][1])
        for distance in range(1, len(self.lines)):
            for neighbour in filter(self.is_in_body, (index + distance, index - distance)):
                remaining -= len(self.lines[neighbour][1]) + 1
                if remaining < 0:
                    return self.lines[first : last + 1]
                first = min(first, neighbour)
                last = max(last, neighbour)
        return self.lines[first : last + 1]


class Found(NamedTuple):
    """A node that matches a query."""

    path: str
    score: float
    lines: Lines
    best_line: int  # an index into `lines.lines`
    is_strong_match: bool = False  # good enough for a hook to offer unasked


def _numbered_lines(text: str) -> list[tuple[int, str]]:
    """Each line's number and text, less blanks and `---`. A long line is cut into pieces."""
    lines = []
    for number, line in enumerate(text.split("\n"), 1):
        if len(line) > _MAX_LINE_LENGTH:
            lines += [(number, piece) for piece in re.findall(_PIECE_OF_LINE, line)]
        elif line.strip() not in ("", "---"):
            lines.append((number, line))
    return lines


def padded(word: str) -> str:
    """The word as it appears in `Lines.words`: between spaces, if its script uses them."""
    return word if is_unspaced(word) else f" {word} "


def joined(lines: list[tuple[int, str]]) -> str:
    """Numbered lines as one text: a long line's pieces are rejoined, and a gap is a blank line."""
    parts = []
    previous = lines[0][0]
    for number, line in lines:
        parts.append("\n" * min(2, number - previous) + line)
        previous = number
    return "".join(parts)


def passage_date(graphs: GraphSet, path: str, line: int) -> str | None:
    """A line's date: from its file's name, else a heading above it, else the node's. Or None."""
    if day := day_in(stem_of(path)):
        return str(day)
    for title in reversed(_headings_above(graphs.text(path), line)):
        day = first_day_in(title)
        if day and day <= graphs.main.now.date():  # a later one is a deadline
            return str(day)
    day = graphs.nodes[path].day
    return str(day) if day else None


def _headings_above(text: str, line: int) -> list[str]:
    """The titles of the sections that a line is in, outermost first."""
    offset = sum(len(earlier) + 1 for earlier in text.split("\n")[: line - 1])
    return [section.title for section in sections_of(text) if section.start <= offset < section.end]
