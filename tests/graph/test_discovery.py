"""Finding the graph from a folder of a checkout or a worktree."""

import json

import pytest

from agents import install, rules_in
from hosting import hook, otto
from support import Folder, commit, git


@pytest.mark.usefixtures("ship_rules")
@pytest.mark.parametrize("decoy", ["pkg/MEMORY.md", "docs/gotchas/a.md", "pkg/memory/MEMORY.md"])
def test_in_a_checkout_the_graph_with_a_core_is_meant(project, graph, decoy):
    git(Folder(project).write(decoy, "Text."), "init")
    cwd = project / decoy.partition("/")[0]
    assert "[[ship]]" in otto("trip", "ship it", cwd=cwd).stdout
    otto("log", "Did it.", cwd=cwd)
    assert graph.load().count("episode") == 1
    assert "RULE-CORE" in str(hook(project, {"hook_event_name": "SessionStart", "cwd": str(cwd)}))


@pytest.mark.usefixtures("ship_rules")
def test_a_worktree_without_a_graph_has_that_of_the_main_checkout(project, tmp_path_factory):
    commit(Folder(project).write(".gitignore", "memory\n"))
    worktree = tmp_path_factory.mktemp("worktree")
    git(project, "worktree", "add", worktree)
    assert "RULE-CORE" in otto("boot", cwd=worktree).stdout


def test_a_command_in_another_folder_does_not_write_to_the_hosts_project(
    project, tmp_path_factory, monkeypatch
):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(project))
    assert otto("log", "Did it.", cwd=tmp_path_factory.mktemp("elsewhere")).returncode == 2


@pytest.mark.usefixtures("ship_rules")
@pytest.mark.parametrize("cwd", ["src", "worktree/src"])
def test_the_installed_server_finds_the_graph_of_its_checkout(project, monkeypatch, cwd):
    install(project, "claude-code")
    commit(Folder(project).write("src/memory/heap.c", ""))
    git(project, "worktree", "add", "worktree")
    Folder(project / "worktree/memory").add("_CORE.md", "RULE-TREE", name="core")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(project))
    server = json.loads((project / ".mcp.json").read_text())["mcpServers"]["otto"]
    request = {"jsonrpc": "2.0", "id": 1, "method": "resources/read"}
    request["params"] = {"uri": "otto://boot"}
    done = otto(*server["args"], input=json.dumps(request), cwd=project / cwd)
    assert rules_in(done.stdout) == ["CORE" if cwd == "src" else "TREE"]
