"""Telling whether an error is the one that a gotcha describes."""

from __future__ import annotations

import re
from itertools import pairwise

from otto.catalog.node import Node
from otto.graph.graph import Graph
from otto.text.frontmatter import body_of
from otto.text.words import STOP_WORDS, is_unspaced, pairs_of, plain, words_of

# Words that errors have whatever their cause.
_BOILERPLATE = """
bash call cannot code command denied directory err error errno errors exception exit exited fail
failed failure fatal file found last line module npm permission py python python3 raise recent sh
stderr stdout status traceback unable usr lib site packages bin warning
"""
_COMMON = STOP_WORDS | set(_BOILERPLATE.split())
_RUN = 3
_LONGEST = 4000  # from each end of an error
_CODE = r"\b(?:E(?:RR)?_[A-Z0-9_]{4,}|[A-Z]{1,6}-?\d{4,5})\b"
_ALARM = r"(?i:error|fatal|exception|denied|refused|not found|no such|undefined|panic)|\bFAIL"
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
    """The gotcha that quotes most of the error: three telling words in a row, or its code.

    Output often repeats a command, and a gotcha names the ones that cause and cure it. That the
    two share a command says nothing of the error.
    """
    lines = _own_lines(error[:_LONGEST] + "\n" + error[_LONGEST:][-_LONGEST:])
    runs = {run for line in lines for run in _runs(_telling(line))}
    runs -= _runs(_telling(command[:_LONGEST]))
    codes = {code for code in re.findall(_CODE, "\n".join(lines)) if code not in command}
    best, most = None, 0
    for node in graph.active_gotchas if runs or codes else ():
        text = _symptoms(node, graph.unmasked_text(node))
        quoted = [run for run in runs & _runs(_telling(text)) if not _is_action(node, run)]
        if (shared := len(quoted) + sum(code in text for code in codes)) > most:
            best, most = node, shared
    return best


def _symptoms(gotcha: Node, text: str) -> str:
    """Its description and its body, less the commands. A shell block may hold output as well."""

    def output(block: re.Match[str]) -> str:
        return "\n".join(line for line in block[0].split("\n") if re.search(f": |{_ALARM}", line))

    body = re.sub(_SHELL_BLOCK, output, body_of(text))
    return re.sub(_COMMAND, "", f"{gotcha.description}\n{body}")


def _is_action(gotcha: Node, run: tuple[str, ...]) -> bool:
    """Whether two of these words are in a row in what sets the gotcha off."""
    actions = (*gotcha.list_of("match"), *gotcha.list_of("fires_on"))
    return any(set(pairwise(run)) & set(pairwise(_telling(one))) for one in actions)


def key_line(error: str) -> str:
    """The line of an error that says most about its cause, or nothing if none does."""
    lines = [line.strip() for line in _own_lines(error[-_LONGEST:]) if _telling(line)]
    marked = [line for line in lines if re.search(_ALARM, line)]
    return (marked or lines or [""])[-1]


def signature(error_line: str) -> str:
    """What two occurrences of one failure share: its words, without numbers and paths."""
    return " ".join(_telling(re.sub(r"\S*[/\\][^\s:]*", "", error_line)))


def _own_lines(error: str) -> list[str]:
    """The lines that belong to this failure, without their colours."""
    lines = re.sub(r"(?m)\x1b\[[\d;]*[mK]|^Output: ", "", error).split("\n")
    return [one for one in lines if not (re.match(_ECHO, one) or re.match(_FOOTER, one.strip()))]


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
