"""Proposing an `otto new gotcha` command for each failure that several sessions have fixed."""

import re
import shlex
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from otto.graph.graph import Graph
from otto.text.display import shorten
from otto.text.secrets import PLAIN_MASK
from otto.text.sections import slug
from otto.tripwires.fixes import Fix
from otto.tripwires.redaction import safe_line
from otto.tripwires.symptoms import SymptomFinder, all_words, signature, symptom_of

_MIN_SESSIONS = 2
_WORDS_IN_NAME = 6
_MAX_DESCRIPTION_LENGTH = 120  # characters; at three bytes each, within the default cap of 400


class Recurring(NamedTuple):
    """A recurring failure that no gotcha covers. `command` failed, and `fix` worked.

    `proposal` is the `otto new gotcha` command that would record it, quoted for a POSIX shell.
    """

    symptom: str
    sessions: int
    command: str
    fix: str
    proposal: str


class FixTally:
    """Fixes grouped by the `signature` of their error. Only each session's latest is kept."""

    def __init__(self) -> None:
        self._fixes: dict[str, dict[str, Fix]] = {}

    def add(self, session: str, fixes: Iterable[Fix]) -> None:
        for fix in fixes:
            self._fixes.setdefault(signature(fix.cause), {})[session] = fix

    def sessions(self, key: str) -> list[str]:
        """The sessions that fixed the failure with this signature, in the order added."""
        return list(self._fixes[key])

    def has_recurred(self, key: str) -> bool:
        """Whether enough sessions fixed the failure with this signature to propose a gotcha."""
        return len(self._fixes.get(key, ())) >= _MIN_SESSIONS

    def recurring(self, graph: Graph | None) -> dict[str, Recurring]:
        """The recurring failures that have no gotcha, by signature, the most frequent first."""
        repeated = [(key, fixes) for key, fixes in self._fixes.items() if self.has_recurred(key)]
        if not repeated:
            return {}
        finder = SymptomFinder.of(graph)
        names = {node.name for node in graph.tier("gotcha")} if graph else set()
        found = {}
        for key, by_session in sorted(repeated, key=lambda item: -len(item[1])):
            fixes = [Fix(*map(_shareable, fix)) for fix in by_session.values()]
            symptom = symptom_of([fix.cause for fix in fixes])
            if symptom and not finder.covers(fixes[0].cause):
                fix = _most_common(fixes)
                name = _unused_name(symptom, names)
                names.add(name)
                proposal = _proposal(name, symptom, fix)
                found[key] = Recurring(symptom, len(fixes), fix.command, fix.fix, proposal)
        return found


def _shareable(text: str) -> str:
    """A command or an error made safe to commit: masked, on one line, with `~` for home."""
    line = safe_line(text.replace("…", PLAIN_MASK))  # in a `Fix`, `…` stands for a masked word
    return re.sub(r"(?<![\w.:/-])/(?:home|Users)/[^/\s]+", "~", line)


def _most_common(fixes: list[Fix]) -> Fix:
    """The fix whose command line is the most common. The shortest wins a tie."""
    counts = Counter(fix.fix for fix in fixes)
    return min(fixes, key=lambda fix: (-counts[fix.fix], len(fix.command + fix.fix)))


def _unused_name(symptom: str, taken: set[str]) -> str:
    """A gotcha name made from a symptom's first words, with a number added if it is taken."""
    words = [word for word in all_words(symptom) if word not in ("error", "fatal")]
    name = base = slug(" ".join(words[:_WORDS_IN_NAME]))
    number = 1
    while name in taken:
        number += 1
        name = f"{base}-{number}"
    return name


def _proposal(name: str, symptom: str, fix: Fix) -> str:
    """The `otto new gotcha` command for a fix.

    It sets no `match`, since a glob made from a failed command would also stop many that work.
    """
    description = shorten(symptom, _MAX_DESCRIPTION_LENGTH)
    if "[" in description:  # it could be read as a link
        description = _code_span(description)
    body = f"{_code_span(fix.command)} failed. This worked: {_code_span(fix.fix)}"
    words = ["otto", "new", "gotcha", name, "--description", f"Fails with: {description}"]
    words += ["--trigger", "none"]
    # As a separate word, a symptom that starts with a dash would be parsed as a flag.
    words += [f"--symptom={symptom}"] if symptom.startswith("-") else ["--symptom", symptom]
    return " ".join(map(_shell_quoted, [*words, "--body", body]))


def _shell_quoted(word: str) -> str:
    """Like `shlex.quote`, but a word with `'` gets double quotes where that is safe."""
    if "'" in word and not any(mark in word for mark in '"`$\\!'):
        return f'"{word}"'
    return shlex.quote(word)


def _code_span(text: str) -> str:
    """The text as a markdown code span, in which nothing is a link."""
    ticks = "`"
    while ticks in text:
        ticks += "`"
    return f"`{text}`" if ticks == "`" else f"{ticks} {text} {ticks}"
