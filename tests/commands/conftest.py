"""The fixture that the tests of commands share."""

import pytest

from otto.cli import main


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run a command in this process, and give its exit code, output and errors."""
    monkeypatch.chdir(tmp_path)

    def run(*args):
        return main([str(arg) for arg in args]), *capsys.readouterr()

    return run
