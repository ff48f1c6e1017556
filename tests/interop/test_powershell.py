"""The hook commands that `install` writes, run by a real PowerShell (on PATH, or `PWSH`)."""

import os
import shutil
import subprocess
from types import SimpleNamespace

import pytest

from otto.hosts import hook_line, known

from agents import AGENTS, install, rules_in
from support import Folder

PWSH = shutil.which(os.environ.get("PWSH", "pwsh"))
pytestmark = pytest.mark.skipif(not PWSH, reason="needs PowerShell")


def in_powershell(line, payload, cwd):
    command = [PWSH, "-NoProfile", "-NonInteractive", "-Command", line]
    return subprocess.run(command, input=payload, cwd=cwd, capture_output=True, encoding="utf-8")


def as_cursor_does(line, payload, cwd):
    """On Windows, Cursor pipes the payload into the line."""
    return in_powershell(f"@'\n{payload}\n'@ | & {line}", "", cwd)


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A project on Windows, as far as `install` can tell, with spaces in all its paths."""
    monkeypatch.setenv("POWERSHELL_TELEMETRY_OPTOUT", "1")
    monkeypatch.setenv("POWERSHELL_UPDATECHECK", "Off")
    monkeypatch.setattr(known, "sys", SimpleNamespace(platform="win32"))
    graph = Folder(tmp_path / "ferry boats/our memory").add("_CORE.md", "RULE-CORE", name="core")
    graph.add("gotchas/wipe.md", "RULE-WIPE é", match="Remove-Item *")
    return graph.root.parent


def agent_in(project, host):
    agent = AGENTS[host](project)
    agent.run_line = as_cursor_does if host == "cursor" else in_powershell
    return agent


@pytest.mark.parametrize(
    ("host", "settings"), [*((host, host) for host in AGENTS), ("cursor", "claude-code")]
)
def test_the_hooks_boot_and_stop(project, host, settings):
    install(project, settings, flags=["--dir", "our memory"])
    agent = agent_in(project, host)
    assert rules_in(agent.start()) == ["CORE"]
    assert "RULE-WIPE é" in agent.run("Remove-Item -Recurse build")


def test_local_hooks_run_a_program_with_a_space_in_its_path(project, bin_folder, monkeypatch):
    monkeypatch.setattr(hook_line, "own_program", lambda: [str(bin_folder / "otto")])
    monkeypatch.setenv("PATH", os.defpath)
    install(project, "claude-code", flags=["--dir", "our memory"])
    assert rules_in(agent_in(project, "claude-code").start()) == ["CORE"]


@pytest.mark.parametrize("platform", ["win32", "linux"])
def test_a_line_from_either_system_runs_and_blocks_nobody(project, monkeypatch, platform):
    monkeypatch.setattr(known, "sys", SimpleNamespace(platform=platform))
    install(project, "claude-code", flags=["--dir", "our memory"])
    agent, codes = agent_in(project, "copilot"), []
    assert rules_in(agent.start()) == ["CORE"]
    monkeypatch.setenv("PATH", os.defpath)
    agent.check = lambda done: codes.append(done.returncode)
    assert (agent.run("ls"), codes) == ("", [0, 0])
