"""The output and status of a shell call, as its host reports them."""

from __future__ import annotations

import re

from otto.tripwires.events import FAILED as FAILED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

# The statuses besides FAILED.
WORKED = "worked"  # the exit code was 0
UNKNOWN = "unknown"  # the host does not report it
UNFINISHED = "unfinished"  # refused, cancelled, killed, timed out or sent to the background

_ESCAPE_SEQUENCE = r"\x1b\[[\d;?]*[A-Za-z]"
# A line with none of these words and no PLACE_IN_FILE is never matched to the error patterns in
# `failures.py`, so a new pattern there may need a word here.
TROUBLE_WORDS = (
    "err", "fail", "fatal", "panic", "exception", "exit", "cannot", "not ", "n't", "no ", "unable",
    "denied", "refused", "unknown", "unrecognized", "invalid", "illegal", "unexpected", "forbidden",
    "unauthorized", "conflict", "rejected", "usage:", "issue", "problem", "offense", "traceback",
    "assert", "segmentation", "killed", "terminated", "timed out", "exists", "in use", "read-only",
    "a directory", "ignored", "reformat", "bad ", "***", "[*]", "curl:", "(http", "rspec ./",
    "yn00", "✗", "✘", "✖", "×", "❌",
)  # fmt: skip
PLACE_IN_FILE = r":\d+:\d+:? "  # as in `app.go:12:5: `

# What Gemini CLI and Codex write around a command's own output.
_OUTPUT_WRAPPER = r"""(?mx)
    ^ </?untrusted_context> $ | ^ Output:[ ]? | ^ \w+:[ ]\((?:none|empty)\) $
  | ^ (?: Command | Directory | Signal | Background[ ]PIDs | Process[ ]Group[ ]PGID | Wall[ ]time
        | Chunk[ ]ID | Original[ ]token[ ]count ) :[ ] .*
"""
# Copilot ends an output with a line such as `<exited with exit code 0>`.
_EXIT_CODE_LINE = r"<[^<>\n]{0,80} with exit code (-?\d{1,10})>\s*\Z"
_EXIT_CODE = r"(?m)^(?:Exit [Cc]ode:?|Process exited with code) (-?\d{1,10})\b"
_UNFINISHED_LINE = r"""(?mx) ^ \[? (?:
    Signal:[ ]\w | Process[ ]running[ ]with | aborted[ ]by[ ]user | Operation[ ]Cancelled
  | <command[ ][^<>\n]{0,80}shellId
  | [Cc]ommand[ ] (?: timed[ ]out | was[ ](?:automatically[ ])?cancelled
                    | (?: moved[ ]to | is[ ]running[ ]in ) [ ]background )
)"""


class Result:
    """A call's output, without colours, and its status."""

    def __init__(self, output: str, status: str) -> None:
        self.output = re.sub(_ESCAPE_SEQUENCE, "", output) if "\x1b" in output else output
        self.status = status

    def has_words_of_any(self, needles: list[list[str]]) -> bool:
        """Whether the output contains all the words of any one list, in any case and order."""
        text = self.output.lower() if needles else ""
        # Lists often share their first word, and most outputs have none of those.
        present = {word for word in {words[0] for words in needles} if word in text}
        return any(words[0] in present and all(word in text for word in words) for words in needles)

    def may_be_failure(self, line: str) -> bool:
        """A quick check that rules out most calls: False means that `line` did not fail."""
        if self.status in (FAILED, UNFINISHED):
            return self.status == FAILED
        if self.status == WORKED and not any(mark in line for mark in "|;\n`("):
            return False  # no pipe, later command or substitution can have hidden the exit code
        text = self.output.lower()
        return any(word in text for word in TROUBLE_WORDS) or bool(re.search(PLACE_IN_FILE, text))


def result_in(text: str, default_status: str) -> Result:
    """The result in a text that may have a line such as `Exit code 1`, whoever printed that."""
    if " with exit code " in text and (last_line := re.search(_EXIT_CODE_LINE, text)):
        return Result(text[: last_line.start()], status_of(int(last_line[1])))
    status = default_status
    if re.search(_UNFINISHED_LINE, text):
        status = UNFINISHED
    elif codes := re.findall(_EXIT_CODE, text):
        status = status_of(int(codes[-1]))
    if "Output:" in text:  # strip the lines that the host wrote around the command's own output
        text = re.sub(_OUTPUT_WRAPPER, "", text).strip()
    return Result(text, status)


def status_of(exit_code: int) -> str:
    if exit_code < 0:  # the process was killed
        return UNFINISHED
    return WORKED if exit_code == 0 else FAILED


def is_unfinished(response: Mapping[str, object]) -> bool:
    """Whether Claude Code's tool response says the call was interrupted or is still running."""
    return any(response.get(key) for key in ("backgroundTaskId", "timedOutAfterMs", "interrupted"))
