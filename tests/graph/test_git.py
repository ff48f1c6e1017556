"""Running git."""

import os

import pytest

from otto.graph import git


@pytest.mark.posix("sh")
def test_git_is_never_taken_from_the_working_folder(tmp_path, monkeypatch):
    (tmp_path / "git").write_text("#!/bin/sh\necho planted\n")
    (tmp_path / "git").chmod(0o755)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f".{os.pathsep}{os.environ['PATH']}")  # as Windows always has it
    assert git.run_git(str(tmp_path), "--version").startswith(b"git version")
