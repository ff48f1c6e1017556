"""What a trace keeps of a command, an error or a request.

A password can be any word in any place. So of a command, Otto keeps only the words that it can tell
are harmless. An error and a request are prose, and lose what may be a credential.
"""

from __future__ import annotations

import re
from itertools import takewhile

from otto.shell.command import Command
from otto.shell.reader import commands_in
from otto.shell.wrappers import WITH_SUBCOMMANDS, from_subcommand
from otto.text.display import one_line, shorten
from otto.text.secrets import PLAIN_MASK, find_possible_secrets, mask, mask_possible
from otto.usage.events import ANY_MASK, LONGEST_LINE

_LONGEST_READ = 20_000  # characters
_WORD = rf"""(?:{ANY_MASK}|[^\s;|&()<>'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*"|['"\\])+"""
_NAME_BEFORE_VALUE = r"-{0,2}[A-Za-z_][\w.-]*\+?="
_HARMLESS = r"""(?x)
    # Too short for a password: `true`, `main`, `80`.
    \S{0,5}
    # A flag. Several programs take a password straight after `-p`.
  | --[A-Za-z\d-]+ | -(?![pP])[A-Za-z-]+
    # A variable.
  | \$\{?\w+\}?
    # A path, a file's name or a version.
  | [\w.~*:@+$\[\]{}-]* (?: [/\\] [\w./\\~*:@+$\[\]{}-]* | \.[a-z]{1,5} | \d\.\d+ )
"""
_SUBCOMMAND = r"[a-z][a-z_]*(?:[:-][a-z\d]+)*"
_CREDENTIAL_WORD = r"(?i)pass|secret|token|auth|login|unlock|credential"
_PRINTERS = ("echo", "printf", "write-output")
# A sentence that speaks of a password, or gives a token or a key, and the rest of its paragraph.
_ABOUT_A_CREDENTIAL = r"""(?ix)
    \b (?: pass[ ]?(?:word|wd|phrase|code) | pwd? | pin[ ](?:code|number) | cred(?:ential)?s )\b
  | 密[码碼]
  | \b (?: secret(?![ ]masked) | token | key | login | pin ) (?: [ ]\S+ ){0,4}? [ ]?
    (?: \bis\b | [:=](?=.) ) (?! [ ]?\(secret[ ]masked )
  | \b (?: is | as ) [ ] (?: \S+[ ] ){1,3}? (?: secret | token | api[ ]key | pin ) \b (?! [ ]\w )
"""
_SENTENCE_LEFT_OUT = "(left out, since it may give a credential)"


def safe_line(text: str, longest: int = LONGEST_LINE) -> str:
    """Any text as one short line: `mysql -phunter2` gives `mysql -p(masked)`."""
    return shorten(one_line(mask_possible(text[:_LONGEST_READ].replace("\\\n", " "))), longest)


def safe_call(line: str, error: str = "") -> tuple[str, str]:
    """A command line with only its harmless words, and its error without the other ones.

    `DB=wombat make seed -j2 | tee db.log` gives `DB=(masked) make seed -j2 | tee db.log`.
    """
    line = line[:_LONGEST_READ]
    values = {line[start:end] for start, end, _ in find_possible_secrets(line)}
    line = mask_possible(line)
    commands = commands_of(line)
    names = {word for command in commands for word in _names_in(command)}
    piped = {word for command in commands for word in _piped_by(command)}

    def kept(match: re.Match[str]) -> str:
        word = match[0]
        name = re.match(_NAME_BEFORE_VALUE, word)
        value = word[name.end() :] if name else word
        if word in names or (word not in piped and _is_harmless(value)):
            return word
        values.add(value)
        return word.removesuffix(value) + ('"…"' if " " in value else PLAIN_MASK)

    line = re.sub(_WORD, kept, line)
    for value in sorted({value.strip("\"'") for value in values}, key=len, reverse=True):
        if len(value) > 5:
            error = error.replace(value, PLAIN_MASK)
    return line, mask_possible(error)


def safe_request(prompt: str) -> str:
    """A prompt without what may be a credential, and without the sentences that speak of one."""
    paragraphs = re.split(r"(?<!:)\n\n+", mask(prompt))
    for number, paragraph in enumerate(paragraphs):
        if mention := re.search(_ABOUT_A_CREDENTIAL, paragraph):
            earlier = re.match(r"(?s).*(?:[.!?] |\n)", paragraph[: mention.start()])
            paragraphs[number] = (earlier[0] if earlier else "") + _SENTENCE_LEFT_OUT
    return mask_possible("\n\n".join(paragraphs))


def commands_of(traced_line: str) -> tuple[Command, ...]:
    """The commands of a traced line. `(masked)` would read as a subshell, so it becomes `…`."""
    return commands_in(re.sub(ANY_MASK, "…", traced_line))


def _is_harmless(value: str) -> bool:
    is_quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "\"'"
    return bool(re.fullmatch(_HARMLESS, re.sub(ANY_MASK, "", value[1:-1] if is_quoted else value)))


def _names_in(command: Command) -> list[str]:
    """A command's programs and subcommands: `uv`, `run`, `alembic` and `upgrade`."""
    names = []
    for start in command.layers:
        program, *arguments = command.written[start:]
        if "=" in program or " " in program:
            continue
        words = from_subcommand(program, arguments)
        if words[:1] in (["install"], ["add"]):  # all that follows names packages
            words = [word for word in words if not word.startswith("-")]
        else:
            words = words[: 3 if program in WITH_SUBCOMMANDS else 1 if "/" in program else 2]
        names.append(program)
        for word in takewhile(lambda word: re.fullmatch(_SUBCOMMAND, word), words):
            if program in _PRINTERS or re.search(_CREDENTIAL_WORD, names[-1]):
                break
            names.append(word)
    return names


def _piped_by(command: Command) -> list[str]:
    """The words that a command hands to another as its input, however short they are."""
    if command.program.lower() in _PRINTERS and (command.operator == "|" or command.redirects):
        return [word for word in command.written[command.start + 1 :] if not word.startswith("-")]
    return [command.input, f"'{command.input}'", f'"{command.input}"'] if command.input else []
