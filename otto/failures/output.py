"""Whether a command's output shows a failure, and which line gives its cause."""

from __future__ import annotations

import re
from functools import cached_property

from otto.failures.lines import (
    CLOSING,
    ERROR,
    OBSTACLE,
    PASSED,
    RED,
    TALLY,
    could_be_cause,
    kind_of,
)
from otto.failures.result import PLACE_IN_FILE, TROUBLE_WORDS

_LONGEST_LINE = 400  # characters that are read of a line
_MOST_LINES = 40  # that are read closely, from each end
_PASSING_WORDS = ("passed", "passing", "\npass\n", "\nok", ": ok", "succe")
_TRACEBACK = "Traceback (most"
# What a task runner or a logger puts before each line, such as `[lint] `, or the side of a box.
_PREFIX = r"\[(?!(?i:error|fatal)\])[^\]\s]{1,60}\]:? |│ |#\d+ [\d.]+ "


class Output:
    def __init__(self, text: str) -> None:
        self._text = text.replace("\r\n", "\n").replace("\r", "\n")

    def shows_failure(self) -> bool:
        """Whether a check is red, a runner gave up, or there is an error.

        An error before a verdict that the tests passed does not count, since tests provoke errors.
        """
        kinds = [kind for kind, _ in self._marked]
        if RED in kinds or TALLY in kinds or CLOSING in kinds:
            return True
        return bool(kinds) and kinds[-1] != PASSED

    @cached_property
    def cause(self) -> str:
        """The line that says most about why the command failed, or nothing if none does."""
        if reason := re.search(r"\* What went wrong:\n(?:.*\n)??> (.*)", self._text):
            return reason[1][:_LONGEST_LINE]  # as Gradle lays it out
        # Python prints the exception that ended the program last.
        index = -1 if _TRACEBACK in self._text else 0
        for wanted in (OBSTACLE, RED, ERROR):
            lines = [line for kind, line in self._marked if kind == wanted]
            if lines and not lines[index].startswith(_TRACEBACK):
                return lines[index]
        if self._has_red_checks:
            return ""  # the lines that named them have been cut off
        before_usage = re.split(r"(?im)^usage:", self._text)[0]
        lines = [_bare(line) for line in before_usage.split("\n")[-_MOST_LINES:]]
        # An indented line only goes on from the one above it.
        lines.sort(key=lambda line: not line[:1].isspace())
        return next((line.strip() for line in reversed(lines) if could_be_cause(line)), "")

    @property
    def _has_red_checks(self) -> bool:
        return any(kind in (RED, TALLY) for kind, _ in self._marked)

    def error_lines(self) -> list[str]:
        """The lines that say what went wrong, the cause first."""
        lines = [line for kind, line in self._marked if kind in (OBSTACLE, RED, ERROR)]
        return [line for line in dict.fromkeys([self.cause, *lines]) if line]

    @cached_property
    def _marked(self) -> list[tuple[str, str]]:
        """The kind and the text of each line that is of a kind."""
        numbers = self._suspect_line_numbers()
        if len(numbers) > 2 * _MOST_LINES:
            numbers = numbers[:_MOST_LINES] + numbers[-_MOST_LINES:]
        all_lines = self._text.split("\n")
        lines = [_bare(all_lines[number]) for number in numbers]
        return [(kind, line.strip()) for line in lines if (kind := kind_of(line))]

    def _suspect_line_numbers(self) -> list[int]:
        """The lines that have a telling word. Finding those first is many times quicker."""
        text = f"\n{self._text.lower()}\n"
        ends = {line.end() for line in re.finditer(f"{PLACE_IN_FILE}.*", text)}
        for word in (*TROUBLE_WORDS, *_PASSING_WORDS):
            position = text.find(word)
            while position >= 0:
                end = text.find("\n", position + 1)
                ends.add(end)
                position = text.find(word, end)
        numbers = []
        number = -1
        previous_end = 0
        for end in sorted(ends):
            number += text.count("\n", previous_end, end)
            numbers.append(number)
            previous_end = end
        return numbers


def _bare(line: str) -> str:
    line = line[:_LONGEST_LINE].rstrip()
    prefix = line.startswith(("[", "│", "#")) and re.match(_PREFIX, line)
    return line[prefix.end() :] if prefix else line
