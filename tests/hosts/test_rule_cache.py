"""The hooks' cache of rules: it spares them loading the graph, and misses no edit."""

import json
import os
import time
from pathlib import Path

import pytest

from otto.graph.cache import rule_cache_file

from hosting import ERROR, Host
from support import day, python, settle


def test_a_gotcha_that_was_just_added_fires_for_a_file(project, graph):
    host = Host(project, "claude-code")
    edit = {
        "tool_name": "Edit",
        "tool_input": {"file_path": str(project / "my app/migrations/1.py")},
    }
    settle()
    assert host.send("PreToolUse", **edit) == host.send("PreToolUse", **edit) == {}
    graph.add("gotchas/a.md", match="migrations/*.py")
    assert host.send("PreToolUse", **edit)["hookSpecificOutput"]["permissionDecision"] == "deny"


def rewrite_unnoticed(graph, path, old, new):
    """Edit a file in place, keeping its size and its modification time."""
    status = (graph / path).stat()
    graph.write(path, graph.read(path).replace(old, new))
    os.utime(graph / path, ns=(status.st_atime_ns, status.st_mtime_ns))


EDITS_BY_HAND = {
    "added": lambda graph: graph.add("gotchas/new.md", match="ship*"),
    "added in a subfolder": lambda graph: graph.add("gotchas/empty/new.md", match="ship*"),
    "added in a new subfolder": lambda graph: graph.add("gotchas/x/y/new.md", match="ship*"),
    "edited": lambda graph: rewrite_unnoticed(graph, "gotchas/db/a.md", "shop", "ship"),
    "edited elsewhere": lambda graph: rewrite_unnoticed(graph, "notes/b.md", "shop", "ship"),
    "made a gotcha": lambda graph: rewrite_unnoticed(graph, "gotchas/c.md", "archive", "gotcha "),
    "no longer excluded": lambda graph: rewrite_unnoticed(graph, "graph.config.json", "off", "ofx"),
    "no longer superseded": lambda graph: (graph / "newer.md").unlink(),
}


@pytest.mark.parametrize("pause", [0, 0.05])
@pytest.mark.parametrize("edit", EDITS_BY_HAND)
def test_a_gotcha_that_was_just_changed_by_hand_fires(project, graph, edit, pause):
    host = Host(project, "claude-code")
    (graph / "gotchas/empty").mkdir(parents=True)
    graph.add("gotchas/db/a.md", match="shop*").add("notes/b.md", tier="gotcha", match="shop*")
    graph.add("gotchas/c.md", tier="archive", match="ship*")
    graph.add("gotchas/off/d.md", match="ship*").configure(excludeDirs=["off"])
    graph.add("gotchas/e.md", match="ship*").add("newer.md", supersedes="e")
    time.sleep(pause)
    host.next_start()
    assert not host.denial("ship it")
    EDITS_BY_HAND[edit](graph)
    assert host.denial("ship it")


@pytest.mark.parametrize("seen_by", ["a command", "the hook after the edit"])
def test_a_new_gotcha_outside_gotchas_fires_once_otto_has_seen_it(project, graph, seen_by):
    host = Host(project, "claude-code")
    settle()
    host.next_start()
    graph.add("notes/a.md", tier="gotcha", match="ship*")
    if seen_by == "a command":
        graph.memory.boot()
    else:
        host.edited(str(graph / "notes/a.md"))
    assert host.denial("ship it")


def test_a_gotcha_that_undo_brings_back_outside_gotchas_fires(project, graph):
    host = Host(project, "claude-code")
    graph.add("notes/a.md", tier="gotcha", match="ship*").memory.rm("a")
    settle()
    host.next_start()
    graph.memory.undo()
    assert host.denial("ship it")


def test_the_hooks_see_an_episode_that_was_edited_by_hand(project, graph):
    host = Host(project, "claude-code")
    episode = f"episodes/{day()}.md"
    graph.add("gotchas/a.md", match="ship*").add(episode)
    settle()
    host.next_start()
    graph.add(episode, aliases="launch", supersedes="a").add("b.md", "[[launch]]")
    assert not host.denial("ship it")
    assert host.edited(str(graph / "b.md")) == ""


def test_a_stop_in_a_large_graph_looks_at_only_some_nodes_and_sees_a_new_successor(project, graph):
    for number in range(400):
        graph.add(f"notes/old-{number}.md")
    graph.add("gotchas/a.md", match="ship*", always="true")
    host = Host(project, "claude-code")
    settle()
    host.next_start()
    payload = json.dumps({"hook_event_name": "PreToolUse", **host.shell("ship it")})
    seen = python("-c", SPY, "hook", "claude-code", input=payload, cwd=project).stdout
    assert "deny" in seen and 0 < seen.count("notes/old-") < 400
    graph.add("notes/newer.md", supersedes="a")
    assert not host.denial("ship it")


def test_a_damaged_rule_cache_hides_no_gotcha(project, graph):
    graph.add("gotchas/a.md", match="ship*")
    host = Host(project, "claude-code")
    settle()
    host.next_start()
    cache = Path(rule_cache_file(graph.memory.dir))
    cache.write_bytes(cache.read_bytes().replace(b"ship", b"shop"))
    assert host.denial("ship it")


# Runs the hook, and then prints the modules that it loaded and the paths that it looked at.
SPY = """
import os, sys
from otto import cli
paths = []
def spy_on(function):
    return lambda path, *args, **options: paths.append(path) or function(path, *args, **options)
for name in ("stat", "lstat", "scandir", "listdir", "open"):
    setattr(os, name, spy_on(getattr(os, name)))
before = set(sys.modules)
cli.main(sys.argv[1:])
print(*set(sys.modules) - before, *paths, sep="\\n")
"""


@pytest.mark.parametrize("flags", [[], ["--dir", "memory"]])
def test_an_ordinary_call_loads_no_graph_and_looks_at_no_episode(project, graph, flags):
    graph.add("gotchas/a.md", match="'rm *'").add("gotchas/b.md", match="make*")
    host = Host(project, "claude-code")
    settle()
    host.next_start()
    assert host.denial("make") and not host.denial("make")
    host.after("make", ERROR)
    graph.memory.log("Did a thing.")
    source = {"tool_input": {"file_path": str(project / "src/a.py")}}
    calls = [
        ("PreToolUse", host.shell("pytest -q")),
        ("PreToolUse", host.shell("git log --format=%s")),  # which has the letters of `rm`
        ("PreToolUse", host.shell("make")),  # which has been stopped already
        ("PreToolUse", {"tool_name": "Edit", **source}),
        ("PostToolUse", host.shell("cat README.md")),
        ("PostToolUse", {"tool_name": "Read", **source}),
        ("PostToolUse", {"tool_name": "Edit", **source}),
        ("PostToolUse", host.shell("make")),  # which is traced as the fix
    ]
    for event, call in calls:
        payload = json.dumps({"hook_event_name": event, "session_id": host.session, **call})
        done = python("-c", SPY, "hook", "claude-code", *flags, input=payload, cwd=project / "src")
        seen = done.stdout.splitlines()
        assert (done.stderr, "otto.hosts.call" in seen) == ("", True)
        unwanted = ("otto.graph.graph", "datetime", str(graph / "episodes"))
        assert [name for name in seen if name.startswith(unwanted)] == [], (event, call)
    assert "- fixed: make" in host.next_start()


def test_a_failure_and_a_read_look_at_no_episode(project, graph):
    graph.add("gotchas/a.md", ERROR).memory.log("Did a thing.")
    host = Host(project, "claude-code")
    settle()
    host.next_start()
    read = {"tool_name": "Read", "tool_input": {"file_path": str(graph / "gotchas/a.md")}}
    for event, call in [
        ("PostToolUseFailure", {"error": ERROR, **host.shell("make")}),
        ("PostToolUse", read),
    ]:
        payload = json.dumps({"hook_event_name": event, **call})
        done = python("-c", SPY, "hook", "claude-code", input=payload, cwd=project)
        assert (done.stderr, str(graph / "episodes") in done.stdout) == ("", False)
    assert graph.read("access-log.jsonl").count('"a"') == 2
