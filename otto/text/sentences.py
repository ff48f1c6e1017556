"""Splitting a line of markdown into sentences."""

from __future__ import annotations

from collections.abc import Iterator

from otto.text.markdown import prose
from otto.text.patterns import lazy_pattern

_SENTENCE_END = lazy_pattern(r"""(?x)
      (?<![\s.]\w)                                        # not after an initial, `e.g` or `i.e`
      (?<!\b(?:Dr|Mr|Ms|St|vs|No)) (?<!\b(?:Mrs|etc)) (?<!\bProf)  # nor after an abbreviation
      [.!?]+ ["'”’)*]* [ ] (?![a-z])
    | [。！？]+ [”」）]?
""")


def sentences_of(line: str) -> list[str]:
    """The sentences of a line, each with its punctuation. Join wrapped lines first.

    >>> sentences_of("Asked Dr. Okafor about the pool. She agreed.")
    ['Asked Dr. Okafor about the pool.', 'She agreed.']
    >>> sentences_of("Run `make a. B` first! See [Part 12. Setup](setup.md).")
    ['Run `make a. B` first!', 'See [Part 12. Setup](setup.md).']
    """
    sentences = []
    start = 0
    for end in sentence_ends(line):
        sentences.append(line[start:end].strip())
        start = end
    return [sentence for sentence in sentences if sentence]


def sentence_ends(line: str) -> Iterator[int]:
    """The offset after each sentence and the space that follows it. The last is the line's length.

    No sentence ends at an abbreviation, in code, in square brackets or before a lower-case word.

    >>> list(sentence_ends("It broke. We fixed it."))
    [10, 22]
    """
    start = 0
    without_code = prose(line) if "`" in line else line
    for match in _SENTENCE_END.finditer(without_code):
        end = match.end()
        is_in_brackets = line.count("[", start, end) > line.count("]", start, end)
        if not is_in_brackets:
            yield end
            start = end
    if start < len(line):
        yield len(line)
