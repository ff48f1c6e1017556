"""The arithmetic of BM25, for whole nodes, for windows of lines and for pairs of words."""

import math

K1 = 1.2  # K1 and B are those of FTS5's bm25()
B = 0.75


def rarity(holders: int, total: int) -> float:
    """The idf of a term that `holders` of `total` texts hold. It is above 0 even if all do."""
    return math.log(1 + (total - holders + 0.5) / (holders + 0.5))


def saturate(count: float, relative_length: float, k1: float = K1) -> float:
    """A term's strength in a text: each further occurrence adds less, and less in a long text."""
    return count * (k1 + 1) / (count + k1 * (1 - B + B * relative_length))


def combine(strengths_by_term: list[dict[str, float]]) -> dict[str, float]:
    """By path, the strength that several terms would have if they were one term.

    Invert BM25's saturation to get term frequencies, add them, and saturate the sum.
    """
    if len(strengths_by_term) == 1:
        return strengths_by_term[0]
    frequencies: dict[str, float] = {}
    for strengths in strengths_by_term:
        for path, strength in strengths.items():
            frequencies[path] = frequencies.get(path, 0) + strength / (K1 + 1 - strength)
    return {path: (K1 + 1) * total / (1 + total) for path, total in frequencies.items()}
