"""Telling whether an error is the one that a gotcha describes."""

from __future__ import annotations

import re
from itertools import pairwise

from otto.catalog.node import Node
from otto.graph.graph import Graph
from otto.text.frontmatter import body_of
from otto.text.terms import content_words
from otto.text.words import STOP_WORDS, plain

# Words that errors have whatever their cause.
_BOILERPLATE = """
bash call cannot code command denied directory err error errno errors exception exit exited fail
failed failure fatal file found last line module npm permission py python python3 raise recent sh
stderr stdout status traceback unable usr lib site packages bin warning
"""
_COMMON_WORDS = STOP_WORDS | set(_BOILERPLATE.split())
_END_SIZE = 4000  # characters that are read from each end of an error
_ERROR_CODE = r"\b(?:E(?:RR)?_[A-Z0-9_]{4,}|[A-Z]{1,6}-?\d{4,5})\b"
_ERROR_WORD = r"(?i:error|fatal|exception|denied|refused|not found|no such|undefined|panic)|\bFAIL"
# A stack frame, or the command as a host or a shell repeats it.
_ECHO = r'\s+(?:File "|at )|Command: |[$+]+ '
# What hosts, build tools and test runners say of every failure, whatever its cause.
_FOOTER = r"""(?x)
    (?: Directory | Signal | Background[ ]PIDs | Process[ ]Group[ ]PGID | Wall[ ]time ) :
  | (?i: exit[ ]code | exit[ ]status | process[ ]exited ) | \w+:[ ]\((?:none|empty)\)$
  | g?make (?:\[\d+\])? :[ ] (?: \*\*\*[ ](?:\[|Waiting) | Leaving | Entering | Target )
  | ninja:[ ]build[ ]stopped | collect2: | compilation[ ]terminated | .*linker[ ]command[ ]failed
  | npm[ ](?:error|ERR!)[ ]+ (?: A[ ]complete[ ]log | \S*_logs | Lifecycle | Exit[ ]status
      | Failed[ ]at | This[ ]is[ ]probably | To[ ]see | npm[ ]run
      | (?:code|errno|syscall|path|command|workspace|location)[ ] )
  | (?:error[ ]|ELIFECYCLE\s+) Command[ ]failed | info[ ]Visit
  | error:[ ](?:could[ ]not[ ]compile | aborting[ ]due | test[ ]failed) | For[ ]more[ ]information
  | [=!_\s]* (?:Found[ ]|Interrupted:[ ]|✖[ ])? \d+[ ](?:failed|passed|error|warning|problem)
  | [=!_]{3,} | Ran[ ]\d+[ ]test | FAILED[ ]\( | FAIL(?:$|\t) | test[ ]result:
  | (?:Tests|Test[ ]Suites|Snapshots|Time): | Ran[ ]all[ ]test | BUILD[ ]FAILED | FAILURE:[ ]Build
"""
_SHELL_BLOCK = r"(?ms)^ *(```|~~~) *(?:sh|bash|zsh|shell|powershell) *$.*?(?:^ *\1|\Z)"
# A command in a gotcha's text: after a prompt, after "run", or with a flag or a variable.
_COMMAND = r"""(?mx)
    ^[ ]*\$[ ].* | \b(?i:run|rerun|running|use|try)\s+`[^`\n]+`
  | `(?: [A-Z_]+=[^`\n]* | [a-z./][^`:\n]*?[ ]--?[a-z][^`\n]* )`
"""


def gotcha_for(graph: Graph, error: str, command: str = "") -> Node | None:
    """The gotcha that quotes most of an error: three distinctive words in a row, or an error code.

    Words of the command do not count. Output often repeats a command, and a gotcha names the
    ones that cause and cure it, so sharing one says nothing of the error.
    """
    lines = _specific_lines(error[:_END_SIZE] + "\n" + error[_END_SIZE:][-_END_SIZE:])
    trigrams = {trigram for line in lines for trigram in _trigrams(line)}
    trigrams -= _trigrams(command[:_END_SIZE])
    codes = {code for code in re.findall(_ERROR_CODE, "\n".join(lines)) if code not in command}
    if not trigrams and not codes:
        return None
    best = None
    best_count = 0
    for gotcha in graph.active_gotchas:
        text = _without_commands(gotcha.description, body_of(graph.unmasked_text(gotcha)))
        shared = trigrams & _trigrams(text)
        quoted_trigrams = [trigram for trigram in shared if not _is_in_tripwire(trigram, gotcha)]
        quoted_codes = [code for code in codes if code in text]
        count = len(quoted_trigrams) + len(quoted_codes)
        if count > best_count:
            best = gotcha
            best_count = count
    return best


def key_line(error: str) -> str:
    """The line of an error that says most about its cause, or nothing if none does."""
    lines = [
        line.strip() for line in _specific_lines(error[-_END_SIZE:]) if _distinctive_words(line)
    ]
    for line in reversed(lines):
        if re.search(_ERROR_WORD, line):
            return line
    return lines[-1] if lines else ""


def signature(error_line: str) -> str:
    """What two occurrences of one failure share: its words, without numbers and paths."""
    return " ".join(_distinctive_words(re.sub(r"\S*[/\\][^\s:]*", "", error_line)))


def _without_commands(description: str, body: str) -> str:
    """A gotcha's text without its commands. Lines of a shell block that look like output stay."""

    def output_in(block: re.Match[str]) -> str:
        lines = block[0].split("\n")
        return "\n".join(line for line in lines if ": " in line or re.search(_ERROR_WORD, line))

    body = re.sub(_SHELL_BLOCK, output_in, body)
    return re.sub(_COMMAND, "", f"{description}\n{body}")


def _is_in_tripwire(words: tuple[str, ...], gotcha: Node) -> bool:
    """Whether two neighbours among these words are neighbours in its `match` or `fires_on`."""
    pairs = set(pairwise(words))
    actions = [*gotcha.list_of("match"), *gotcha.list_of("fires_on")]
    return any(pairs.intersection(pairwise(_distinctive_words(action))) for action in actions)


def _specific_lines(error: str) -> list[str]:
    """An error's lines without colours, stack frames, echoed commands and runners' footers."""
    lines = re.sub(r"(?m)\x1b\[[\d;]*[mK]|^Output: ", "", error).split("\n")
    return [
        line for line in lines if not re.match(_ECHO, line) and not re.match(_FOOTER, line.strip())
    ]


def _distinctive_words(text: str) -> list[str]:
    """A text's words, without numbers, single letters and those that any error could have."""
    words = content_words(plain(text), _COMMON_WORDS, split=lambda word: [word])
    return [word for word in words if len(word) > 1 and not word[0].isdigit()]


def _trigrams(text: str) -> set[tuple[str, ...]]:
    """Every three distinctive words in a row in a text."""
    words = _distinctive_words(text)
    return set(zip(words, words[1:], words[2:], strict=False))
