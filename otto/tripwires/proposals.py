"""The failures that two sessions or more have mended, each as the command that would keep it."""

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

_LEAST_SESSIONS = 2
_WORDS_IN_NAME = 6
_MAX_DESCRIPTION_LENGTH = 120  # characters; at three bytes each, within the default cap of 400


class Recurring(NamedTuple):
    """A failure that no gotcha covers. `command` met it, and `fix` got past it.

    `proposal` is the `otto new gotcha` command that would keep it, quoted for a POSIX shell.
    """

    symptom: str
    sessions: int
    command: str
    fix: str
    proposal: str


class FixTally:
    """Mends by the signature of their cause, with the latest of each session."""

    def __init__(self) -> None:
        self._fixes: dict[str, dict[str, Fix]] = {}

    def add(self, session: str, mends: Iterable[Fix]) -> None:
        for mend in mends:
            self._fixes.setdefault(signature(mend.cause), {})[session] = mend

    def sessions(self, key: str) -> list[str]:
        """The sessions that mended the failure with this signature, in the order of adding."""
        return list(self._fixes[key])

    def has_recurred(self, key: str) -> bool:
        """Whether enough sessions have mended the failure with this signature to propose it."""
        return len(self._fixes.get(key, ())) >= _LEAST_SESSIONS

    def recurring(self, graph: Graph | None) -> dict[str, Recurring]:
        """By signature, those that the graph lacks a gotcha for, the most frequent first."""
        repeated = [(key, mends) for key, mends in self._fixes.items() if self.has_recurred(key)]
        if not repeated:
            return {}
        finder = SymptomFinder.of(graph)
        names = {node.name for node in graph.tier("gotcha")} if graph else set()
        found = {}
        for key, by_session in sorted(repeated, key=lambda item: -len(item[1])):
            mends = [Fix(*map(_shareable, mend)) for mend in by_session.values()]
            symptom = symptom_of([mend.cause for mend in mends])
            if symptom and not finder.covers(mends[0].cause):
                mend = _clearest(mends)
                name = _free_name(symptom, names)
                names.add(name)
                proposal = _proposal(name, symptom, mend)
                found[key] = Recurring(symptom, len(mends), mend.command, mend.fix, proposal)
        return found


def _shareable(text: str) -> str:
    """A command or an error as it may be committed: on one line, with no user's home folder."""
    line = safe_line(text.replace("…", PLAIN_MASK))
    return re.sub(r"(?<![\w.:/-])/(?:home|Users)/[^/\s]+", "~", line)


def _clearest(mends: list[Fix]) -> Fix:
    """The mend with the most usual fix, and of those the shortest."""
    counts = Counter(mend.fix for mend in mends)
    return min(mends, key=lambda mend: (-counts[mend.fix], len(mend.command + mend.fix)))


def _free_name(symptom: str, taken: set[str]) -> str:
    words = [word for word in all_words(symptom) if word not in ("error", "fatal")]
    name = stem = slug(" ".join(words[:_WORDS_IN_NAME]))
    number = 1
    while name in taken:
        number += 1
        name = f"{stem}-{number}"
    return name


def _proposal(name: str, symptom: str, mend: Fix) -> str:
    """The `otto new gotcha` command for a mend.

    It gives no `match`, since a glob made from a failed command would stop many that work.
    """
    description = shorten(symptom, _MAX_DESCRIPTION_LENGTH)
    if "[" in description:
        description = _code(description)
    body = f"{_code(mend.command)} failed. This worked: {_code(mend.fix)}"
    words = ["otto", "new", "gotcha", name, "--description", f"Fails with: {description}"]
    words += ["--trigger", "none"]
    # The next word would be taken for a flag if it began with a dash.
    words += [f"--symptom={symptom}"] if symptom.startswith("-") else ["--symptom", symptom]
    return " ".join(map(_quoted, [*words, "--body", body]))


def _quoted(word: str) -> str:
    """A word for a shell. One with single quotes gets double ones, if that is safe."""
    if "'" in word and not any(mark in word for mark in '"`$\\!'):
        return f'"{word}"'
    return shlex.quote(word)


def _code(text: str) -> str:
    """The text as a markdown code span, in which nothing is a link."""
    ticks = "`"
    while ticks in text:
        ticks += "`"
    return f"`{text}`" if ticks == "`" else f"{ticks} {text} {ticks}"
