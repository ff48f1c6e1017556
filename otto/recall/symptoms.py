"""Telling whether an error is the one that a gotcha describes."""

from __future__ import annotations

import re

from otto.graph.model import Graph
from otto.graph.node import Node
from otto.recall.words import STOP_WORDS, is_unspaced, pairs_of, plain, words_of

# Words that errors have whatever their cause.
_BOILERPLATE = """
bash call cannot code command denied directory err error errno errors exception exit exited fail
failed failure fatal file found last line module npm permission py python python3 raise recent sh
stderr stdout status traceback unable usr lib site packages bin warning
"""
_COMMON = STOP_WORDS | set(_BOILERPLATE.split())
_RUN = 3
_LONGEST = 4000  # from each end of an error


def gotcha_for(graph: Graph, error: str) -> Node | None:
    """The gotcha that quotes most of the error: three telling words in a row, or its code."""
    error = error[:_LONGEST] + "\n" + error[_LONGEST:][-_LONGEST:]
    lines = [line for line in error.split("\n") if not re.match(r'\s+(?:File "|at )', line)]
    runs = {run for line in lines for run in _runs(_telling(line))}
    codes = set(re.findall(r"\b(?:E(?:RR)?_[A-Z0-9_]{4,}|[A-Z]{1,6}-?\d{4,5})\b", "\n".join(lines)))
    best, most = None, 0
    for node in graph.tier("gotcha") if runs or codes else ():
        text = graph.text(node)
        if (
            shared := len(runs & _runs(_telling(text))) + sum(code in text for code in codes)
        ) > most:
            best, most = node, shared
    return best


def key_line(error: str) -> str:
    """The line of an error that says most about its cause."""
    lines = [line.strip() for line in error[-_LONGEST:].split("\n") if _telling(line)]
    marked = [
        line
        for line in lines
        if re.search(r"(?i)error|fatal|exception|denied|refused|not found", line)
    ]
    return (marked or lines or [""])[-1]


def signature(error_line: str) -> str:
    """What two occurrences of one failure share: its words, without numbers and paths."""
    return " ".join(_telling(re.sub(r"\S*[/\\]\S*", "", error_line)))


def _telling(text: str) -> list[str]:
    words = [
        part
        for word in words_of(plain(text))
        for part in (pairs_of(word) if is_unspaced(word) else [word])
    ]
    return [
        word for word in words if word not in _COMMON and len(word) > 1 and not word[0].isdigit()
    ]


def _runs(words: list[str]) -> set[tuple[str, ...]]:
    return {tuple(words[at : at + _RUN]) for at in range(len(words) - _RUN + 1)}
