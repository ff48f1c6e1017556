"""The kinds of line in a command's output.

Lines are told apart by their shape and by how they open. Output is full of the word "error" that
reports none: in source code, in the names of tests, in the help of a flag.
"""

from __future__ import annotations

import re
from functools import lru_cache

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
