"""Whether a shell call failed, and which line of its output gives the cause."""

from __future__ import annotations

import re
from functools import cached_property, lru_cache

from otto.tripwires.result import FAILED, PLACE_IN_FILE, TROUBLE_WORDS, UNFINISHED, UNKNOWN, Result
from otto.tripwires.shell_command import ShellCommand, only_reads
from otto.tripwires.shell_reader import commands_in
from otto.tripwires.shell_syntax import SUBSTITUTION

# The kinds of line in a command's output.
#
# Lines are told apart by their shape and by how they open. Output is full of the word "error" that
# reports none: in source code, in the names of tests, in the help of a flag.

# Lines that may give a failure's cause, the most telling first.
OBSTACLE = "obstacle"  # something is missing, refused or misspelled
RED = "red"  # a test failed, or a compiler or linter found fault with the code
ERROR = "error"  # any other error
# Lines that give only a verdict.
TALLY = "tally"  # so many tests or checks failed
CLOSING = "closing"  # a runner says that what it ran failed
PASSED = "passed"  # the tests passed

_FAULTS = r"(?:fail(?:ed|ing|ures?)?|errors?|error\(s\)|problems?|issues?|offenses?)"
_STEP = (
    r"(?:task|script|command|build|tests?|checks?|job|step|target|hook|process|merge|compilation)"
)
_PLACE = r"\S+\.\w+"  # a file's name

# Each pattern is tried at the start of a line, and has an example of one.
_TALLY_PATTERNS = (
    # === 1 failed, 3 passed;  Found 2 errors.;  12 files inspected, 3 offenses detected
    rf"(?i:\W*(?:(?:found|tests?|test suites|test files|interrupted|executed):? +)?"
    rf"(?:\d+ [a-z ]+, (?:with )?)*[1-9]\d* {_FAULTS}"
    r"(?! \((?:0 errors|\d+ fixed, 0))(?:$| ?[,.:;(|]| in | generated| found| detected))",
    r"(?:Failed!|Tests(?: run)?:).*(?:Failed|Failures|Errors): +[1-9]",  # Tests: 9, Failures: 1
    r"FAIL\t.*s$|FAILED \(|FAILURES!|test result: FAILED",
    r"\W*(?:Some errors|Format issues|Code style issues|\d+ files? would be reformatted)",
)
_CLOSING_PATTERNS = (
    # error: script "lint" exited with code 1;  exit status 2;  exit=1
    r"\S.{0,100}?\b(?i:exit(?:ed)?(?: with)?(?: a)?(?: non-zero)?(?: exit)?"
    r" (?:code|status):?) [1-9]\d*\W*$",
    r"(?i:\W*exit(?: code| status)?[:= ] ?[1-9]\d*$)",
    # husky - pre-commit script failed (code 2);  BUILD FAILED in 2s. It does not say why.
    rf"(?i:\W*(?:\S+ +){{0,3}}{_STEP}(?: \S+){{0,2}}? fail(?:ed|ure)\b(?!.*: \S))",
    r"FAIL(?:$|\t)|FAILURE:|\W*ELIFECYCLE|Failed to compile|Execution failed for task",
    r"g?make(?:\[\d+\])?: \*\*\* (?:\[|Waiting)|ninja: build stopped|collect2:",
    r"error: (?:could not compile|aborting due|failed to push)|.{0,20} Failed with errors",
    r"npm (?:error|ERR!)(?:$| +(?:Failed at|Lifecycle|This is probably|npm run))",
    r"npm (?:error|ERR!) +(?:code|errno|syscall|path|command|workspace|location) ",
)
_PASSED_PATTERNS = (
    r"\W*(?:0 fail|ok\s|PASS$|OK\b|test result: ok)",
    r"\W*(?:Tests?:? +)?\d+ (?:passed|passing)",  # Tests: 21 passed, 21 total
    r"BUILD SUCCESS|Build succeeded|Successfully (?:installed|built)",
)
_RED_PATTERNS = (
    # --- FAIL: TestTide;  FAILED a.py::test_tide;  not ok 3;  E   KeyError
    r"\s*(?:-* ?FAIL(?:ED)?[: ](?!\W*\d+$)|\(fail\)|not ok |E {3}|rspec \./)",
    r".*(?:\.\.\. ?(?:FAIL|FAILED|Failed)| FAILED +\[[ \d]+%\])$",  # test tides ... FAILED
    r"\s*[✗✘✖×❌] (?!\d|\[ERROR)",  # × Formatter would have printed
    r"\s*(?:\w*Assertion\w*\b|error: expect\(|[Ww]ould reformat)",
    # app.go:12:5: unused;  app.ts(3,1): error. `grep -n` gives no column, or no space after it.
    rf"(?:\s*|vet: |e: ){_PLACE}[(:]\d+[,:]\d+\)?:? (?!\s|\W*(?i:warning|note)\b)",
    rf"{_PLACE}:\d+: error",  # app.py:3: error: Name undefined
    r"\s*(?:\d+:\d+ +error |error •|error(?:\[\w+\]| TS\d+):|Type error:)",  # error[E0425]:
    r"[A-Z]{1,4}\d{3} (?:\[\*\] )?[A-Z`]",  # F401 [*] `os` imported but unused
)
_ERROR_PATTERNS = (
    # fatal: bad object;  mise ERROR no task;  psql:a.sql:3: ERROR:;  PHP Fatal error:
    r"\s{0,2}(?:[a-z./][\w./:-]* |PHP )?"
    r"(?:(?i:error|fatal|fatal error|panic)(?::| - )|(?:ERROR|FATAL)\b|ERR[_!])",
    r"\W{0,3}\[(?i:error|fatal)\]|level=(?:error|fatal)",  # ✘ [ERROR] Failed to bind
    # error Command "x" not found;  MSBUILD : error MSB1011;  ➤ YN0028: The lockfile
    r"(?:npm |\w+ : )?error [A-Za-z]|An error occurred|\W*YN00(?!0[0-7])\d\d: ",
    r"\s{0,2}[\w.]*(?:Error|Exception)(?::| \[|$)|.*\(\w+Error\)$",  # KeyError: 'size'
    r"Traceback \(|thread .* panicked at",
    r"(?:Error|Failed to|Unable to|Could not|Cannot|Module not) |\s+Cannot find ",
    r"(?i:(?:unknown|unrecognized) (?:\w+ )?(?:flag|command|option))",
    # open a.txt: permission denied
    r".*: (?i:no such file or directory|is a directory|permission denied|operation not permitted)$",
    r"[^#/]*(?i:connection (?:.* was )?refused)(?:$| - )",
    r"(?:\S.* )?(?:Segmentation fault|Killed|Terminated)(?:$|: \d| \()",
    r".*\(HTTP [45]\d\d\)$|curl: \(\d+\)|g?make(?:\[\d+\])?: \*\*\*",
    r"CONFLICT \(| ?! \[(?:remote )?rejected\]|The following paths are ignored",  # as git does
)
# A stack frame, a command as a runner repeats it, advice, a test that passed, or source code.
_ASIDE_PATTERNS = (
    r'\s+(?:File "|at |from )|#\d+ |Stack trace',
    r"\s*(?:[$+>] |\d+ *[|│]|//|# )",
    r"(?i:hint|help|note|info|warn(?:ing)?)\b",
    r"\s*(?:[✓✔?] |--- PASS|=== RUN)|.* PASSED\b",
    r".*[{(,;]$",
)
# `program: what went wrong`, as Unix tools, shells and cmdlets complain.
_COMPLAINT = r"(?:[a-z./][\w./-]*|\(eval\)|[A-Z]\w+-\w+)(?::\w+){0,2}(?:\[\d+\])? ?: "
# What makes an error or a complaint an obstacle, anywhere in the line.
_OBSTACLE = r"""(?ix) \b (?:
    not[ ] (?: found | permitted | installed | trusted | recognized | allowed | supported | set
             | available | up-to-date | running | a[ ]git[ ] )
  | no[ ] (?: such | module | matches | rule | tasks? | space | upstream ) | does[ ]?n[o']t[ ]exist
  | denied | refused | unauthorized | forbidden | already[ ]in[ ]use | file[ ]exists | read-only
  | externally.managed | timed[ ]out | missing[ ]script
  | (?: cannot | can't | could[ ]not | unable[ ]to ) [ ]\w+
  | (?: unknown | unrecognized | invalid | illegal | unexpected ) [ ] (?:\w+[ ])?
    (?: flag | option | argument | command | subcommand )
  | parse[ ]error | syntax[ ]error | bad[ ] (?: substitution | interpreter | pattern )
)"""
# Where to read on, and what a tool was doing. These come with a failure and explain none.
_SIGNPOST = r"""(?ix)
    \b (?: more[ ](?:information|info|details|help) | complete[ ]log | logs?[ ]w\w+[ ]written
         | _logs | to[ ]see[ ] | (?:entering|leaving)[ ]directory | compilation[ ]terminated )
  | ^ \W* (?: error\W+ )? (?: ran | (?:re-?)?run | try | finished | done | exit[ ]code | node\.js
                            | shell[ ]cwd | time[ ]elapsed | help[ ]\d | \d+ ) \b
"""
_TALLY = "|".join(_TALLY_PATTERNS)
_CLOSING = "|".join(_CLOSING_PATTERNS)
_PASSED = "|".join(_PASSED_PATTERNS)
_RED = "|".join(_RED_PATTERNS)
_ERROR = "|".join(_ERROR_PATTERNS)
_ASIDE = "|".join(_ASIDE_PATTERNS)


@lru_cache(maxsize=4096)
def kind_of(line: str) -> str | None:
    """The kind of a line, or None if it says nothing of how the command went."""
    if re.match(_TALLY, line):
        return TALLY
    if re.match(_PASSED, line):
        return PASSED
    if re.match(_RED, line):
        is_exception = line.startswith("E ")  # as pytest shows one
        return OBSTACLE if is_exception and re.search(_OBSTACLE, line) else RED
    if re.match(_ASIDE, line):
        return None
    if re.match(_CLOSING, line):
        return CLOSING
    is_error = re.match(_ERROR, line)
    if (is_error or re.match(_COMPLAINT, line)) and re.search(_OBSTACLE, line):
        return OBSTACLE
    if is_error:
        return CLOSING if re.search(_SIGNPOST, line) else ERROR
    return None


def could_be_cause(line: str) -> bool:
    """Whether a line that is of no kind still says something, as the last words of a program do."""
    if kind_of(line) or re.match(_ASIDE, line) or re.search(_SIGNPOST, line):
        return False
    return bool(re.search(r"\w\w\W+\w\w|[^\W\d]{6}", line))


# Whether a command's output shows a failure, and which line gives its cause.

_MAX_LINE_LENGTH = 400  # characters that are read of a line
_MAX_LINES = 40  # that are read closely, from each end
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
            return reason[1][:_MAX_LINE_LENGTH]  # as Gradle lays it out
        # Python prints the exception that ended the program last.
        index = -1 if _TRACEBACK in self._text else 0
        for wanted in (OBSTACLE, RED, ERROR):
            lines = [line for kind, line in self._marked if kind == wanted]
            if lines and not lines[index].startswith(_TRACEBACK):
                return lines[index]
        if self._has_red_checks:
            return ""  # the lines that named them have been cut off
        before_usage = re.split(r"(?im)^usage:", self._text)[0]
        lines = [_bare(line) for line in before_usage.split("\n")[-_MAX_LINES:]]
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
        if len(numbers) > 2 * _MAX_LINES:
            numbers = numbers[:_MAX_LINES] + numbers[-_MAX_LINES:]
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
    line = line[:_MAX_LINE_LENGTH].rstrip()
    prefix = line.startswith(("[", "│", "#")) and re.match(_PREFIX, line)
    return line[prefix.end() :] if prefix else line


# A shell call that has run, and whether it failed. The hook and `replay` both judge it here.

_SHELL_NAMES = ("sh", "bash", "zsh", "dash", "(eval)")
# A complaint that opens with the name of its program, and those that do not.
_TOOL_COMPLAINT = re.compile(r"\n(?P<line>(?:/[a-z/]*/)?(?P<name>[a-z(][a-z)]*|[A-Z]\w+-\w+) ?:.*)")
_BARE_COMPLAINTS = ("fatal: ", "error: ", "usage: git ", "unknown flag: ")


class ShellCall:
    def __init__(self, line: str, result: Result, is_powershell: bool = False) -> None:
        self.line = line
        self.result = result
        self.commands = commands_in(line, is_powershell)
        self.working = [command for command in self.commands if not only_reads(command)]

    @cached_property
    def own_output(self) -> str:
        """The output, but of a call that merely reads files only its programs' own complaints.

        What such a call prints is the files' text, which may hold any error.
        """
        if self.working:
            return self.result.output
        output = self.result.output
        own = [
            found["line"]
            for found in _TOOL_COMPLAINT.finditer(f"\n{output}")
            if self._is_own(found)
        ]
        opening = [line for line in output.split("\n", 3)[:3] if line.startswith(_BARE_COMPLAINTS)]
        return "\n".join(own + list(filter(self._is_own_opening, opening)))

    @cached_property
    def output(self) -> Output:
        return Output(self.own_output)

    @cached_property
    def has_failed(self) -> bool:
        """Whether its exit code or, where that may be hidden, its output shows a failure."""
        status = self.result.status
        if status == FAILED:
            return bool(self.working or self.own_output)  # `grep` fails merely by finding nothing
        is_code_hidden = status == UNKNOWN or any(map(_hides_exit_code, self.commands))
        if not (is_code_hidden and self.own_output and self.result.may_be_failure(self.line)):
            return False
        if self.own_output.startswith("usage: "):
            return not any(map(_asks_for_help, self.commands))
        return self.output.shows_failure()

    @property
    def has_worked(self) -> bool:
        """Whether it ran to its end without a failure."""
        went_to_background = any(command.operator == "&" for command in self.working)
        return self.result.status != UNFINISHED and not went_to_background and not self.has_failed

    def _is_own(self, complaint: re.Match[str]) -> bool:
        """Whether a complaint is from one of the programs, or from the shell about their words."""
        if complaint["name"] in _SHELL_NAMES:
            words = [word for command in self.commands for word in command.words if len(word) > 1]
            return any(word in complaint["line"] for word in words)
        return any(command.program == complaint["name"] for command in self.commands)

    def _is_own_opening(self, line: str) -> bool:
        """Whether an error that opens the output is the call's, and not the start of a file."""
        if self.result.status == FAILED or "\nusage: " in self.result.output[:500]:
            return True
        for command in self.commands:
            names_flag = any(f"'{word}'" in line for word in command.arguments if word[:1] == "-")
            is_gits = command.program in ("git", "gh") and not line.startswith("error: ")
            if names_flag or is_gits:
                return True
        return False


def _hides_exit_code(command: ShellCommand) -> bool:
    """Whether the line goes on if the command fails, as after `|`, `;` and `||`.

    So it does if a command fails in one of its words.
    """
    has_substitution = any(SUBSTITUTION in word for word in command.words)
    return has_substitution or (command.next is not None and command.operator != "&&")


def _asks_for_help(command: ShellCommand) -> bool:
    return "--help" in command.arguments or command.arguments[-1:] in (["-h"], ["help"])
