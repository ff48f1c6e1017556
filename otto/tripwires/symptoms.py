"""Telling from a call's output that a gotcha's trap has sprung."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from otto.graph.graph import Graph
from otto.graph.node import NodeInfo
from otto.text.frontmatter import body_of
from otto.text.terms import content_words
from otto.text.words import STOP_WORDS
from otto.tripwires.events import ANY_MASK
from otto.tripwires.failures import ERROR, OBSTACLE, RED, ShellCall, kind_of
from otto.tripwires.patterns import has_symptom

_MAX_ERROR_LINES = 10
_WORDS_IN_A_ROW = 4  # distinctive ones, that show part of a line to be quoted
_MAX_NAMING = 2  # gotchas that may name an identifier which is rare
_FENCE = r"(?ms)^ *(```|~~~) *(\w*)[^\n]*\n(.*?)(?:^ *\1|\Z)"
_SHELL_LANGUAGES = ("sh", "bash", "zsh", "shell", "powershell")
_QUOTE = r"`([^`\n]+)`|\"([^\"\n]+)\"|“([^”\n]+)”"
# A command in a gotcha's text: after a prompt, after "run", or with a flag or a variable.
_COMMAND = r"""(?mx)
    ^[ ]*\$[ ].* | \b(?i:run|rerun|running|use|try)\s+`[^`\n]+`
  | `(?: [A-Z_]+=[^`\n]* | [a-z./][^`:\n]*?[ ]--?[a-z][^`\n]* )`
"""
# An error code, or a name made of three words or more: TS2339, test_light_imports, PoolSizeLimit.
_IDENTIFIER = r"""(?x) (?<![\w/.-]) (?:
    [A-Z]{1,6}-?\d{4,5} | E(?:RR)?_[A-Z0-9_]{4,}
  | [A-Za-z][A-Za-z0-9]* (?:_[A-Za-z0-9]+){2,} | [A-Z]{4,}_[A-Z]{4,}
  | [A-Za-z][a-z]+ (?:[A-Z][a-z0-9]+){2,}
) (?<!Error)(?<!Exception) (?! [\w/] | \.\w )
"""


class Clues:
    """What gives one gotcha away: its `symptom`, and the lines and identifiers in its text."""

    def __init__(self, gotcha: NodeInfo, body: str) -> None:
        self.gotcha = gotcha
        self.symptoms = gotcha.list_of("symptom")
        text = re.sub(_COMMAND, "", f"{gotcha.description}\n{_without_shell_blocks(body)}")
        words = all_words(text)
        self.text = _spaced(words)
        self.runs = _runs(distinctive(words))
        self.identifiers = set(re.findall(_IDENTIFIER, text))
        quotes = _without_own_commands(_quotes_in(text), gotcha)
        self.quotes = _phrases(quotes)
        # A quoted error is looked for in any output; the other quotes only after a failure.
        self.errors = _phrases(quote for quote in quotes if _is_error(quote))


class SymptomFinder:
    """Finds the gotcha that a call's output points to. The hook and `replay` both ask here."""

    def __init__(self, clues: list[Clues]) -> None:
        self.clues = clues
        # For each symptom and each quoted error, words that an output must have, in lower case.
        self.needles = [
            sorted(clue.lower().split(), key=len, reverse=True)
            for its_clues in clues
            for clue in (*its_clues.symptoms, *its_clues.errors)
            if clue.strip()
        ]

    @classmethod
    def of(cls, graph: Graph | None) -> SymptomFinder:
        if graph is None:
            return cls([])
        gotchas = graph.active_gotchas
        return cls([Clues(gotcha, body_of(graph.unmasked_text(gotcha))) for gotcha in gotchas])

    def gotchas_for(self, call: ShellCall) -> list[NodeInfo]:
        """The gotchas whose `symptom` is in the output. Failing that, the one that quotes most."""
        if not self.clues:
            return []
        output = call.own_output
        if not output:
            return []
        if call.result.has_any(self.needles):
            if found := [clues.gotcha for clues in self.clues if _has_any(output, clues.symptoms)]:
                return found
        elif not call.has_failed:
            return []
        lines = call.output.error_lines()[:_MAX_ERROR_LINES]
        best = self._best_for(lines, call.line, call.has_failed)
        return [best] if best else []

    def covers(self, cause: str) -> bool:
        """Whether a gotcha would be offered for a failure with this cause."""
        has_its_symptom = any(_has_any(cause, clues.symptoms) for clues in self.clues)
        return has_its_symptom or self._best_for([cause], "", has_failed=True) is not None

    def _best_for(self, lines: list[str], command: str, has_failed: bool) -> NodeInfo | None:
        """The gotcha that quotes most of some error lines. What the command has does not count."""
        scores = dict.fromkeys(self.clues, 0)
        command_text = _spaced(all_words(command[:2000])) if lines else ""
        for line in lines:
            words = all_words(line)
            text = _spaced(words)
            if text in command_text:
                continue
            for clues in self.clues:
                quotes = clues.quotes if has_failed else clues.errors
                scores[clues] += sum(len(quote) for quote in quotes if quote in text)
            if has_failed:
                self._score_failure(line, words, command, scores)
        best = max(self.clues, key=scores.__getitem__, default=None)
        return best.gotcha if best and scores[best] else None

    def _score_failure(
        self, line: str, words: list[str], command: str, scores: dict[Clues, int]
    ) -> None:
        """Add what each gotcha's prose has of a line: all of it, a run of words, an identifier."""
        whole = _spaced(words) if _is_telling(words) else ""
        runs = _runs(distinctive(words))
        for clues in self.clues:
            if whole and whole in clues.text:
                scores[clues] += len(whole)
            scores[clues] += sum(map(len, runs & clues.runs))
        for identifier in set(re.findall(_IDENTIFIER, line)):
            naming = [clues for clues in self.clues if identifier in clues.identifiers]
            if identifier not in command and len(naming) <= _MAX_NAMING:
                for clues in naming:
                    scores[clues] += len(identifier)


def _has_any(output: str, symptoms: list[str]) -> bool:
    return any(has_symptom(output, symptom) for symptom in symptoms)


def _is_error(line: str) -> bool:
    return kind_of(line.strip()[:400]) in (OBSTACLE, RED, ERROR)


def _without_shell_blocks(body: str) -> str:
    """A gotcha's text without the commands of its shell blocks. Errors in them stay."""

    def kept_of(block: re.Match[str]) -> str:
        if block[2] not in _SHELL_LANGUAGES:
            return block[0]
        return "\n".join(filter(_is_error, block[3].split("\n")))

    return re.sub(_FENCE, kept_of, body)


def _quotes_in(text: str) -> Iterator[str]:
    """The lines of code blocks, what is in backticks or quotes, and lines that read as errors."""
    for block in re.finditer(_FENCE, text):
        yield from block[3].split("\n")
    prose = re.sub(_FENCE, "", text)
    yield from ("".join(groups) for groups in re.findall(_QUOTE, prose))
    yield from filter(_is_error, (line.lstrip("> ") for line in prose.split("\n")))


def _without_own_commands(quotes: Iterable[str], gotcha: NodeInfo) -> list[str]:
    """The quotes, less those that name the command which the gotcha guards.

    Such a quote has two words in a row from its `match` or `fires_on`, and is no error.
    """
    actions = [*gotcha.list_of("match"), *gotcha.list_of("fires_on")]
    pairs = {pair for action in actions for pair in pairwise(all_words(action))}
    return [
        quote
        for quote in quotes
        if pairs.isdisjoint(pairwise(all_words(quote))) or _is_error(quote)
    ]


def _phrases(quotes: Iterable[str]) -> list[str]:
    """The quotes that could not be from just any error, in the form in which lines are compared."""
    return sorted({_spaced(words) for words in map(all_words, quotes) if _is_telling(words)})


def _is_telling(words: list[str]) -> bool:
    """`command not found: timeout` is. `connection refused` and `no such file` are not."""
    count = len(distinctive(words))
    return count >= 3 or (count >= 1 and len(words) >= 4) or (count == 2 and len(words) == 3)


def _spaced(words: list[str]) -> str:
    """Words in a form in which `in` finds only whole ones."""
    return f" {' '.join(words)} "


def _runs(words: list[str]) -> set[str]:
    starts = range(len(words) - _WORDS_IN_A_ROW + 1)
    return {" ".join(words[start : start + _WORDS_IN_A_ROW]) for start in starts}


# What stays the same when a failure comes again.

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
