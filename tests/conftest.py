import os

import pytest

from support import Folder


@pytest.fixture(autouse=True)
def isolated(tmp_path_factory, monkeypatch):
    """No test sees the user's cache, settings or git configuration."""
    prefixes = ("OTTO_", "GIT_", "CLAUDE_", "ANTHROPIC_")
    for name in [name for name in os.environ if name.startswith(prefixes)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("OTTO_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")


@pytest.fixture
def graph(tmp_path):
    """A graph that holds only a core."""
    return Folder(tmp_path / "memory").with_core()


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail if any test is skipped")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--no-skips") and reporter.stats.get("skipped"):
        reporter.write_line("\nA test was skipped, and --no-skips was given.")
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
