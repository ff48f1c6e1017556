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

_TALLY = r"""(?x) \W* (?:
    (?: Found[ ] | Tests?:?[ ]+ | Test[ ](?:Suites:|Files)[ ]+ | Interrupted:[ ] )?
    (?: \d+[ ]\w+,[ ] )* [1-9]\d* [ ] (?: fail\w* | errors? | problems? | issues? )
    (?: $ | [ ]?[,.:;(|] | [ ]in[ ] | [ ]gen )
  | FAIL \t .* s $ | FAILED[ ]\( | test[ ]result:[ ]FAILED | (?:Some|Format)[ ](?:errors|issues)
  | Code[ ]style[ ]issues
)
"""
_CLOSING = r"""(?x) \W* (?:
    # Any line that ends in an exit code, and any that says that a step failed but not why.
    .{0,100}? \b (?i: exit (?:ed)? (?:[ ]with)? (?:[ ]a)? (?:[ ]non-zero)? (?:[ ]exit)?
                      (?: [ ](?:code|status)[:=]? | [:=] ) ) [ ]? [1-9]\d* \W* $
  | .{0,60}? \b (?i: task | script | command | build | tests? | checks? | job | step | target | hook
                   | process | compilation | merge )
    (?: [ ]\S+ ){0,2}? [ ] (?i:failed) \b (?! .*:[ ]\S )
  | FAIL (?: $ | \t ) | FAILURE: | Traceback[ ]\( | ELIFECYCLE
  | g?make (?:\[\d+\])? :[ ]\*\*\*[ ](?:\[|Waiting) | ninja:[ ]build[ ]stopped | collect2:
  | error:[ ] (?: could[ ]not[ ]compile | aborting[ ]due | failed[ ]to[ ]push )
  | npm[ ](?:error|ERR!) (?: $ | [ ]+ (?: Failed[ ]at | Lifecycle | This[ ]is[ ]probably | npm[ ]run
      | (?: code | errno | syscall | path | command | workspace | location ) [ ] ) )
)
"""
_PASSED = r"\W*(?:0 fail|ok\s|PASS$|OK$|test result: ok|(?:Tests?:? +)?\d+ (?:passed|passing))"
_RED = r"""(?x)
    \s* (?: -*[ ]?FAIL(?:ED)?\b(?!:[ ][a-z]+[ ]) | \(fail\) | not[ ]ok[ ]
          | [✗✘✖×❌●][ ](?!\[ERROR) | E[ ]{3} | \w*Assertion\w* | error:[ ]expect\(
          | Would[ ]reformat | \d+:\d+[ ]+error[ ] | error(?:\[\w+\]|[ ]TS\d+):
          # A place in a file, as in `app.go:12:5: unused`. `grep -n` gives no column.
          | (?:vet:[ ])? \S+\.\w+ (?: [(:]\d+[,:]\d+\)?:?[ ] (?! \s | \W*(?i:warning|note)\b )
                                    | :\d+:[ ]error ) )
  | .* (?: \.\.\.[ ]FAIL(?:ED)? | [ ]FAILED[ ]+\[[ \d]+%\] ) $
"""
_ERROR = r"""(?x) \s{0,2} (?:
    (?: [a-z./][\w./-]* :?[ ] )?
    (?: (?i: error | fatal | panic ) (?: : | [ ]-[ ] ) | ERROR\b | FATAL\b | ERR[_!] )
  | \W{0,3} \[ (?i: error | fatal ) \] | npm[ ]error[ ] | level=(?:error|fatal)
  | [\w.]* (?:Error|Exception) (?: : | [ ]\[ | $ )
  | (?: Error | Failed[ ]to | Unable[ ]to | Could[ ]not | Cannot ) [ ]
  | (?i: unknown | unrecognized ) [ ] (?:\w+[ ])? (?: flag | command | option )
  | .* :[ ] (?i: no[ ]such[ ]file[ ]or[ ]directory | permission[ ]denied
               | operation[ ]not[ ]permitted | is[ ]a[ ]directory | connection[ ]refused ) $
  | (?: .*[ ] )? (?: Segmentation[ ]fault | Killed | Terminated ) (?: $ | :[ ]\d | [ ]\( )
  | .* \(HTTP[ ][45]\d\d\) $ | curl:[ ]\(\d+\) | g?make (?:\[\d+\])? :[ ]\*\*\*
  | CONFLICT[ ]\( | ![ ]\[(?:remote[ ])?rejected\] | The[ ]following[ ]paths[ ]are[ ]ignored
)
"""
# `program: what went wrong`, as Unix tools, shells and cmdlets complain.
_COMPLAINT = r"(?:[a-z./][\w./-]*|\(eval\)|[A-Z]\w+-\w+)(?::\w+){0,2}(?:\[\d+\])? ?: "
_OBSTACLE = r"""(?ix) \b (?:
    not[ ] (?: found | permitted | installed | trusted | recognized | allowed | supported | set
             | available | up-to-date | running | a[ ]git[ ] )
  | no[ ] (?: such | module | matches | rule | tasks? | space | upstream ) | does[ ]?n[o']t[ ]exist
  | denied | refused | unauthorized | forbidden | already[ ]in[ ]use | file[ ]exists | read-only
  | timed[ ]out | missing[ ]script | (?: cannot | can't | could[ ]not | unable[ ]to ) [ ]\w+
  | (?: unknown | unrecognized | invalid | illegal | unexpected ) [ ] (?:\w+[ ])?
    (?: flag | option | argument | command | subcommand )
  | parse[ ]error | syntax[ ]error | bad[ ] (?: substitution | interpreter | pattern )
)"""
# A stack frame, a command as a runner repeats it, advice, or source code.
_ASIDE = r"""(?x)
    \s+ (?: File[ ]" | at[ ] | from[ ] ) | \s* (?: [$+>][ ] | \d+[ ]*[|│] | // | \#[ ] )
  | (?i: hint | help | note | info | warn(?:ing)? ) \b | .* [{(,;] $
"""
# Where to read on, and what a tool was doing. These come with a failure and explain none.
_SIGNPOST = r"""(?ix)
    \b (?: more[ ](?:information|info|details) | complete[ ]log | logs?[ ]w\w+[ ]written | _logs
         | to[ ]see[ ]a[ ]list | (?:entering|leaving)[ ]directory | compilation[ ]terminated )
  | ^ \W* (?: ran | finished | done | exit[ ]code:? | node\.js | shell[ ]cwd
             | pass: | run[ ][ ] ) [ ]
"""


@lru_cache(maxsize=4096)
def kind_of(line: str) -> str | None:
    """The kind of a line, or None if it says nothing of how the command went."""
    if re.match(_TALLY, line):
        return TALLY
    if re.match(_CLOSING, line):
        return CLOSING
    if re.match(_PASSED, line):
        return PASSED
    if re.match(_RED, line):
        is_exception = line.startswith("E ")  # as pytest shows one
        return OBSTACLE if is_exception and re.search(_OBSTACLE, line) else RED
    if re.match(_ASIDE, line):
        return None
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
