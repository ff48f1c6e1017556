"""What stays the same when a failure comes again."""

from __future__ import annotations

import re

from otto.text.terms import content_words
from otto.text.words import STOP_WORDS
from otto.usage.events import ANY_MASK

# Words that errors have whatever their cause.
_BOILERPLATE = """
bash call cannot code command denied directory err error errno errors exception exit exited fail
failed failure fatal file find found last line module npm operation permission permitted raise
recent sh stderr stdout status traceback unable warning
"""
_COMMON_WORDS = STOP_WORDS | set(_BOILERPLATE.split())
# The shell's own name and line number, which differ from host to host.
_SHELL_PREFIX = r"^(?:/[\w/]*/)?(?:\w{0,2}sh|\(eval\))(?::\d+|: line \d+|: \d+)?: "
_PATH = r"[^\s'\"`]*[/\\][^\s:'\"`]*"
_FOLDER = r"[^\s'\"`]*[/\\]"
_NUMBER = r"\b(?:\d[\w.]*|(?=[a-f]*\d)[0-9a-f]{7,})"
# The marks that are left on a piece of a line when what they stood around is cut out.
_LOOSE_ENDS = r"^[ :'\"`,.)\]]+|(?:[ :(\[]|(?<= )['\"`])+$"


def all_words(text: str) -> list[str]:
    """A text's words in lower case, without paths and numbers."""
    text = re.sub(_PATH, " ", text) if "/" in text or "\\" in text else text
    words = content_words(text.lower(), stop_words=(), split=lambda word: [word])
    return [word for word in words if not word[0].isdigit()]


def distinctive(words: list[str]) -> list[str]:
    """The words but single letters, and those that any error could have."""
    return [word for word in words if len(word) > 1 and word not in _COMMON_WORDS]


def signature(cause: str) -> str:
    """What two occurrences of one failure share: its words, without numbers and paths."""
    return " ".join(all_words(re.sub(_NUMBER, " ", re.sub(_SHELL_PREFIX, "", cause))))


def symptom_of(causes: list[str]) -> str:
    """The most telling text that all these lines have, or nothing if any error could have it.

    It holds no folder and no number, so that it is found on another machine too.
    """
    cause = re.sub(_SHELL_PREFIX, "", causes[0])
    pieces = []
    for varying in (_FOLDER, _PATH):
        for piece in re.split(rf"{varying}|{_NUMBER}|{ANY_MASK}|…", cause):
            pieces.append(re.sub(_LOOSE_ENDS, "", piece))
    shared = [piece for piece in pieces if all(piece in other for other in causes)]
    telling = [piece for piece in shared if " " in piece and distinctive(all_words(piece))]
    return max(telling, key=len, default="")
