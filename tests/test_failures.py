"""Noticing a failure, finding its cause and its gotcha, and proposing one for what recurs."""

import json
import shlex
import shutil

import pytest
from hosting import ALIKE, ERROR, Host, otto

from otto.tripwires.events import CHANGED, Event, since_open_failure
from otto.tripwires.failures import Output, ShellCall
from otto.tripwires.fixes import bypasses_safeguard, event_for, fixes_in
from otto.tripwires.result import FAILED, UNKNOWN, WORKED, Result
from otto.tripwires.shell_reader import commands_in
from otto.tripwires.symptoms import SymptomFinder, signature, symptom_of

from support import PROJECT, TOKEN, Folder, settle

POOL = ERROR.split("\n")[-1]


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


def test_a_signature_ignores_paths_and_shells_and_tells_tests_apart():
    one, moved, other = (
        signature(f"FAILED {test} - assert 1 == 2")
        for test in ("a/b.py::test_tide", "c/d.py::test_tide", "a/b.py::test_deck")
    )
    assert one == moved != other
    assert signature("zsh:1: no: x") == signature("(eval):9: no: x")


@pytest.mark.parametrize(
    ("causes", "symptom"),
    [
        (["zsh:1: command not found: ferry"], "command not found: ferry"),
        (["No module named 'tides'"], "No module named 'tides'"),
        (["port 80 is held by the ferry", "port 81 is held by the ferry"], "is held by the ferry"),
        (["cannot make '/a/b/tide.lock': File exists"], "tide.lock': File exists"),
        (["no Cargo.toml in `/a/b`"], "no Cargo.toml in"),
        (["open /a/b: permission denied", "open /c/d: permission denied"], ""),
    ],
)
def test_a_symptom_is_literal_and_holds_nothing_that_varies(causes, symptom):
    assert symptom_of(causes) == symptom


@pytest.fixture
def finder(tmp_path):
    graph = Folder(shutil.copytree(PROJECT / "example", tmp_path / "memory"))
    body = "So helm install ferry says `release name still taken`. We sync remote charts.\n"
    body += "```sh\nhelm lint\nError: chart requires kubeVersion 1.29\n```"
    graph.add("gotchas/helm.md", body, match="helm install*")
    graph.add("gotchas/light.md", "Add it to ALLOWED_IMPORTS, or test_light_imports is red.")
    graph.add("gotchas/mac.md", "It says `command not found: timeout`, or `No such file`.")
    graph.add("gotchas/feed.md", symptom="[0 sailings loaded]")
    graph.add("gotchas/prose.md", "The deck planner rejects overlapping vehicle lanes, a KeyError.")
    return SymptomFinder.of(graph.load())


@pytest.mark.parametrize(
    ("line", "status", "output", "name"),
    [
        ("make", FAILED, "alembic upgrade head\nmake: alembic: No such file or directory", None),
        ("make", FAILED, "SLIPWAY_POOL=off alembic upgrade head\nmake: alembic: No such", None),
        ("make", FAILED, "slipway tides import --zone UTC\nmake: slipway: No such file", None),
        ("make", FAILED, "helm install ferry\nmake: helm: No such file", None),
        ("sync remote charts", FAILED, "sync remote charts: killed", None),
        ("make", FAILED, "KeyError: 'size'", None),
        ("make", FAILED, "zsh: command not found: ferry", None),
        ("make", FAILED, "zsh: command not found: timeout", "mac"),
        ("make", FAILED, "Error: chart requires kubeVersion 1.30", "helm"),
        ("make", FAILED, "release name still taken", "helm"),
        ("make", FAILED, "Error: planner rejects overlapping vehicle lanes on 3", "prose"),
        ("make", FAILED, "FAILED tests/test_imports.py::test_light_imports", "light"),
        ("make | tail", WORKED, "tests/a.py::test_light_imports PASSED\n1 passed", None),
        ("make test 2>&1 | tail", WORKED, POOL, "pool-exhausted"),
        ("make", UNKNOWN, POOL, "pool-exhausted"),
        ("make", WORKED, "Error: chart requires kubeVersion 1.30", "helm"),
        ("make", WORKED, "feed: 0  sailings\nloaded", "feed"),
        ("cat app.log", WORKED, POOL, None),
        ("cd a && grep -r Pool . | head", UNKNOWN, POOL, None),
        ("git show HEAD", WORKED, "0 sailings loaded", None),
    ],
)
def test_a_gotcha_is_known_by_its_error_and_not_by_a_command(finder, line, status, output, name):
    found = finder.gotchas_for(ShellCall(line, Result(output, status)))
    assert [gotcha.name for gotcha in found] == ([name] if name else [])


def fixes(failed, error, *later):
    """The fixes that are kept of a session with one failure, then edits and calls that work."""
    events = [Event(0, *event_for(ShellCall(failed, Result(error, FAILED)), []))]
    for line in later:
        if line == "EDIT":
            events.append(Event(len(events), CHANGED, "a.py"))
        elif traced := event_for(ShellCall(line, Result("", WORKED)), since_open_failure(events)):
            events.append(Event(len(events), *traced))
    return [mend.fix for mend in fixes_in(events)]


MISSING = "ModuleNotFoundError: No module named 'tides'"


@pytest.mark.parametrize(
    ("session", "fix"),
    [
        (("pytest", MISSING, "ls", "PYTHONPATH=src pytest | tail"), "PYTHONPATH=src pytest"),
        (("pytest -q", MISSING, "uv run pytest -q"), "uv run pytest -q"),
        (("pytest", MISSING, "uv sync", "cat a", "pytest"), "uv sync && pytest"),
        (("pytest", MISSING, "export A=1 && pytest"), "export A=1 && pytest"),
        (("python a.py", "sh: python: not found", "EDIT", "python3 a.py"), "python3 a.py"),
        (("timeout 9 make; rm a", "sh: timeout: not found", "rm b", "make"), "make"),
        (("ls | grep -oP a", "grep: invalid option -- P", "ls | grep -oE a"), "grep -oE a"),
        (("npm run lint:all", 'Missing script: "lint:all"', "npm run lint"), "npm run lint"),
        (("python a.py", MISSING, "python b.py", "python a.py"), "python b.py && python a.py"),
        (("cargo test", "error: no Cargo.toml", "cd rust && cargo test"), "cd rust && cargo test"),
        (
            ("docker-compose up", "sh: docker-compose: not found", "docker compose up"),
            "docker compose up",
        ),
        (("npm run lint", MISSING, "npm run test"), None),  # another task
        (("pytest", MISSING, "pytest"), None),  # nothing shows what helped
        (("pytest", MISSING, "EDIT", "pytest -x"), None),
        (("pytest", MISSING, "sed -i s/a/b/ a.py", "pytest"), None),
        (("make lint", "error: a.py is untidy", "make fmt", "make lint"), None),
        (("pytest a", MISSING, "pytest -x b"), None),
        (("pytest -k harbours", MISSING, "pytest -x -k sailings"), None),
        (("pytest", MISSING, "one", "two", "three", "four", "pytest"), None),
        (("pytest", MISSING, "A=1 pytest &"), None),
        (("pytest", "FAILED a.py::test_x - assert 1 == 2", "pytest -x"), None),
        (("make", "make: *** [Makefile:2: all] Error 1", "make -j1"), None),
        (("git merge a", "CONFLICT (content): in a.py", "git merge -X ours a"), None),
        (("git commit", "error: the hook wants a ticket", "git commit --no-verify"), None),
        (("git push", "error: the hook wants a ticket", "export HUSKY=0", "git push"), None),
        (("npm start", "Error: the data is too old", "rm -rf data", "npm start"), None),
        (("npm start", "Error: port in use", "lsof -ti:80 | xargs stop", "npm start"), None),
        (("npm test", MISSING, "git commit -am wip", "npm test"), None),
        (("cargo publish", "error: no token found", "cargo publish --dry-run"), None),
        (("make db", "Error: no route", "make db -s 2>/dev/null || true"), None),
        (("git add .env", "The following paths are ignored by:", "git add -f .env"), None),
    ],
)
def test_a_mend_is_kept_only_if_it_accounts_for_the_failure(session, fix):
    assert fixes(*session) == ([fix] if fix else [])


def test_a_long_line_is_traced_without_its_texts():
    commit = "git commit -m \"$(cat <<'E'\nA message\nE\n)\""
    error = "error: the hook wants a ticket"
    assert fixes(f"cd a\n{commit}", error, f"TICKET=1 {commit}") == ['TICKET=1 git commit -m "…"']


def test_the_fixes_that_bypass_a_guard():
    unsafe = [
        *("git push --force", "git push -uf a", "git push a +main", "git commit -nm a"),
        *("git commit --no-gpg-sign", "git -c commit.gpgsign=false commit", "SKIP=ruff git commit"),
        *("git config core.hooksPath x", "pip install --break-system-packages a", "curl -sk a"),
        *("npm i --legacy-peer-deps", "gh pr merge --admin", "sudo make", "chmod 777 a"),
        *("GOSUMDB=off go get a", "git reset --hard", "NODE_TLS_REJECT_UNAUTHORIZED=0 node a"),
    ]
    safe = ["make -f a", "git log -n 3", "git fetch --unshallow", "rm -rf build", "CGO=0 make"]
    assert [line for line in unsafe + safe if bypasses_safeguard(commands_in(line)[0])] == unsafe


# Through the hooks


@pytest.mark.parametrize("name", ALIKE)
def test_a_gotcha_is_offered_once_in_a_context_whatever_the_exit_code(project, graph, name):
    graph.add("gotchas/pool.md", f"```\n{POOL}\n```").add("gotchas/feed.md", symptom="0 sailings")
    host = Host(project, name)
    settle()
    host.next_start()
    assert host.printed("cat app.log", POOL) == host.printed("grep -r Pool .", POOL) == ""
    assert "[[pool]]" in host.printed("make test 2>&1 | tail", POOL)
    assert host.printed("make test 2>&1 | tail", POOL) == ""
    assert "[[feed]]" in host.printed("make", "Loaded 0 sailings")
    assert "[[feed]]" in host.printed("make", "Loaded 0 sailings", agent_id="helper")
    host.context("SessionStart", source="compact")
    assert "[[pool]]" in host.printed("make test 2>&1 | tail", POOL)


def test_an_output_of_blank_lines_is_read(project):
    assert Host(project, "codex").printed("make", "\n" * 200_000 + "-" * 200_000) == ""


def test_geminis_frame_is_never_the_cause(project):
    host = Host(project, "gemini")
    for output in ("the tide is out", "(empty)"):
        text = f"Output: {output}\nError: (none)\nExit Code: 2\nProcess Group PGID: 41"
        response = {"llmContent": f"<untrusted_context>\n{text}\n</untrusted_context>"}
        host.context("AfterTool", **host.shell("make"), tool_response=response)
    assert "- failed: make → the tide is out\n- failed: make\n" in host.next_start()


@pytest.mark.parametrize(
    ("name", "response"),
    [
        ("claude-code", {"stdout": "", "backgroundTaskId": "b1"}),
        ("claude-code", {"stdout": "", "timedOutAfterMs": 120_000}),
        ("claude-code", {"stdout": "", "interrupted": True}),
        ("codex", "Process running with session ID 7\nOutput:\n"),
        ("codex", "command timed out after 10000 milliseconds"),
        ("codex", "aborted by user after 3.1s"),
        ("codex", "Killed: 9"),
        ("codex", {"output": "", "exit_code": -1}),
        ("gemini", {"llmContent": "Output: (empty)\nSignal: 9"}),
        ("gemini", {"llmContent": "Command moved to background (PID: 4)."}),
        ("gemini", {"llmContent": "Command was cancelled by user before it could complete."}),
        ("gemini", {"llmContent": "Command was automatically cancelled because it exceeded"}),
    ],
)
def test_a_retry_that_did_not_end_is_no_fix(project, name, response):
    host = Host(project, name)
    host.after("make", ERROR)
    event = "AfterTool" if name == "gemini" else "PostToolUse"
    host.context(event, **host.shell("make -j1"), tool_response=response)
    start = host.next_start()
    assert "- failed: make" in start and "fixed" not in start


@pytest.mark.parametrize("name", ALIKE)
def test_what_two_sessions_mended_is_proposed_as_a_command_that_runs(project, graph, name):
    host = Host(project, name)
    cause = 'Error: can\'t load [[deck]] with `$(plan)` and "lanes"'
    error = f'Exit code 1\n{cause}\nerror: script "test" exited with code 1'
    fix = f"KEY={TOKEN} make test"
    assert host.after("make test", error) == host.after(fix) == ""
    assert "otto new gotcha can" not in host.next_start()
    assert host.after("make test", error) == ""
    proposal = host.after(fix).split("\n")[-1]
    assert host.after("make test", error) == ""
    assert [proposal in host.next_start() for _ in range(2)] == [True, False]
    assert proposal in host.after("make test", error)

    assert otto(*shlex.split(proposal)[1:], cwd=project).returncode == 0
    (gotcha,) = graph.load().active_gotchas
    assert gotcha.list_of("symptom") == [cause]
    assert "This worked: `KEY=(masked) make test`" in graph.read(gotcha.path)
    assert graph.findings(strict=True) == []
    host.next_start()
    assert host.after("make test", error).startswith("The memory has a note on this error.")
    assert TOKEN not in json.dumps(proposal)
