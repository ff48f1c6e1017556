"""Masking credentials in the commands, errors and requests that a trace stores.

A password can be any word of a command, so commands are filtered by an allowlist of harmless words.
Errors and requests are prose, and only what looks like a credential is masked in them.
"""

from __future__ import annotations

import re
from itertools import takewhile

from otto.text.display import one_line, shorten
from otto.text.secrets import PLAIN_MASK, find_possible_secrets, mask, mask_possible
from otto.tripwires.events import ANY_MASK, MAX_LINE_LENGTH
from otto.tripwires.shell_command import (
    WITH_SUBCOMMANDS,
    ShellCommand,
    from_subcommand,
    is_assignment,
)
from otto.tripwires.shell_reader import ECHOES, commands_in

_MAX_READ_LENGTH = 20_000  # characters
# A word of a command line, with its quotes. `(masked)` counts as part of a word, not a subshell.
_WORD = rf"""(?:{ANY_MASK}|[^\s;|&()<>'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*"|['"\\])+"""
_NAME_BEFORE_VALUE = r"-{0,2}[A-Za-z_][\w.-]*\+?="  # `NAME=` or `--flag=`
_MIN_SECRET_LENGTH = 6
_HARMLESS = r"""(?x)
    # Too short for a password: `true`, `main`, `80`.
    \S{0,5}
    # A flag. Several programs take a password straight after `-p` or `-w`.
  | --[A-Za-z\d-]+ (?:=\S{0,5})? | -(?![pPw])[A-Za-z-]{0,12}
    # A variable, or a version.
  | \$\{?\w+\}? | (?:[a-z@/-]+(?:@|==))? v?\d+(?:\.\d+)+
    # A path that plainly is one, or that has only lower-case letters.
  | (?: [/~] | \.\.?[/\\] | \$\{?\w+\}?/ | [A-Z]:\\ ) [\w./\\*@\[\]{}-]*
  | [a-z_.*-]* / [a-z_./*-]*
"""
_FILE_NAME = r"[\w./\\*\[\]-]*\.[a-z]{1,4}(?:::\w+)*"
_ENVIRONMENT = r"\w+_ENV=[a-z]+"  # such as `NODE_ENV=production`
_SUBCOMMAND = r"[a-z][a-z_]*(?:[:-][a-z\d]+)*"
# After a program or a subcommand with such a name, the next word may be the credential itself.
_CREDENTIAL_WORD = r"(?i)pass|secret|token|auth|login|unlock|credential"
_PASSWORD = r"(?: pass[ ]?(?:word|wd|phrase|code) | pw | pin(?:[ ]code)? | cred(?:ential)?s )"
_KEY = r"(?: secret(?![ ]masked) | token | (?:api|access|license|encryption)[ ]key | login | pass )"
# Phrases that disclose a credential, unlike `the primary key is` or `never log passwords`.
_GIVES_A_CREDENTIAL = rf"""(?imx)
    \b (?: {_PASSWORD} (?: [ ]\S+ ){{0,4}}? | {_KEY} (?: [ ](?:for|of|to) (?:[ ]\S+){{1,4}}? )? )
    (?: [ ](?:is|was)\b | s?[ ]?[:=] ) (?! [ ]?\(secret[ ]masked )
  | \b (?: creds | credentials ) (?: [ ]\S+ ){{0,4}}? [ ]are\b
  | \b (?: is | as ) [ ] (?: \S+[ ] ){{1,3}}? (?: {_PASSWORD} | {_KEY} ) \b (?! [ ](?!for\b)\w )
  | \b (?: with | using | and ) [ ] (?:the[ ])? {_PASSWORD} [ ]
  | \b {_PASSWORD} [ ] (?:to[ ])? \S+ (?: $ | (?<=[.,]) )
  | \b (?: log | sign ) [ ]?in [ ] [^.\n]{{0,80}}? \b with \b
  | 密[码碼]
"""
_WORD_AND_NUMBER = r"\b(?=\w{7})[A-Za-z]{4,}\d{2,}\b"  # such as `wombat77`
_SENTENCE_LEFT_OUT = "(left out, since it may give a credential)"


def safe_line(text: str, max_chars: int = MAX_LINE_LENGTH) -> str:
    """The text masked and shortened to one line: `mysql -phunter2` gives `mysql -p(masked)`."""
    joined = text[:_MAX_READ_LENGTH].replace("\\\n", " ")
    return shorten(one_line(mask_possible(joined)), max_chars)


def safe_call(line: str, error: str = "") -> tuple[str, str]:
    """The line with all but its harmless words masked, and the error with the same words masked.

    `DB=wombat make seed -j2 | tee db.log` gives `DB=(masked) make seed -j2 | tee db.log`.
    """
    line = line[:_MAX_READ_LENGTH]
    secrets = {line[start:end] for start, end, _ in find_possible_secrets(line)}
    line = mask_possible(line)
    commands = commands_in_masked(line)
    program_words = {word for command in commands for word in _program_words(command)}
    piped = {word for command in commands for word in _piped_words(command)}

    def mask_word(match: re.Match[str]) -> str:
        word = match[0]
        name = re.match(_NAME_BEFORE_VALUE, word)
        value = word[name.end() :] if name else word
        if word in program_words or (word not in piped and _is_harmless(word, value)):
            return word
        secrets.add(value)
        return word.removesuffix(value) + ('"…"' if " " in value else PLAIN_MASK)

    line = re.sub(_WORD, mask_word, line)
    for value in sorted({value.strip("\"'") for value in secrets}, key=len, reverse=True):
        if len(value) >= _MIN_SECRET_LENGTH:
            error = error.replace(value, PLAIN_MASK)
    return line, mask_possible(error)


def safe_request(prompt: str) -> str:
    """A prompt with possible credentials masked.

    If a sentence discloses a credential, the paragraph is cut off from that sentence on.
    """
    paragraphs = re.split(r"(?<!:)\n\n+", mask(prompt))  # text after `password:` stays with it
    for number, paragraph in enumerate(paragraphs):
        if mention := re.search(_GIVES_A_CREDENTIAL, paragraph):
            sentences_before = re.match(r"(?s).*(?:[.!?] |\n)", paragraph[: mention.start()])
            kept = sentences_before[0] if sentences_before else ""
            paragraphs[number] = kept + _SENTENCE_LEFT_OUT
    masked = mask_possible("\n\n".join(paragraphs))
    return re.sub(_WORD_AND_NUMBER, PLAIN_MASK, masked)  # a word like `wombat77` may be a password


def commands_in_masked(traced_line: str) -> tuple[ShellCommand, ...]:
    """The commands of a masked line. `(masked)` would parse as a subshell, so it becomes `…`."""
    return commands_in(re.sub(ANY_MASK, "…", traced_line))


def _is_harmless(word: str, value: str) -> bool:
    """Whether a word can be stored. `value` is what follows its `NAME=`, or else the whole word."""
    is_quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "\"'"
    bare = re.sub(ANY_MASK, "", value[1:-1] if is_quoted else value)
    is_file = re.fullmatch(_FILE_NAME, bare) and not is_assignment(word)
    return bool(is_file or re.fullmatch(_HARMLESS, bare) or re.fullmatch(_ENVIRONMENT, word))


def _program_words(command: ShellCommand) -> list[str]:
    """The words that name what a command runs, which are safe to store unmasked.

    These are each wrapper and program, and the subcommands after it: `uv run alembic upgrade` gives
    all four. They stop at a word such as `login`, since the next may be the credential.
    """
    names = []
    for start in command.layer_starts:
        program, *arguments = command.typed_words[start:]
        if "=" in program or " " in program:  # an assignment or a phrase
            continue
        words = from_subcommand(program, arguments)
        if words[:1] in (["install"], ["add"]):  # all that follows names packages
            words = [word for word in words if not word.startswith("-")]
        elif program in WITH_SUBCOMMANDS:
            words = words[:3]
        else:  # a project's own script may take anything first
            words = [] if "/" in program else words[:1]
        names.append(program)
        for word in takewhile(lambda word: re.fullmatch(_SUBCOMMAND, word), words):
            if program in ECHOES or re.search(_CREDENTIAL_WORD, names[-1]):
                break
            names.append(word)
    return names


def _piped_words(command: ShellCommand) -> list[str]:
    """The words that a command feeds to a program's input. Even short ones may be passwords."""
    if command.program.lower() in ECHOES and (command.operator == "|" or command.redirects):
        arguments = command.typed_words[command.program_index + 1 :]
        return [word for word in arguments if not word.startswith("-")]
    # A here-string, as in `<<< 'word'`, in each way that the line may have quoted it.
    return [command.input, f"'{command.input}'", f'"{command.input}"'] if command.input else []
