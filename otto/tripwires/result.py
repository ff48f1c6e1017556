"""How a shell call ended, as its host tells it."""

from __future__ import annotations

import re

from otto.tripwires.events import FAILED as FAILED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

# Besides FAILED: the exit code was 0; the host does not say; the call was refused, cancelled or
# killed, timed out, or went to the background.
WORKED, UNKNOWN, UNFINISHED = "worked", "unknown", "unfinished"

_ESCAPE_SEQUENCE = r"\x1b\[[\d;?]*[A-Za-z]"
# A line that has none of these, and no place in a file, is not tried against the patterns of
# `lines.py`. So a new pattern there may need a word here.
TROUBLE_WORDS = (
    "err", "fail", "fatal", "panic", "exception", "exit", "cannot", "not ", "n't", "no ", "unable",
    "denied", "refused", "unknown", "unrecognized", "invalid", "illegal", "unexpected", "forbidden",
    "unauthorized", "conflict", "rejected", "usage:", "issue", "problem", "offense", "traceback",
    "assert", "segmentation", "killed", "terminated", "timed out", "exists", "in use", "read-only",
    "a directory", "ignored", "reformat", "bad ", "***", "[*]", "curl:", "(http", "rspec ./",
    "yn00", "✗", "✘", "✖", "×", "❌",
)  # fmt: skip
PLACE_IN_FILE = r":\d+:\d+:? "


class Result:
    """A call's output, without colours, and its status."""

    def __init__(self, output: str, status: str) -> None:
        self.output = re.sub(_ESCAPE_SEQUENCE, "", output) if "\x1b" in output else output
        self.status = status

    def has_any(self, needles: list[list[str]]) -> bool:
        """Whether the output has, in any case and order, all the words of one of the lists."""
        text = self.output.lower() if needles else ""
        # Lists often share their first word, and most outputs have none of those.
        present = {word for word in {words[0] for words in needles} if word in text}
        return any(words[0] in present and all(word in text for word in words) for words in needles)

    def may_be_failure(self, line: str) -> bool:
        """False only if the call of this command line did not fail. Most calls end here."""
        if self.status in (FAILED, UNFINISHED):
            return self.status == FAILED
        if self.status == WORKED and not any(mark in line for mark in "|;\n`("):
            return False  # nothing can have hidden the exit code
        text = self.output.lower()
        return any(word in text for word in TROUBLE_WORDS) or bool(re.search(PLACE_IN_FILE, text))


def status_of(exit_code: int) -> str:
    if exit_code < 0:
        return UNFINISHED
    return WORKED if exit_code == 0 else FAILED


def is_unfinished(response: Mapping[str, object]) -> bool:
    """Whether Claude Code's record of a call that gave no error shows that it did not end."""
    return any(response.get(key) for key in ("backgroundTaskId", "timedOutAfterMs", "interrupted"))
