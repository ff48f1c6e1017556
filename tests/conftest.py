"""The fixtures that any test may use, and the options of a run."""

import gc
import os
import shlex
import shutil
import sys
import tempfile

import pytest

from support import NEEDS_OUTSIDE_DATA, PROJECT, SHARED, Folder, commit


@pytest.fixture(autouse=True)
def isolated(tmp_path_factory, monkeypatch):
    """No test sees the user's cache, personal graph, hosts' settings or git configuration."""
    prefixes = ("OTTO_", "GIT_", "CLAUDE", "CODEX_", "ANTHROPIC_", "GEMINI_", "COPILOT_", "CURSOR_")
    for name in [name for name in os.environ if name.startswith(prefixes)]:
        monkeypatch.delenv(name)
    cache = tempfile.mkdtemp(prefix="cache-", dir=tmp_path_factory.getbasetemp())
    monkeypatch.setenv("OTTO_CACHE_DIR", cache)
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "COPILOT_HOME"):
        monkeypatch.setenv(name, f"{cache}/no-such-host")
    monkeypatch.setenv("OTTO_PERSONAL", "")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    yield
    shutil.rmtree(cache, ignore_errors=True)


@pytest.fixture(scope="session")
def bin_folder(tmp_path_factory):
    """A folder with a space in its name, which holds an `otto` that runs this checkout."""
    folder = tmp_path_factory.mktemp("my bin")
    (folder / "otto").write_text(
        f'#!/bin/sh\nexec {shlex.join([sys.executable, str(PROJECT / "otto")])} "$@"\n'
    )
    (folder / "otto").chmod(0o755)
    if os.name == "nt":
        (folder / "otto.cmd").write_text(f'@"{sys.executable}" "{PROJECT / "otto"}" %*\n')
    return folder


@pytest.fixture(autouse=True)
def otto_on_path(bin_folder, monkeypatch):
    monkeypatch.setenv("PATH", f"{bin_folder}{os.pathsep}{os.environ['PATH']}")


@pytest.fixture
def personal(tmp_path_factory, monkeypatch):
    """The user's own graph, which holds only a core."""
    folder = Folder(tmp_path_factory.mktemp("home") / "own").add("_CORE.md", "Be brief.", name="me")
    monkeypatch.setenv("OTTO_PERSONAL", str(folder.root))
    return folder


@pytest.fixture(autouse=True)
def no_waiting_for_the_disk(monkeypatch):
    """Make `fsync` only check its descriptor, since no test cuts the power.

    The processes that a test starts still sync.
    """
    monkeypatch.setattr(os, "fsync", os.fstat)


@pytest.fixture
def graph(tmp_path):
    """A graph that holds only a core."""
    return Folder(tmp_path / "memory").with_core()


def can_hold_tests(folder):
    """Whether a folder is there, has a gigabyte free, and lets its files be run as programs."""
    if sys.platform != "linux" or not os.access(folder, os.W_OK):
        return False
    return shutil.disk_usage(folder).free > 1e9 and not os.statvfs(folder).f_flag & os.ST_NOEXEC


def pytest_configure():
    """Keep the tests' files in memory if the system allows, unless TMPDIR names a place."""
    if "TMPDIR" not in os.environ and can_hold_tests("/dev/shm"):
        tempfile.tempdir = "/dev/shm"


def pytest_collection_finish():
    """Spare the garbage collector from going over pytest's own objects again and again."""
    gc.freeze()
    gc.set_threshold(20_000)


def pytest_addoption(parser):
    parser.addoption(
        "--no-skips",
        action="store_true",
        help="fail if a test is skipped for any reason but missing outside data",
    )
    parser.addoption("--half", type=int, choices=(0, 1), help="run only every other test")


@pytest.hookimpl(trylast=True)  # so that `-m` has chosen the tests before they are halved
def pytest_collection_modifyitems(config, items):
    half = config.getoption("--half")
    if half is not None:
        items[:] = items[half::2]


def pytest_runtest_setup(item):
    marker = item.get_closest_marker("posix")
    if marker and os.name != "posix":
        pytest.skip(f"needs {marker.args[0]}")


def skip_reasons(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    # The `longrepr` of a skip is its file, its line and its reason.
    return [report.longrepr[2] for report in reporter.stats.get("skipped", [])]


def has_forbidden_skips(config):
    if not config.getoption("--no-skips"):
        return False
    return any(NEEDS_OUTSIDE_DATA not in reason for reason in skip_reasons(config))


def pytest_sessionfinish(session):
    if has_forbidden_skips(session.config):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def pytest_terminal_summary(terminalreporter, config):
    left_out = [reason for reason in skip_reasons(config) if NEEDS_OUTSIDE_DATA in reason]
    if left_out:
        terminalreporter.write_line(
            f"Tests left out, since their outside data is not in {SHARED}: {len(left_out)}. "
            "OTTO_SHARED names another folder, and docs/measurements.md says where to get the data."
        )
    if has_forbidden_skips(config):
        terminalreporter.write_line("--no-skips was given, and a test was skipped.", red=True)


@pytest.fixture
def project(graph, tmp_path):
    """A project with a graph in `memory`, and a folder `src`."""
    (tmp_path / "src").mkdir()
    return tmp_path


@pytest.fixture
def repository(tmp_path):
    """A graph with a note `a`, committed on main."""
    folder = Folder(tmp_path / "repository")
    folder.memory.init()
    folder.add("notes/a.md").memory.validate()
    commit(folder)
    return folder


@pytest.fixture
def ship_rules(graph):
    """Give `graph` a core with RULE-CORE, a note `tides`, and a gotcha that stops `ship`."""
    graph.add("_CORE.md", "RULE-CORE", name="core").add("tides.md", "Low water drops a sailing.")
    graph.add("gotchas/ship.md", "RULE-SHIP", match="ship*", trigger="about to ship")
