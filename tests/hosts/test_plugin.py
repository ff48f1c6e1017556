"""This repository as a plugin of Claude Code and Codex."""

import json
import os
import subprocess
import sys

import pytest

import otto as package
from otto.hosts.install import boot_size, hook_entries
from otto.hosts.known import CLAUDE_PLUGIN_PREFIX, HOSTS

import recorded
from agents import install, rules_in
from hosting import otto
from mcp_client import request
from support import PROJECT, Folder

PLUGINS = [
    ("claude-code", ".claude-plugin", "CLAUDE_PLUGIN_ROOT"),
    ("codex", ".codex-plugin", "PLUGIN_ROOT"),
]


def read(path):
    return json.loads((PROJECT / path).read_text())


def hook(folder, name, *flags, host="claude-code", **fields):
    event = recorded.event(host, name) | {"cwd": str(folder), "transcript_path": None} | fields
    done = otto("hook", host, *flags, input=json.dumps(event), cwd=folder)
    assert done.stderr == ""
    return done.stdout


def serve(folder, *requests):
    lines = "".join(json.dumps(item) + "\n" for item in requests)
    done = otto("mcp", "--plugin", "--allow-writes", input=lines, cwd=folder)
    return [json.loads(line)["result"] for line in done.stdout.splitlines()]


@pytest.mark.posix("the form of Claude Code's hook lines")
@pytest.mark.parametrize(("host", "folder", "root"), PLUGINS)
def test_its_hooks_and_version_are_those_of_the_package(host, folder, root):
    command = f'python3 "${{{root}}}/otto" hook {host} --plugin'
    entries = hook_entries(HOSTS[host], command, boot_size(None))
    assert read(f"{folder}/hooks.json")["hooks"] == {name: [entries[name]] for name in entries}
    manifest = read(f"{folder}/plugin.json")
    assert manifest["version"] == package.__version__
    assert (PROJECT / manifest["skills"] / "otto/SKILL.md").exists()


@pytest.mark.usefixtures("ship_rules")
def test_it_runs_with_python_alone_and_says_how_to_run_it(project):
    event = json.dumps(recorded.event("codex", "SessionStart") | {"cwd": str(project)})
    line = [sys.executable, "-S", PROJECT / "otto", "hook", "codex", "--plugin"]
    env = os.environ | {"PATH": ""}
    done = subprocess.run(line, input=event, env=env, capture_output=True, text=True)
    assert rules_in(done.stdout) == ["CORE"] and "In a shell, run `otto` as" in done.stdout


@pytest.mark.usefixtures("personal")
def test_it_is_silent_where_there_is_no_graph(tmp_path, monkeypatch):
    Folder(tmp_path).write("MEMORY.md", "- [a](a.md)\n").write("gotchas/a.md", "")
    assert {hook(tmp_path, name, "--plugin") for name in HOSTS["claude-code"].events} == {""}
    assert os.listdir(os.environ["OTTO_CACHE_DIR"]) == []
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(tmp_path))
    assert serve(tmp_path, request("tools/list")) == [{"tools": []}]


@pytest.mark.usefixtures("ship_rules")
def test_beside_installed_hooks_nothing_comes_twice(project, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(project))
    assert serve(project, request("tools/list"))[0]["tools"]
    install(project, "claude-code")
    assert serve(project, request("tools/list")) == [{"tools": []}]
    both = (["--plugin"], ["--dir", "memory"])
    told = [hook(project, "SessionStart", *flags) for flags in both]
    for _ in range(2):
        told += [
            hook(project, "PreToolUse", *flags, tool_input={"command": "ship"}) for flags in both
        ]
    assert rules_in("".join(told).replace("\\n", " ")) == ["CORE", "SHIP"]


@pytest.mark.parametrize(
    ("tool", "flags", "is_approved"),
    [
        (f"{CLAUDE_PLUGIN_PREFIX}log", ["--plugin"], True),
        (f"{CLAUDE_PLUGIN_PREFIX}log", [], False),
        ("mcp__otto__log", ["--plugin"], False),  # which may be another server of that name
        ("Bash", ["--plugin"], False),
    ],
)
def test_only_the_plugins_own_tools_are_approved(project, tool, flags, is_approved):
    assert ('"allow"' in hook(project, "PreToolUse", *flags, tool_name=tool)) == is_approved


def test_codexs_server_learns_the_project_from_the_hook(project, graph, tmp_path_factory):
    elsewhere = Folder(tmp_path_factory.mktemp("plugin")).with_core()
    call = request("tools/call", name="log", arguments={"text": "Sailed."}, _meta={"callId": "c1"})
    (refused,) = serve(elsewhere, call)
    assert refused["isError"] and "/hooks" in refused["content"][0]["text"]
    hook(
        project,
        "PreToolUse",
        "--plugin",
        host="codex",
        tool_name="mcp__otto__log",
        tool_use_id="c1",
    )
    serve(elsewhere, call)
    assert graph.memory.search("Sailed") and list(elsewhere.files()) == ["_CORE.md"]
