"""Finding the commands that fixed a failure."""

import pytest

from otto.tripwires.events import CHANGED, Event, since_open_failure
from otto.tripwires.failures import ShellCall
from otto.tripwires.fixes import bypasses_safeguard, event_for, fixes_in
from otto.tripwires.result import FAILED, WORKED, Result
from otto.tripwires.shell_reader import commands_in


def fixes(failed, error, *later):
    """The fixes that are kept of a session with one failure, then edits and calls that work."""
    events = [Event(0, *event_for(ShellCall(failed, Result(error, FAILED)), []))]
    for line in later:
        if line == "EDIT":
            events.append(Event(len(events), CHANGED, "a.py"))
        elif traced := event_for(ShellCall(line, Result("", WORKED)), since_open_failure(events)):
            events.append(Event(len(events), *traced))
    return [found.fix for found in fixes_in(events).values()]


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
        (("make db", "Error: no route", "cd .\nmake db -s 2>/dev/null || true"), None),
        (("git add .env", "The following paths are ignored by:", "git add -f .env"), None),
    ],
)
def test_a_fix_is_kept_only_if_it_accounts_for_the_failure(session, fix):
    assert fixes(*session) == ([fix] if fix else [])


def test_a_long_line_is_traced_without_its_texts():
    commit = "git commit -m \"$(cat <<'E'\nA message\nE\n)\""
    error = "error: the hook wants a ticket"
    assert fixes(f"cd a\n{commit}", error, f"TICKET=1 {commit}") == ['TICKET=1 git commit -m "…"']


def test_the_fixes_that_bypass_a_safeguard():
    unsafe = [
        *("git push --force", "git push -uf a", "git push a +main", "git commit -nm a"),
        *("git commit --no-gpg-sign", "git -c commit.gpgsign=false commit", "SKIP=ruff git commit"),
        *("git config core.hooksPath x", "pip install --break-system-packages a", "curl -sk a"),
        *("npm i --legacy-peer-deps", "gh pr merge --admin", "sudo make", "chmod 777 a"),
        *("GOSUMDB=off go get a", "git reset --hard", "NODE_TLS_REJECT_UNAUTHORIZED=0 node a"),
    ]
    safe = ["make -f a", "git log -n 3", "git fetch --unshallow", "rm -rf build", "CGO=0 make"]
    assert [line for line in unsafe + safe if bypasses_safeguard(commands_in(line)[0])] == unsafe


def test_the_tries_after_a_failure_count_however_many_failures_came_before():
    events = [Event(time, "failed", "make") for time in range(60)] + [Event(60, "tried", "npm ci")]
    assert [event.subject for event in since_open_failure(events)] == ["make", "npm ci"]
