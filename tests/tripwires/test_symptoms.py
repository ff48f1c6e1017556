"""Recognising an error when it recurs, and finding its gotcha."""

import shutil

import pytest

from otto.tripwires.failures import ShellCall
from otto.tripwires.result import FAILED, UNKNOWN, WORKED, Result
from otto.tripwires.symptoms import SymptomFinder, signature, symptom_of

from hosting import POOL
from support import PROJECT, Folder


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
