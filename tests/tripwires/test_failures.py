"""Whether a shell call failed, and which line of its output gives the cause."""

import pytest

from otto.tripwires.failures import Output, ShellCall
from otto.tripwires.result import FAILED, UNKNOWN, WORKED, Result

from hosting import ERROR, POOL


@pytest.mark.parametrize(
    ("cause", "rest"),
    [
        ("foo.c:3: error: missing semicolon", "make: *** [Makefile:2: all] Error 1"),
        ("sphinx-build: not found", "make[1]: *** [Makefile:9: all] Error 127"),
        ("make: *** No rule to make target 'docs'.  Stop.", "make: Leaving directory '/app'"),
        ('npm error Missing script: "lint"', "npm error A complete log of this run is in x"),
        ("sh: vite: not found", "npm ERR! code ELIFECYCLE\nnpm ERR! Failed at the app script."),
        ("FAILED tests/a.py::test_x - assert 1 == 2", "=== 1 failed, 3 passed in 0.1s ==="),
        ("E   KeyError: 'size'", "\x1b[31m1 error in 0.1s\x1b[0m"),
        ("AssertionError: 1 != 2", "Ran 3 tests in 0.1s\n\nFAILED (errors=1)"),
        ("error[E0425]: cannot find value `x`", "error: could not compile `app` (bin)"),
        ("a.py:1: error: Name undefined", "Found 1 error in 1 file (checked 2 source files)"),
        ("--- FAIL: TestTide (0.01s)", "FAIL\nFAIL\tferry/tides\t0.3s\nFAIL"),
        ("the tide table is from last year", 'error: script "lint" exited with code 1'),
        ("the tide table is from last year", "[lint] ERROR task failed"),
        ("the tide table is from last year", "husky - pre-commit script failed (code 2)"),
        ("the tide table is from last year", "error: Recipe `x` failed on line 3 with exit code 1"),
        ("the tide table is from last year", " ELIFECYCLE  Test failed. See above."),
        ("go: updates to go.mod needed; to update it:", "\tgo mod tidy\nexit status 1"),
        ("ferry ERROR config is not trusted", "ferry ERROR Run with -v for more information"),
        ("! [rejected] main -> main (fetch first)", "error: failed to push some refs\nhint: pull"),
        ("unknown flag: --stat", "Usage: gh pr diff\n  --color  fail on error"),
        ("Segmentation fault (core dumped)", ""),
        ("test tides::adds ... FAILED", "test result: FAILED. 3 passed; 1 failed"),
        ("thread 'main' panicked at src/main.rs:4:5:", "note: run with RUST_BACKTRACE=1"),
        ("F401 [*] `os` imported but unused", " --> a.py:1:8"),
        ("ruff-format......Failed", "- hook id: ruff-format"),
        ('error Command "tides" not found.', "info Visit the docs"),
        ("MSBUILD : error MSB1011: Specify a project", "    1 Error(s)\nTime Elapsed 00:01"),
        ("An error occurred (ExpiredToken) when calling ListBuckets", ""),
        ("psql:a.sql:3: ERROR:  column x already exists", ""),
        ("[ERROR] No compiler is provided", "[ERROR] To see the full stack trace, use -e"),
        ("", "BUILD FAILED in 9s\n5 actionable tasks: 2 executed"),
        ("", "FAILURES!\nTests: 12, Assertions: 30, Failures: 1."),
        ("", "make: *** [Makefile:2: all] Error 1"),
        ("", "40 checks ran\n3 issues:\n* unused: 3"),
    ],
)
def test_the_cause_is_kept_and_not_a_closing_line(cause, rest):
    result = Result(f"$ run it\r\n{cause}\r\n{rest}", WORKED)
    call = ShellCall("make 2>&1 | tail", result)
    assert (call.has_failed, call.output.cause) == (True, cause)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            "╷\n│ Error: Inconsistent lock file\n│   terraform init\n╵",
            "Error: Inconsistent lock file",
        ),
        (
            "* What went wrong:\nExecution failed.\n> invalid release: 21\n> Run",
            "invalid release: 21",
        ),
    ],
)
def test_a_cause_is_taken_out_of_its_frame(text, cause):
    assert Output(text).cause == cause


def test_of_a_traceback_the_last_exception_is_the_cause():
    text = "Traceback (most recent call last):\nKeyError: 'a'\n\nDuring it:\nValueError: no tide"
    assert Output(text).cause == "ValueError: no tide"


@pytest.mark.parametrize(
    ("line", "status", "output", "expected"),
    [
        ("make; ls", WORKED, POOL, True),
        ("make || true", WORKED, "app.go:3:1: declared and not used: x", True),
        ("make", UNKNOWN, POOL, True),
        ('./run; echo "exit=$?"', WORKED, "exit=2", True),
        ("cd a && make", WORKED, POOL, False),  # nothing hid the exit code
        ("make | tail", WORKED, "error: boom\n 12 pass\n 0 fail", False),
        ("make | tail", WORKED, "3 passed\nerror: boom", True),
        ("make | tail", WORKED, "0 issues.\n--- PASS: TestError\nPassed: 9, Failed: 0", False),
        ("make | tail", WORKED, "a.c:1:2: warning: unused\nwarning: cannot find x", False),
        ("cat a.js; make", WORKED, '  error: "not found",\n+ return errors.New("x")', False),
        ("grep -n rr a.go; make", WORKED, "a.go:12: return fmt.Errorf(failed)", False),
        ("make | tail", WORKED, "✖ 1 problem (0 errors, 1 warning)", False),
        ("make | tail", WORKED, "Found 3 errors (3 fixed, 0 remaining).", False),
        ("make | tail", WORKED, "  ✓ says that the build failed\n  ● Console", False),
        ("make | tail", WORKED, "ERROR provoked\nBUILD SUCCESSFUL in 9s", False),
        ("make | tail", WORKED, f"{ERROR[12:]}\n12 passed in 0.2s", False),
        ("git commit -F a; ls", WORKED, "[main 1a2b] Retry when the upload task failed", False),
        ('rg "a `Probe`" b', WORKED, "zsh:1: command not found: Probe", True),
        ("cat log | head", WORKED, "zsh:1: command not found: timeout", False),
        ("cat -A a | head", WORKED, "error: unexpected argument '-A' found", True),
        ("git show HEAD:log | head", WORKED, "error: linker failed", False),
        ("cat log | tail", WORKED, ERROR, False),
        ("git log | head", WORKED, "commit 1\n\n\n\nerror: boom", False),
        ("grep -r a .", FAILED, "Exit code 1", False),
        ("grep -P a b | head", WORKED, "grep: invalid option -- P", True),
        ("git show --nope | head", WORKED, "fatal: unrecognized argument: --nope", True),
        ("ferry --help | head", WORKED, "usage: ferry [-v]", False),
        ("ferry --nope 2>&1 | head", WORKED, "usage: ferry [-v]", True),
        ("Get-Tide; ls", WORKED, "Get-Tide : The term 'Get-Tide' is not recognized", True),
    ],
)
def test_a_failure_is_noticed_by_its_output(line, status, output, expected):
    assert ShellCall(line, Result(output, status)).has_failed is expected
