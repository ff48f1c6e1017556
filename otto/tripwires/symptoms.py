"""Finding the gotcha that explains a call's output, and recognising an error that recurs."""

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
from otto.tripwires.failures import CHECK_FAILED, ERROR, OBSTACLE, ShellCall, kind_of
from otto.tripwires.patterns import has_symptom

_MAX_ERROR_LINES = 10
_NGRAM_LENGTH = 4  # this many distinctive words in a row count as quoting an error
_MAX_GOTCHAS_PER_IDENTIFIER = 2  # an identifier in more gotchas than this is too common
_MAX_COMMAND_LENGTH = 2000
_MAX_ERROR_LENGTH = 400
_CODE_BLOCK = r"(?ms)^ *(```|~~~) *(?P<language>\w*)[^\n]*\n(?P<content>.*?)(?:^ *\1|\Z)"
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


class SymptomFinder:
    """Finds the gotchas that a call's output points to, for both the hooks and `replay`."""

    def __init__(self, clues: list[_Clues]) -> None:
        self.clues = clues
        # A quick filter: for each symptom and quoted error, the words that output must contain.
        self.needles: list[list[str]] = []
        for gotcha_clues in clues:
            for text in (*gotcha_clues.symptoms, *gotcha_clues.errors):
                if words := text.lower().split():
                    self.needles.append(sorted(words, key=len, reverse=True))

    @classmethod
    def of(cls, graph: Graph | None) -> SymptomFinder:
        if graph is None:
            return cls([])
        gotchas = graph.active_gotchas
        return cls([_Clues(gotcha, body_of(graph.unmasked_text(gotcha))) for gotcha in gotchas])

    def gotchas_for(self, call: ShellCall) -> list[NodeInfo]:
        """The gotchas whose `symptom` is in the output, or else the one that best quotes it."""
        if not self.clues or not call.own_output:
            return []
        output = call.own_output
        if call.result.has_words_of_any(self.needles):  # those of a symptom or a quoted error
            if found := [clues.gotcha for clues in self.clues if clues.has_symptom_in(output)]:
                return found
        elif not call.has_failed:
            return []
        lines = call.output.error_lines()[:_MAX_ERROR_LINES]
        best = self._best_for(lines, call.line, call.has_failed)
        return [best] if best else []

    def covers(self, cause: str) -> bool:
        """Whether a gotcha would be offered for a failure with this cause."""
        has_its_symptom = any(clues.has_symptom_in(cause) for clues in self.clues)
        return has_its_symptom or self._best_for([cause], command="", has_failed=True) is not None

    def _best_for(self, lines: list[str], command: str, has_failed: bool) -> NodeInfo | None:
        """The gotcha whose text quotes the most characters of these error lines, or None.

        Lines and identifiers that merely repeat the command do not count. If the call did not fail,
        only a quote that itself looks like an error counts.
        """
        scores = dict.fromkeys(self.clues, 0)
        command_text = _spaced(all_words(command[:_MAX_COMMAND_LENGTH])) if lines else ""
        for line in lines:
            words = all_words(line)
            text = _spaced(words)
            if text in command_text:
                continue
            for clues in self.clues:
                quotes = clues.quotes if has_failed else clues.errors
                scores[clues] += sum(len(quote) for quote in quotes if quote in text)
            if has_failed:
                self._add_partial_matches(line, words, command, scores)
        best = max(self.clues, key=scores.__getitem__, default=None)
        return best.gotcha if best and scores[best] else None

    def _add_partial_matches(
        self, line: str, words: list[str], command: str, scores: dict[_Clues, int]
    ) -> None:
        """Add to each gotcha's score the length of what its text shares with an error line.

        That may be the whole line, n-grams of its `words`, or an identifier that few gotchas have.
        """
        whole = _spaced(words) if _is_specific(words) else ""
        ngrams = _ngrams(_distinctive(words))
        for clues in self.clues:
            if whole and whole in clues.text:
                scores[clues] += len(whole)
            scores[clues] += sum(map(len, ngrams & clues.ngrams))
        for identifier in set(re.findall(_IDENTIFIER, line)):
            owners = [clues for clues in self.clues if identifier in clues.identifiers]
            if identifier not in command and len(owners) <= _MAX_GOTCHAS_PER_IDENTIFIER:
                for clues in owners:
                    scores[clues] += len(identifier)


class _Clues:
    """What identifies a gotcha in output: its `symptom`, and its text's quotes and identifiers."""

    def __init__(self, gotcha: NodeInfo, body: str) -> None:
        self.gotcha = gotcha
        self.symptoms = gotcha.list_of("symptom")
        text = re.sub(_COMMAND, "", f"{gotcha.description}\n{_without_shell_blocks(body)}")
        words = all_words(text)
        self.text = _spaced(words)
        self.ngrams = _ngrams(_distinctive(words))
        self.identifiers = set(re.findall(_IDENTIFIER, text))
        quotes = _without_own_commands(_quotes_in(text), gotcha)
        self.quotes = _phrases(quotes)
        # A quoted error is looked for in any output; the other quotes only after a failure.
        self.errors = _phrases(quote for quote in quotes if _is_error(quote))

    def has_symptom_in(self, text: str) -> bool:
        return any(has_symptom(text, symptom) for symptom in self.symptoms)


def _is_error(line: str) -> bool:
    return kind_of(line.strip()[:_MAX_ERROR_LENGTH]) in (OBSTACLE, CHECK_FAILED, ERROR)


def _without_shell_blocks(body: str) -> str:
    """A gotcha's body with each shell code block reduced to its error lines."""

    def errors_only(block: re.Match[str]) -> str:
        if block["language"] not in _SHELL_LANGUAGES:
            return block[0]
        return "\n".join(filter(_is_error, block["content"].split("\n")))

    return re.sub(_CODE_BLOCK, errors_only, body)


def _quotes_in(text: str) -> Iterator[str]:
    """The lines of code blocks, text in backticks or quotes, and lines that look like errors."""
    for block in re.finditer(_CODE_BLOCK, text):
        yield from block["content"].split("\n")
    prose = re.sub(_CODE_BLOCK, "", text)
    yield from ("".join(groups) for groups in re.findall(_QUOTE, prose))
    yield from filter(_is_error, (line.lstrip("> ") for line in prose.split("\n")))


def _without_own_commands(quotes: Iterable[str], gotcha: NodeInfo) -> list[str]:
    """The quotes, except those of the command that the gotcha warns about.

    Such a quote has two consecutive words from `match` or `fires_on`, and is not an error.
    """
    actions = [*gotcha.list_of("match"), *gotcha.list_of("fires_on")]
    pairs = {pair for action in actions for pair in pairwise(all_words(action))}
    return [
        quote
        for quote in quotes
        if pairs.isdisjoint(pairwise(all_words(quote))) or _is_error(quote)
    ]


def _phrases(quotes: Iterable[str]) -> list[str]:
    """The quotes that are specific enough to identify an error, in `_spaced` form."""
    return sorted({_spaced(words) for words in map(all_words, quotes) if _is_specific(words)})


def _is_specific(words: list[str]) -> bool:
    """Whether the words identify one error.

    The fewer of them are distinctive, the more words it takes. `command not found: timeout` is
    specific. `connection refused` and `no such file` are not.
    """
    count = len(_distinctive(words))
    return (count >= 2 and len(words) >= 3) or (count >= 1 and len(words) >= 4)


def _spaced(words: list[str]) -> str:
    """The words joined and surrounded by spaces, so that `in` matches only whole words."""
    return f" {' '.join(words)} "


def _ngrams(words: list[str]) -> set[str]:
    starts = range(len(words) - _NGRAM_LENGTH + 1)
    return {" ".join(words[start : start + _NGRAM_LENGTH]) for start in starts}


# Normalising an error, so that two occurrences compare equal.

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
_NUMBER = r"\b(?:\d[\w.]*|(?=[a-f]*\d)[0-9a-f]{7,})"  # also a version or a hash
# Punctuation left at the ends of a piece of a line when a path or number is cut out.
_LOOSE_ENDS = r"^[ :'\"`,.)\]]+|(?:[ :(\[]|(?<= )['\"`])+$"


def all_words(text: str) -> list[str]:
    """A text's words in lower case, without paths and numbers."""
    text = re.sub(_PATH, " ", text) if "/" in text or "\\" in text else text
    words = content_words(text.lower(), stop_words=(), split=lambda word: [word])
    return [word for word in words if not word[0].isdigit()]


def _distinctive(words: list[str]) -> list[str]:
    """The words without single letters, stop words and those common to all errors."""
    return [word for word in words if len(word) > 1 and word not in _COMMON_WORDS]


def signature(cause: str) -> str:
    """A key shared by all occurrences of an error: its words, without numbers and paths."""
    return " ".join(all_words(re.sub(_NUMBER, " ", re.sub(_SHELL_PREFIX, "", cause))))


def symptom_of(causes: list[str]) -> str:
    """The longest specific phrase that all these error lines share, or "" if there is none.

    It contains no folder and no number, so that it also matches on another machine.
    """
    cause = re.sub(_SHELL_PREFIX, "", causes[0])
    pieces = []
    for varying in (_FOLDER, _PATH):  # first keeping the names of files, then without them
        for piece in re.split(rf"{varying}|{_NUMBER}|{ANY_MASK}|…", cause):
            pieces.append(re.sub(_LOOSE_ENDS, "", piece))
    shared = [piece for piece in pieces if all(piece in other for other in causes)]
    specific = [piece for piece in shared if " " in piece and _distinctive(all_words(piece))]
    return max(specific, key=len, default="")
