"""The best few lines of each candidate, by the pieces of words that they share with a query.

Pieces of four characters find what whole words miss: other forms, compounds and slips.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from otto.catalog.node import stem_of
from otto.graph.graph import Graph
from otto.recall.index import rarity, saturate
from otto.text.dates import day_in, first_day_in
from otto.text.frontmatter import body_offset
from otto.text.sections import sections_of
from otto.text.words import is_unspaced, plain

WINDOW = 3
_GRAM = 4
_K1 = 0.8  # in three lines, one more of the query's words says more than one of them again
_LONGEST_LINE = 500
_MOST_PLACES = 5000
_GAPS = bytes(
    byte if byte > 127 or chr(byte).isalnum() or byte == 10 else 32 for byte in range(256)
)
_WIDE_GAPS = "[\xa1-\xbf\u2010-\u2027\u3000-\u3004\u3008-\u3020]"


class Lines:
    """A node's lines that hold any text, with their numbers. A very long one counts as several."""

    def __init__(self, text: str) -> None:
        self.lines = list(_lines(text)) or [(1, "")]
        self.in_head = text.count("\n", 0, body_offset(text))
        self.folded = plain("\n".join([line for _, line in self.lines]))
        words = self.folded.encode(errors="replace").translate(_GAPS).decode()
        words = words if words.isascii() else re.sub(_WIDE_GAPS, " ", words)
        self.words = " " + words.replace("\n", " \n ") + " "
        self._ends = list(accumulate(len(line) + 1 for line in self.words.split("\n")))

    def places(self, gram: str) -> list[int]:
        """The index of the line of each occurrence."""
        pieces = self.words.split(gram, _MOST_PLACES)[:-1]
        ends = accumulate(len(piece) + len(gram) for piece in pieces)
        return [bisect_right(self._ends, end - 1) for end in ends]

    def line_with(self, phrase: str) -> int | None:
        """The index of the line on which a phrase starts, however it is wrapped."""
        if phrase not in " ".join(self.folded.split()):
            return None
        found = re.search(r"\s+".join(map(re.escape, phrase.split())), self.folded)
        return self.folded.count("\n", 0, found.start() if found else 0)

    def holds(self, terms: list[str]) -> bool:
        return any(_spaced(term) in self.words for term in terms)

    def line_of(self, forms: dict[str, list[str]], likely: int) -> int:
        """`likely`, unless only another line holds a form of the words, as `ran` for `run`."""
        lines = self.words.split("\n")
        terms = [_spaced(term) for group in forms.values() for term in group]
        likely = min(likely, len(lines) - 1)
        if any(term in lines[likely] for term in terms):
            return likely
        places = [at for term in terms if (at := self.words.find(term)) >= 0]
        return bisect_right(self._ends, min(places)) if places else likely

    def window_sizes(self) -> list[int]:
        starts, count = [0, *self._ends], len(self._ends)
        windows = range(max(1, count - WINDOW + 1))
        return [starts[min(at + WINDOW, count)] - starts[at] for at in windows]

    def in_body(self, index: int) -> int:
        """This line if it is in the body, or else the body's first, if there is one."""
        return next(
            (at for at in range(index, len(self.lines)) if self.lines[at][0] > self.in_head), index
        )

    def around(self, index: int, room: int) -> list[tuple[int, str]]:
        """A line, and as many of its neighbours in the body as fit in `room` characters."""
        first = last = index
        room -= len(self.lines[index][1])
        for step in range(2 * len(self.lines)):
            near = first - 1 if step % 2 else last + 1
            if (
                0 <= near < len(self.lines)
                and min(self.lines[near][0], self.lines[index][0]) > self.in_head
            ):
                room -= len(self.lines[near][1]) + 1
                if room < 0:
                    break
                first, last = min(first, near), max(last, near)
        return self.lines[first : last + 1]


def _lines(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(text.split("\n"), 1):
        if len(line) > _LONGEST_LINE:
            pieces = re.findall(r".{1,500}$|.{250,500}(?:[.!?] |[。！？])|.{250,500} |.{500}", line)
            yield from ((number, piece) for piece in pieces)
        elif line.strip() not in ("", "---"):
            yield number, line


def passage_date(graph: Graph, path: str, line: int) -> str | None:
    """When a line was written: by its file's name, a heading above it, or the node's own date."""
    day = day_in(stem_of(path))
    if not day:
        text = graph.text(path)
        offset = sum(len(earlier) + 1 for earlier in text.split("\n")[: line - 1])
        titles = [one.title for one in sections_of(text) if one.start <= offset < one.end]
        days = filter(None, map(first_day_in, reversed(titles)))
        past = (one for one in days if one <= graph.now.date())  # a later one is a deadline
        day = next(past, graph.nodes_with_lobes[path].day)
    return str(day) if day else None


class Found(NamedTuple):
    path: str
    score: float
    lines: Lines
    best_line: int
    is_clear: bool  # enough so to be offered unasked


class Window(NamedTuple):
    score: float
    best_line: int  # an index into `Lines.lines`


class _Matches:
    """Where a text holds each piece of the query."""

    def __init__(self, text: Lines, grams: dict[str, float]) -> None:
        self.sizes = text.window_sizes()
        self.places = {gram: text.places(gram) for gram in grams if gram in text.words}
        self.counts = {gram: self._by_window(lines) for gram, lines in self.places.items()}

    def _by_window(self, lines: list[int]) -> Counter[int]:
        last = len(self.sizes)
        starts = [line - back for back in range(WINDOW) for line in lines]
        return Counter([start for start in starts if 0 <= start < last])

    def best(self, weights: dict[str, float], usual_size: float) -> Window:
        scores = [0.0] * len(self.sizes)
        for gram, counts in self.counts.items():
            for start, count in counts.items():
                scores[start] += weights[gram] * saturate(
                    count, self.sizes[start] / usual_size, _K1
                )
        start = scores.index(max(scores))

        def worth(line: int) -> float:
            return sum(weights[gram] for gram, lines in self.places.items() if line in lines)

        return Window(scores[start], max(range(start, start + WINDOW), key=worth))


def best_windows(texts: list[Lines], words: list[str]) -> list[Window]:
    """Each text's best window by BM25, with the windows of all these texts as the collection."""
    grams: dict[str, float] = {}
    for pieces in map(_grams_of, words):
        for gram in pieces:  # a long word has more pieces, and counts only a little more
            grams[gram] = max(grams.get(gram, 0), len(pieces) ** -0.75)
    matches = [_Matches(text, grams) for text in texts]
    total = sum(len(match.sizes) for match in matches)
    usual_size = sum(sum(match.sizes) for match in matches) / max(1, total)
    weights = {
        gram: share * rarity(sum(len(match.counts.get(gram, ())) for match in matches), total)
        for gram, share in grams.items()
    }
    return [match.best(weights, usual_size) for match in matches]


def _grams_of(word: str) -> list[str]:
    padded = _spaced(word)
    return [padded[at : at + _GRAM] for at in range(max(1, len(padded) - _GRAM + 1))]


def _spaced(word: str) -> str:
    return word if is_unspaced(word) else f" {word} "
