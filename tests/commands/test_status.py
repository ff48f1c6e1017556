"""`otto status`: what it shows of a graph and of the installed hosts."""

import os

from agents import AGENTS, install
from hosting import otto
from support import Folder, day


def test_status_shows_each_host_its_command_and_its_last_run(project, graph, monkeypatch):
    assert "no agent is connected" in otto("status", cwd=project).stdout
    install(project, "codex", "cursor")
    AGENTS["cursor"](project).run("ls")
    codex, cursor = graph.memory.status().hosts
    assert codex == ("codex", [".codex/hooks.json"], "otto", True, True, None)
    assert f"run otto (found); last run {cursor.last_run}\n" in otto("status", cwd=project).stdout
    monkeypatch.setenv("PATH", os.defpath)
    assert "the hooks of cursor cannot find otto" in graph.memory.status().todo[-1]


def test_status_says_when_boot_is_too_long_for_the_hook_of_an_installed_host(project, graph):
    graph.add("_CORE.md", "word " * 2100, name="core").memory.validate()
    install(project, "codex")
    assert graph.memory.status().todo == []
    install(project, "claude-code")
    (task,) = graph.memory.status().todo
    assert "too long for a hook of claude-code (9,900 characters), so" in task


def test_status_and_the_librarian_as_text(run, graph):
    graph.add("state/a.md", updated=day(9)).add("b.md").configure(signal="ledger")
    graph.log_reads({"node": "b", "ts": day(100)})
    before = graph.files()
    status = run("status")[1]
    assert graph.files() == before
    assert "3 nodes: 1 core, 1 state, 1 unfiled" in status
    assert "state/a.md" in status
    assert status.count("to do:") == 3
    assert f"read {day(100)}  0.00  cold  b\ndue (1): b\n" in run("librarian")[1]


def test_status_says_when_the_core_has_its_placeholders(tmp_path):
    graph = Folder(tmp_path)
    graph.memory.init()
    assert "placeholders" in graph.memory.status().todo[0]
    lines = graph.read("_CORE.md").splitlines(keepends=True)
    graph.write("_CORE.md", "".join(line for line in lines if not line.endswith(")\n")))
    graph.memory.validate()
    assert graph.memory.status().todo == []
