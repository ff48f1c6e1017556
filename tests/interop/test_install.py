"""Otto as users get it: from a wheel, from a git URL, and through pre-commit."""

import json
import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from support import PROJECT, Folder, commit, git

pytest.importorskip("build")
pytest.importorskip("pre_commit")


def call(*command, **options):
    return subprocess.run(command, capture_output=True, encoding="utf-8", **options)


def succeed(*command, **options):
    done = call(*command, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def source(tmp_path, monkeypatch):
    """A repository of the project as it is now, committed or not."""
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.chdir(tmp_path)
    copy = tmp_path / "source"
    shutil.copytree(PROJECT / "otto", copy / "otto", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".pre-commit-hooks.yaml"):
        shutil.copy(PROJECT / name, copy)
    commit(copy)
    return copy


def wheel_of(source):
    succeed(sys.executable, "-m", "build", "--wheel", "--outdir", "dist", source)
    (wheel,) = (source.parent / "dist").iterdir()
    with zipfile.ZipFile(wheel) as archive:
        assert "otto/py.typed" in archive.namelist()
    return wheel


@pytest.mark.parametrize("origin", [wheel_of, lambda source: f"git+{source.as_uri()}"])
def test_an_install_brings_nothing_else_and_every_entry_point_runs(source, tmp_path, origin):
    succeed(sys.executable, "-m", "venv", "--without-pip", "env")
    python = tmp_path / "env/bin/python"
    pip = [sys.executable, "-m", "pip", "--python", python]
    succeed(*pip, "install", origin(source))
    assert [
        line.split("==")[0].replace("_", "-")
        for line in succeed(*pip, "list", "--format", "freeze").split()
    ] == ["otto-memory"]
    succeed(tmp_path / "env/bin/otto", "init")
    assert "sound" in succeed(python, "-m", "otto.validate", "memory")
    assert "===== _CORE.md =====" in succeed(python, "-m", "otto.boot", "memory")
    assert succeed(tmp_path / "env/bin/otto-fractalmem", input="") == ""
    succeed(tmp_path / "env/bin/otto", "install", "claude-code")
    (group,) = json.loads((tmp_path / ".claude/settings.json").read_text())["hooks"]["SessionStart"]
    assert "_CORE.md" in succeed(
        "sh", "-c", group["hooks"][0]["command"], input='{"hook_event_name": "SessionStart"}'
    )
    assert "nothing is due" in succeed(python, "-m", "otto.librarian", "memory")


def test_pre_commit_blocks_a_broken_graph(source, tmp_path, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))
    project, revision = Folder(tmp_path / "project"), git(source, "rev-parse", "HEAD").strip()
    hooks = f"repos:\n- repo: {source}\n  rev: '{revision}'\n  hooks:\n  - id: otto-validate\n"
    hooks += "  - id: otto-instructions\n"
    project.write("CLAUDE.md", "See `tides.py`.").write("tides.py", "")
    graph = Folder(project.write(".pre-commit-config.yaml", hooks) / "memory")
    graph.memory.init()
    git(project, "init")
    succeed(sys.executable, "-m", "pre_commit", "install", cwd=os.fspath(project))
    commit(project)
    graph.add("a.md", "[[gone]]")
    with pytest.raises(AssertionError, match="dangling-link"):
        commit(project)
    graph.add("a.md")
    (project / "tides.py").unlink()
    with pytest.raises(AssertionError, match="stale-reference"):
        commit(project)
    assert len(git(project, "log", "--oneline").splitlines()) == 1
