"""The best three lines of each text, by the grams that they share with a query.

A gram is four characters of a word. Grams find what whole words miss: other forms, compounds and
slips. A window is three neighbouring lines, and goes by the index of its first.
"""

from collections import Counter
from typing import NamedTuple

from otto.recall.bm25 import rarity, saturate
from otto.recall.passages import Lines, padded

_WINDOW_LINES = 3
_GRAM_LENGTH = 4
# Lower than usual: in three lines, another of the query's words says more than the same one again.
_K1 = 0.8


class Window(NamedTuple):
    score: float
    best_line: int  # an index into `Lines.lines`


def best_windows(texts: list[Lines], words: list[str]) -> list[Window]:
    """Each text's best window by BM25, with the windows of all these texts as the collection."""
    shares = _gram_shares(words)
    matches = [_GramMatches(text, list(shares)) for text in texts]
    window_count = sum(len(match.sizes) for match in matches)
    mean_size = sum(sum(match.sizes) for match in matches) / max(1, window_count)
    weights = {}
    for gram, share in shares.items():
        holders = sum(len(match.counts.get(gram, ())) for match in matches)
        weights[gram] = share * rarity(holders, window_count)
    return [match.best_window(weights, mean_size) for match in matches]


def _gram_shares(words: list[str]) -> dict[str, float]:
    """What each gram of the words counts for. A long word has more grams, so each counts less."""
    shares: dict[str, float] = {}
    for word in map(padded, words):
        count = max(1, len(word) - _GRAM_LENGTH + 1)
        for start in range(count):
            gram = word[start : start + _GRAM_LENGTH]
            shares[gram] = max(shares.get(gram, 0), count**-0.75)
    return shares


class _GramMatches:
    """Where one text holds each gram.

    `sizes` has the length of each window, and `counts` how often each gram is in each window.
    """

    def __init__(self, text: Lines, grams: list[str]) -> None:
        ends = text.ends[_WINDOW_LINES - 1 :] or text.ends[-1:]  # a short text is one window
        self.sizes = [end - start for start, end in zip([0, *text.ends], ends, strict=False)]
        self._lines = {gram: text.occurrences(gram) for gram in grams if gram in text.words}
        self.counts = {gram: self._count_by_window(lines) for gram, lines in self._lines.items()}

    def _count_by_window(self, lines: list[int]) -> Counter[int]:
        window_count = len(self.sizes)
        windows = [line - back for back in range(_WINDOW_LINES) for line in lines]
        return Counter([window for window in windows if 0 <= window < window_count])

    def best_window(self, weights: dict[str, float], mean_size: float) -> Window:
        scores = [0.0] * len(self.sizes)
        for gram, counts in self.counts.items():
            weight = weights[gram]
            for window, count in counts.items():
                scores[window] += weight * saturate(count, self.sizes[window] / mean_size, _K1)
        best = scores.index(max(scores))

        def line_weight(line: int) -> float:
            return sum(weights[gram] for gram, lines in self._lines.items() if line in lines)

        return Window(scores[best], max(range(best, best + _WINDOW_LINES), key=line_weight))
