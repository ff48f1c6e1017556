"""`otto hook`: which graph it answers from, and how it fails."""

import json

import pytest

from otto.hosts.known import HOSTS

from hosting import ALIKE, ERROR, Host, otto
from support import Folder


@pytest.mark.parametrize(
    ("folder", "memory"), [("p/sub", "p/sub"), ("p/sub/deep", "p/sub"), ("p/src", "p/memory")]
)
@pytest.mark.parametrize("names_project", [False, True])
def test_the_hook_finds_the_graph_that_commands_find(
    tmp_path, monkeypatch, folder, memory, names_project
):
    Folder(tmp_path / "p/memory").add("_CORE.md", "I am p/memory.")
    Folder(tmp_path / "p/sub").write("MEMORY.md", "I am p/sub.")
    cwd = Folder(tmp_path / folder).root
    if names_project:
        monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(tmp_path / "p"))
    payload = json.dumps({"hook_event_name": "SessionStart", "cwd": str(cwd)})
    answer = json.loads(otto("hook", "claude-code", input=payload, cwd=tmp_path).stdout)
    boot = otto("boot", cwd=cwd).stdout
    assert answer["hookSpecificOutput"]["additionalContext"] == boot
    assert f"I am {memory}." in boot


def test_outside_the_project_the_hook_keeps_to_the_projects_graph(
    project, graph, tmp_path_factory, monkeypatch
):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(project))
    payload = '{"hook_event_name": "SessionStart"}'
    done = otto("hook", "claude-code", input=payload, cwd=tmp_path_factory.mktemp("elsewhere"))
    assert "_CORE.md" in done.stdout


@pytest.mark.parametrize(
    ("args", "given"),
    [
        (["claude-code"], "not JSON"),
        (["claude-code"], "[]"),
        (["claude-code"], "{}"),
        (["claude-code"], '{"hook_event_name": "pretooluse"}'),
        (
            ["claude-code"],
            '{"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": 7}',
        ),
        (["claude-code", "--nope"], "{}"),
        (["claude-code", "--dir", "absent"], '{"hook_event_name": "SessionStart"}'),
        (["emacs"], "{}"),
        ([], "{}"),
    ],
)
def test_a_hook_that_cannot_work_exits_0_with_a_note(project, args, given):
    done = otto("hook", *args, input=given, cwd=project)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (0, "", 1)


@pytest.mark.parametrize("name", ALIKE)
def test_a_source_folder_with_the_graphs_name_is_passed_over(project, graph, name):
    graph.add("gotchas/a.md", match="make*")
    source = Folder(project / "src/memory").write("heap.c", "")
    host = Host(project, name)
    (project / HOSTS[name].hooks_file).unlink()  # as when the hooks are in the user's own settings
    assert host.next_start() == graph.memory.boot().text
    assert "[[a]]" in host.denial("make")
    host.after("make", ERROR)
    assert list(source.files()) == ["heap.c"]


def test_a_chosen_layout_reaches_the_hooks_and_the_server(project):
    Folder(project / "notes").write("tides.md", "Sailings are dropped at low water.")
    Folder(project / "src/notes")
    host = Host(project, "gemini", "--recall", "--dir", "notes", "--layout", "notes")
    assert "tides.md" in host.context("BeforeAgent", prompt="Why was a sailing dropped?")
    server = json.loads((project / HOSTS["gemini"].hooks_file).read_text())["mcpServers"]["otto"]
    args = server["args"][-5:]
    assert args == ["mcp", "--dir", "notes", "--layout", "notes"]
    assert "--layout notes --recall" in host.hooks["BeforeTool"][0]["hooks"][0]["command"]
    assert otto(*args, cwd=project).returncode == 0
    otto("install", "gemini", "--remove", cwd=project)
    assert not (project / HOSTS["gemini"].hooks_file).exists()
