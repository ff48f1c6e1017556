"""Deciding whether a shell call failed, and which line of its output gives the cause."""

from __future__ import annotations

import re
from functools import cached_property, lru_cache

from otto.tripwires.events import TRIED, Event
from otto.tripwires.result import (
    FAILED,
    PLACE_IN_FILE,
    TROUBLE_WORDS,
    UNFINISHED,
    UNKNOWN,
    WORKED,
    Result,
)
from otto.tripwires.shell_command import Guards, ShellCommand, only_reads
from otto.tripwires.shell_reader import commands_in
from otto.tripwires.shell_syntax import SUBSTITUTION

_SHELL_NAMES = ("sh", "bash", "zsh", "dash", "(eval)")
# An error line that starts with its program's name, as in `cat: a.txt: No such file`.
_TOOL_COMPLAINT = re.compile(r"\n(?P<line>(?:/[a-z/]*/)?(?P<name>[a-z(][a-z)]*|[A-Z]\w+-\w+) ?:.*)")
# How errors start when they do not name their program.
_BARE_COMPLAINTS = ("fatal: ", "error: ", "usage: git ", "unknown flag: ")
_EXIT_CODE_VARIABLE = r"\$\?|\$\{(?i:pipestatus)\[\d\]\}"
_MAX_TRIED = 3  # TRIED events recorded per failure
_USAGE_WINDOW = 500  # characters within which a usage text shows that the error above is real


class ShellCall:
    """A command line and its result. `non_readers` are its commands that do more than read."""

    def __init__(self, line: str, result: Result, is_powershell: bool = False) -> None:
        self.line = line
        self.result = result
        self.commands = commands_in(line, is_powershell)
        self.non_readers = [command for command in self.commands if not only_reads(command)]

    @cached_property
    def own_output(self) -> str:
        """The output to search for errors. For a read-only call, just its programs' own errors.

        A call such as `cat build.log` prints a file's text, which may contain any error.
        """
        output = self.result.output
        if self.non_readers:
            return output
        complaints = _TOOL_COMPLAINT.finditer(f"\n{output}")
        lines = [found["line"] for found in complaints if self._is_own_complaint(found)]
        for line in output.split("\n", 3)[:3]:
            if line.startswith(_BARE_COMPLAINTS) and self._is_own_leading_error(line):
                lines.append(line)
        return "\n".join(lines)

    @cached_property
    def output(self) -> Output:
        return Output(self.own_output)

    @cached_property
    def has_failed(self) -> bool:
        """Whether the exit code shows a failure, or the output does if the code may be hidden."""
        status = self.result.status
        if status == FAILED:  # a reader also needs an error, as `grep` fails by finding nothing
            return bool(self.non_readers or self.own_output)
        is_code_hidden = status == UNKNOWN or any(map(_hides_exit_code, self.commands))
        if not (is_code_hidden and self.own_output and self.result.may_be_failure(self.line)):
            return False
        if self.own_output.startswith("usage: "):
            return not any(map(_asks_for_help, self.commands))  # unasked, it means bad arguments
        return self.output.shows_failure()

    @cached_property
    def has_worked(self) -> bool:
        """Whether the call ran to completion without failing."""
        went_to_background = any(command.operator == "&" for command in self.non_readers)
        return self.result.status != UNFINISHED and not went_to_background and not self.has_failed

    def is_try(self, since_failure: list[Event]) -> bool:
        """Whether the call may be a step towards the fix of a failure, and one of the first few."""
        does_something = self.non_readers or any(each.changed_files() for each in self.commands)
        tries = sum(event.kind == TRIED for event in since_failure)
        return bool(does_something) and tries < _MAX_TRIED

    def may_bear_on(self, since_failure: list[Event]) -> bool:
        """A quick filter: it is a try, or has the failure's program or first argument."""
        names = [command.program.rstrip("0123456789.") for command in self.commands]
        names += [word for command in self.commands for word in command.arguments[:1]]
        failed_line = since_failure[0].subject
        return self.is_try(since_failure) or any(name in failed_line for name in names if name)

    def has_succeeded(self, command: ShellCommand) -> bool:
        """Whether one of the line's commands worked: by the exit code, or else by the output."""
        last = self.commands[-1]
        decides_exit_code = last.operator != "&" and self._guards.guards(command, last)
        if decides_exit_code and self.result.status == WORKED:
            return True
        is_optional = command in self._guards.optional
        return self.has_worked and not is_optional and not self._echoes_failure_of(command)

    def _echoes_failure_of(self, command: ShellCommand) -> bool:
        """Whether the output has what `|| echo FAILED` or `; echo $?` prints after a failure."""
        while command.next and command.operator in ("&&", "|"):
            command = command.next
        if not command.next or command.next.program != "echo":
            return False
        pieces = re.split(_EXIT_CODE_VARIABLE, " ".join(command.next.arguments))
        if len(pieces) == 1 and not (command.operator == "||" and pieces[0]):
            return False
        line = r"[1-9]\d*".join(map(re.escape, pieces))
        return bool(re.search(rf"(?m)^{line}\r?$", self.result.output))

    @cached_property
    def _guards(self) -> Guards:
        return Guards(self.commands)

    def _is_own_complaint(self, complaint: re.Match[str]) -> bool:
        """Whether a line such as `cat: a: No such file` is this call's error, and not file text.

        It must name a program of the call or, if it is from the shell, quote a word of the call.
        """
        if complaint["name"] in _SHELL_NAMES:
            words = [word for command in self.commands for word in command.words if len(word) > 1]
            return any(word in complaint["line"] for word in words)
        return any(command.program == complaint["name"] for command in self.commands)

    def _is_own_leading_error(self, line: str) -> bool:
        """Whether an error atop the output is the call's own, and not a printed file's text.

        It is if the call failed, a usage text follows, or it quotes one of the call's flags. With
        git or gh, a start such as `fatal: ` is enough, but `error: ` is too common to tell.
        """
        if self.result.status == FAILED or "\nusage: " in self.result.output[:_USAGE_WINDOW]:
            return True
        for command in self.commands:
            names_flag = any(f"'{word}'" in line for word in command.arguments if word[:1] == "-")
            is_from_git = command.program in ("git", "gh") and not line.startswith("error: ")
            if names_flag or is_from_git:
                return True
        return False


@lru_cache(maxsize=1)
def shell_call_of(line: str, result: Result, is_powershell: bool) -> ShellCall:
    """The `ShellCall` for a result. Callers that ask in turn share the work on its output."""
    return ShellCall(line, result, is_powershell)


def _hides_exit_code(command: ShellCommand) -> bool:
    """Whether the line's exit code can be 0 though this command fails.

    That happens if `|`, `;` or `||` follows it, or if the failure is inside one of its `$(...)`.
    """
    has_substitution = any(SUBSTITUTION in word for word in command.words)
    return has_substitution or (command.next is not None and command.operator != "&&")


def _asks_for_help(command: ShellCommand) -> bool:
    return "--help" in command.arguments or command.arguments[-1:] in (["-h"], ["help"])


# Searching the output.

_MAX_LINE_LENGTH = 400  # characters; longer lines are truncated
_MAX_LINES = 40  # examined at each end of the output
_PASSING_WORDS = ("passed", "passing", "\npass\n", "\nok", ": ok", "succe")
_TRACEBACK = "Traceback (most"
_GRADLE_REASON = r"\* What went wrong:\n(?:.*\n)??> (.*)"
# A task runner's or logger's line prefix, such as `[lint] `, or the border of a box.
_PREFIX = r"\[(?!(?i:error|fatal)\])[^\]\s]{1,60}\]:? |│ |#\d+ [\d.]+ "


class Output:
    """A command's output, searched for errors."""

    def __init__(self, text: str) -> None:
        self._text = text.replace("\r\n", "\n").replace("\r", "\n")

    def shows_failure(self) -> bool:
        """Whether the output has a failed check, a runner's failure message or an error.

        An error followed by a "tests passed" line does not count, since tests provoke errors.
        """
        kinds = [kind for kind, _ in self._classified]
        if CHECK_FAILED in kinds or _FAILURE_COUNT in kinds or _RUNNER_FAILED in kinds:
            return True
        return bool(kinds) and kinds[-1] != _PASSED  # any other kind that is left is an error

    @cached_property
    def cause(self) -> str:
        """The line that best explains the failure, or "" if none does."""
        if reason := re.search(_GRADLE_REASON, self._text):
            return reason[1][:_MAX_LINE_LENGTH]
        # Python prints the exception that ended the program last.
        index = -1 if _TRACEBACK in self._text else 0
        for wanted in (OBSTACLE, CHECK_FAILED, ERROR):  # the most informative first
            lines = [line for kind, line in self._classified if kind == wanted]
            if lines and not lines[index].startswith(_TRACEBACK):
                return lines[index]
        if any(kind in (CHECK_FAILED, _FAILURE_COUNT) for kind, _ in self._classified):
            return ""  # checks failed, but the lines that name them were cut off
        return self._last_message()

    def _last_message(self) -> str:
        """The last line before any usage text that could be an error message, or else ""."""
        before_usage = re.split(r"(?im)^usage:", self._text)[0]
        lines = [_without_prefix(line) for line in before_usage.split("\n")[-_MAX_LINES:]]
        # Try indented lines last, since they only continue the line above.
        lines.reverse()
        lines.sort(key=lambda line: line[:1].isspace())
        return next((line.strip() for line in lines if _could_be_cause(line)), "")

    def error_lines(self) -> list[str]:
        """The lines that say what went wrong, the cause first."""
        lines = [line for kind, line in self._classified if kind in (OBSTACLE, CHECK_FAILED, ERROR)]
        return [line for line in dict.fromkeys([self.cause, *lines]) if line]

    @cached_property
    def _classified(self) -> list[tuple[str, str]]:
        """The kind and text of the lines that `kind_of` recognises: of many, only both ends."""
        numbers = self._candidate_line_numbers()
        if len(numbers) > 2 * _MAX_LINES:
            numbers = numbers[:_MAX_LINES] + numbers[-_MAX_LINES:]
        all_lines = self._text.split("\n")
        lines = [_without_prefix(all_lines[number]) for number in numbers]
        return [(kind, line.strip()) for line in lines if (kind := kind_of(line))]

    def _candidate_line_numbers(self) -> list[int]:
        """The indexes of the lines with a keyword or a place such as `a.go:12:5`.

        This filter is far faster than `kind_of`. It finds where such lines end, then counts lines.
        """
        text = f"\n{self._text.lower()}\n"
        line_ends = {line.end() for line in re.finditer(f"{PLACE_IN_FILE}.*", text)}
        for word in (*TROUBLE_WORDS, *_PASSING_WORDS):
            position = text.find(word)
            while position >= 0:
                end = text.find("\n", position + 1)
                line_ends.add(end)
                position = text.find(word, end)
        numbers = []
        number = -1  # since `text` starts with an added newline
        previous_end = 0
        for end in sorted(line_ends):
            number += text.count("\n", previous_end, end)
            numbers.append(number)
            previous_end = end
        return numbers


def _without_prefix(line: str) -> str:
    """The line, truncated, and without a prefix such as `[lint] `."""
    line = line[:_MAX_LINE_LENGTH].rstrip()
    prefix = line.startswith(("[", "│", "#")) and re.match(_PREFIX, line)
    return line[prefix.end() :] if prefix else line


# Classifying one line. This goes by the line's shape and how it starts, since the word "error"
# also appears in source code, test names and help text.

# Lines that may give a failure's cause, the most informative first.
OBSTACLE = "obstacle"  # something is missing, refused or misspelled
CHECK_FAILED = "red"  # a test failed, or a compiler or linter rejected the code
ERROR = "error"  # any other error
# Lines that give only a verdict.
_FAILURE_COUNT = "tally"  # a count of failed tests or checks
_RUNNER_FAILED = "closing"  # a runner says that what it ran failed
_PASSED = "passed"  # the tests passed

_PROBLEMS = r"(?:fail(?:ed|ing|ures?)?|errors?|error\(s\)|problems?|issues?|offenses?)"
_STEP = (
    r"(?:task|script|command|build|tests?|checks?|job|step|target|hook|process|merge|compilation)"
)
_FILE_NAME = r"\S+\.\w+"


def _any_of(*patterns: str) -> str:
    return "|".join(patterns)


# Each pattern is matched at the start of a line. The comments give example lines.
_FAILURE_COUNT_LINE = _any_of(
    # === 1 failed, 3 passed;  Found 2 errors.;  12 files inspected, 3 offenses detected
    rf"(?i:\W*(?:(?:found|tests?|test suites|test files|interrupted|executed):? +)?"
    rf"(?:\d+ [a-z ]+, (?:with )?)*[1-9]\d* {_PROBLEMS}"
    r"(?! \((?:0 errors|\d+ fixed, 0))(?:$| ?[,.:;(|]| in | generated| found| detected))",
    r"(?:Failed!|Tests(?: run)?:).*(?:Failed|Failures|Errors): +[1-9]",  # Tests: 9, Failures: 1
    r"FAIL\t.*s$|FAILED \(|FAILURES!|test result: FAILED",
    r"\W*(?:Some errors|Format issues|Code style issues|\d+ files? would be reformatted)",
)
_RUNNER_FAILED_LINE = _any_of(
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
_PASSED_LINE = _any_of(
    r"\W*(?:0 fail|ok\s|PASS$|OK\b|test result: ok)",
    r"\W*(?:Tests?:? +)?\d+ (?:passed|passing)",  # Tests: 21 passed, 21 total
    r"BUILD SUCCESS|Build succeeded|Successfully (?:installed|built)",
)
_CHECK_FAILED_LINE = _any_of(
    # --- FAIL: TestTide;  FAILED a.py::test_tide;  not ok 3;  E   KeyError
    r"\s*(?:-* ?FAIL(?:ED)?[: ](?!\W*\d+$)|\(fail\)|not ok |E {3}|rspec \./)",
    r".*(?:\.\.\. ?(?:FAIL|FAILED|Failed)| FAILED +\[[ \d]+%\])$",  # test tides ... FAILED
    r"\s*[✗✘✖×❌] (?!\d|\[ERROR)",  # × Formatter would have printed
    r"\s*(?:\w*Assertion\w*\b|error: expect\(|[Ww]ould reformat)",
    # app.go:12:5: unused;  app.ts(3,1): error. `grep -n` gives no column, or no space after it.
    rf"(?:\s*|vet: |e: ){_FILE_NAME}[(:]\d+[,:]\d+\)?:? (?!\s|\W*(?i:warning|note)\b)",
    rf"{_FILE_NAME}:\d+: error",  # app.py:3: error: Name undefined
    r"\s*(?:\d+:\d+ +error |error •|error(?:\[\w+\]| TS\d+):|Type error:)",  # error[E0425]:
    r"[A-Z]{1,4}\d{3} (?:\[\*\] )?[A-Z`]",  # F401 [*] `os` imported but unused
)
_ERROR_LINE = _any_of(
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
# A stack frame, a command echoed by a runner, advice, a passing test, or source code.
_NOISE_LINE = _any_of(
    r'\s+(?:File "|at |from )|#\d+ |Stack trace',
    r"\s*(?:[$+>] |\d+ *[|│]|//|# )",
    r"(?i:hint|help|note|info|warn(?:ing)?)\b",
    r"\s*(?:[✓✔?] |--- PASS|=== RUN)|.* PASSED\b",
    r".*[{(,;]$",
)
# `program: what went wrong`, as Unix tools, shells and cmdlets complain.
_COMPLAINT = r"(?:[a-z./][\w./-]*|\(eval\)|[A-Z]\w+-\w+)(?::\w+){0,2}(?:\[\d+\])? ?: "
# Words that make an error or a complaint an OBSTACLE, anywhere in the line.
_OBSTACLE_WORDS = r"""(?ix) \b (?:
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
# Pointers to logs and progress messages, which accompany a failure but do not explain it.
_BOILERPLATE = r"""(?ix)
    \b (?: more[ ](?:information|info|details|help) | complete[ ]log | logs?[ ]w\w+[ ]written
         | _logs | to[ ]see[ ] | (?:entering|leaving)[ ]directory | compilation[ ]terminated )
  | ^ \W* (?: error\W+ )? (?: ran | (?:re-?)?run | try | finished | done | exit[ ]code | node\.js
                            | shell[ ]cwd | time[ ]elapsed | help[ ]\d | \d+ ) \b
"""


@lru_cache(maxsize=4096)
def kind_of(line: str) -> str | None:
    """The kind of an output line, such as ERROR. None if it shows neither success nor failure."""
    if re.match(_FAILURE_COUNT_LINE, line):
        return _FAILURE_COUNT
    if re.match(_PASSED_LINE, line):
        return _PASSED
    if re.match(_CHECK_FAILED_LINE, line):
        is_exception = line.startswith("E ")  # as pytest shows one
        return OBSTACLE if is_exception and re.search(_OBSTACLE_WORDS, line) else CHECK_FAILED
    if re.match(_NOISE_LINE, line):
        return None
    if re.match(_RUNNER_FAILED_LINE, line):
        return _RUNNER_FAILED
    is_error = re.match(_ERROR_LINE, line)
    if (is_error or re.match(_COMPLAINT, line)) and re.search(_OBSTACLE_WORDS, line):
        return OBSTACLE
    if is_error:  # one that only points to a log or gives advice is a verdict, and not a cause
        return _RUNNER_FAILED if re.search(_BOILERPLATE, line) else ERROR
    return None


def _could_be_cause(line: str) -> bool:
    """Whether an unclassified line could be an error message: it is not noise, and has words."""
    if kind_of(line) or re.match(_NOISE_LINE, line) or re.search(_BOILERPLATE, line):
        return False
    return bool(re.search(r"\w\w\W+\w\w|[^\W\d]{6}", line))  # two words, or one long one
