"""Hooks, replayed from the payloads that the hosts publish."""

import json
import os
import time
from pathlib import Path

import pytest
from hosting import ALIKE, ERROR, Host, otto
from observing import listings_of

from otto.graph.cache import rule_cache_file
from otto.graph.layouts import OTTO
from otto.hosts import install as installer
from otto.hosts import known as host_module
from otto.hosts.known import HOSTS
from otto.tripwires.events import MAX_EVENTS
from otto.tripwires.traces import Traces
from otto.usage.records import buffer_lock

from support import TOKEN, Folder, day, moment, python, settle


@pytest.mark.parametrize("name", ALIKE)
def test_a_failure_in_one_session_stops_the_same_command_in_the_next(project, graph, name):
    host, command = Host(project, name, real=True), "cd api && alembic upgrade head"
    assert host.context("SessionStart", source="startup") == graph.memory.boot().text
    assert (host.denial(command) or "", host.after(command, ERROR)) == ("", "")
    new = ["new", "gotcha", "pool", "--description", "Hangs", "--trigger", "about to migrate"]
    assert (
        otto(
            *new, "--match", "alembic upgrade*", "--body", "-", input=ERROR, cwd=project
        ).returncode
        == 0
    )
    assert otto("wrap", "--gist", "Met [[pool]]", cwd=project).returncode == 0
    (graph / "GRAPH.md").unlink()
    host.send("SessionEnd", reason="other")
    assert graph.findings(check=True) == []

    host.session = "two"
    assert "earlier session" not in (start := host.context("SessionStart", source="startup"))
    assert "IF about to migrate" in start
    assert not host.denial("alembic history")
    assert "Gotcha [[pool]] (gotchas/pool.md): Hangs\nExit code 1" in host.denial(command)
    assert not host.denial(command)
    assert "[[pool]]" in host.after("make serve", ERROR.replace("5", "20"))
    assert (
        host.after(
            "make serve", "Exit code 1\nTraceback (most recent call last):\nKeyError: 'size'"
        )
        == ""
    )
    graph.memory.read("pool")
    assert [(rank.name, rank.fired) for rank in graph.memory.librarian().ranking] == [("pool", 2)]


def test_a_gotcha_added_a_moment_ago_fires_for_a_file(project, graph):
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
def test_a_gotcha_changed_by_hand_a_moment_ago_fires(project, graph, edit, pause):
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


def test_only_the_read_of_a_node_is_logged(project, graph):
    host = Host(project, "claude-code")
    graph.add("a.md").add("off/b.md").add("lobe/_CORE.md").add("lobe/c.md")
    graph.write("README.md", "Hello.").configure(excludeDirs=["off"])
    for path in ("a.md", "off/b.md", "lobe/c.md", "README.md", "GRAPH.md", "gone.md"):
        host.send("PostToolUse", tool_name="Read", tool_input={"file_path": str(graph / path)})
    assert [
        json.loads(line)["node"] for line in graph.read(".otto/access-log.jsonl").splitlines()
    ] == ["a"]


def test_a_damaged_watch_file_hides_no_gotcha(project, graph):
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
    assert host.denial("make")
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
    assert graph.read(".otto/access-log.jsonl").count('"a"') == 2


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


def test_the_end_of_a_session_loads_the_graph_once(project, graph):
    host = Host(project, "claude-code")
    with listings_of(graph.add("idle/a.md") / "idle") as loads:
        host.send("SessionEnd", reason="other")
    assert len(loads) == 1
    assert {"GRAPH.md", "_REVIEW.md"} <= set(graph.files())


def test_a_host_needs_only_its_record(project, graph, monkeypatch):
    class Toy(host_module.Host):
        name = "toy"
        hooks_file = server_file = ".toy/settings.json"
        events = {"onStart": host_module.START, "onTool": host_module.BEFORE_TOOL}  # noqa: RUF012
        tools = {"sh": host_module.SHELL}  # noqa: RUF012

        def denial(self, event, reason):
            return {"stop": reason}

    monkeypatch.setitem(HOSTS, "toy", Toy())
    monkeypatch.chdir(project)
    graph.add("gotchas/a.md", match="ship*")
    installer.install(HOSTS["toy"], installer.Request(graph.memory.dir), dry_run=False)
    hooks = json.loads((project / Toy.hooks_file).read_text())["hooks"]
    assert (list(hooks), hooks["onTool"][0]["matcher"]) == (["onStart", "onTool"], "sh")
    payload = {"hook_event_name": "onTool", "tool_name": "sh", "tool_input": {"command": "ship"}}
    done = otto("hook", "toy", input=json.dumps(payload), cwd=project)
    assert "[[a]]" in json.loads(done.stdout)["stop"]


def test_a_hook_shortens_the_list_of_notes_before_it_leaves_out_a_file(project, graph):
    graph.add("state/big.md", "x" * 7000, updated=day())
    for number in range(40):
        graph.add(f"notes/note-{number}.md", description="A long description. " * 4)
    text = Host(project, "claude-code").context("SessionStart", source="compact")
    assert len(text) < 10_000 < len(graph.memory.boot().text)
    assert "x" * 7000 in text and "note-38, note-39" in text and "too large" not in text
    graph.add("state/more.md", "y" * 7000, updated=day())
    host = Host(project, "claude-code")
    host.session = "other"
    assert "note-39" in host.context("SessionStart", source="compact")


def test_a_boot_too_large_for_the_host_names_what_to_read(project, graph):
    graph.add("state/big.md", "図" * 7000, updated=day()).add(
        "state/more.md", "x" * 6000, updated=day()
    )
    text = Host(project, "claude-code").context("SessionStart", source="compact")
    assert (
        len(text) < 10_000
        and "before any work: state/more.md\n" in text
        and "===== _TRIPWIRES.md" in text
    )
    assert (
        Host(project, "codex").context("SessionStart", source="compact") == graph.memory.boot().text
    )


def test_imported_rules_reach_the_host_before_the_starter_core(tmp_path):
    rules = "- Never skip this step, whatever the hurry, and say so when you have done it.\n" * 110
    project = Folder(tmp_path / "app").write("CLAUDE.md", rules).write("src/app.py", "")
    otto("import", "CLAUDE.md", "--dir", "memory", cwd=project)
    text = Host(project, "claude-code").context("SessionStart", source="startup")
    assert rules in text and "before any work: _CORE.md\n" in text
    project.write("memory/_CORE.md", project.read("memory/_CORE.md") + "Ours.\n")
    text = Host(project, "claude-code").context("SessionStart", source="startup")
    assert "Ours." in text and rules[:6000] in text and len(text) < 10_000
    assert "before any work: notes/claude-overview.md\n" in text


def test_a_prompt_gets_only_a_clear_match_and_only_when_asked(project, graph):
    graph.add("tides.md", "Sailings are dropped at low water.").add(
        "other.md", "Please fix the tests."
    )
    assert not Host(project, "claude-code").send("UserPromptSubmit", prompt="A sailing dropped?")
    host = Host(project, "claude-code", "--recall")
    assert "[source: tides.md" in host.context(
        "UserPromptSubmit", prompt="Why was a sailing dropped?"
    )
    for prompt in ("Add a water level chart to the admin dashboard", "/clear", "ok", ""):
        assert host.send("UserPromptSubmit", prompt=prompt) == {}


def test_a_note_that_recall_gives_is_in_use(project, graph, monkeypatch):
    graph.add("tides.md", "Sailings are dropped at low water.").add("other.md")
    graph.configure(signal="ledger").log_reads(
        {"node": "tides", "ts": moment(200)}, {"node": "other", "ts": moment(1), "credit": True}
    )
    assert graph.memory.librarian().due == ["tides"]
    host = Host(project, "claude-code", "--recall")
    for ago in (60, 30, 10, 2):
        monkeypatch.setenv("OTTO_NOW", day(ago))
        host.session = str(ago)
        assert host.context("UserPromptSubmit", prompt="Why was a sailing dropped?")
    monkeypatch.delenv("OTTO_NOW")
    shelf = graph.memory.librarian()
    assert (shelf.due, shelf.broken_promises, "tides" in shelf.hot) == ([], [], True)
    assert graph.memory.dream(apply=True).applied == []


@pytest.mark.parametrize("name", ALIKE)
def test_unless_lets_the_right_command_through_and_always_never_does(project, graph, name):
    graph.add("gotchas/frozen.md", match="uv run *", unless="'*--frozen*'")
    graph.add("gotchas/force.md", match="git push -f*", unless="'* scratch'", always="true")
    host = Host(project, name)
    settle()
    assert not host.denial("uv run --frozen mypy")
    assert "will now pass" in host.denial("uv run mypy")
    assert not host.denial("uv run mypy")
    for _ in range(2):
        assert host.denial("git push -f").startswith(
            "Otto stops this call every time, because of [[force]]. "
            "It lets through a command that fits * scratch\n"
        )
    assert not host.denial("git push -f origin scratch")


def test_a_tripwire_fires_again_in_a_subagent_and_after_a_compaction(project, graph):
    graph.add("gotchas/a.md", match="ship*")
    host = Host(project, "claude-code")
    call = {"tool_name": "PowerShell", "tool_input": {"command": "if ($a) {ship}"}}
    assert host.send("PreToolUse", **call, agent_id="helper") and host.denial("ship")
    assert not host.send("PreToolUse", **call, agent_id="helper")
    host.context("SessionStart", source="resume")
    assert not host.denial("ship")
    host.context("SessionStart", source="compact")
    assert host.denial("ship")


def test_a_superseded_gotcha_stops_no_call(project, graph):
    host = Host(project, "claude-code")
    graph.add("gotchas/old.md", match="'ship *'").add("new.md", supersedes="old")
    assert not host.denial("ship it")


def test_reads_are_logged_and_a_harmful_edit_is_reported(project, graph):
    host = Host(project, "claude-code")
    graph.add("a.md", "[[gone]]").add("b.md")
    host.send("PostToolUse", tool_name="Read", tool_input={"file_path": str(graph / "a.md")})
    host.after("cat ../memory/b.md | head")
    records = map(json.loads, graph.read(".otto/access-log.jsonl").splitlines())
    assert [(read["node"], read["session"]) for read in records] == [("a", "one"), ("b", "one")]
    edited = [
        host.context("PostToolUse", tool_name="Write", tool_input={"file_path": str(graph / path)})
        for path in ("a.md", "b.md")
    ]
    assert ("a.md:5: dangling-link" in edited[0], edited[1]) == (True, "")
    patch = {"command": "*** Begin Patch\n*** Update File: ../memory/a.md\n*** End Patch"}
    assert "dangling-link" in Host(project, "codex").context(
        "PostToolUse", tool_name="apply_patch", tool_input=patch
    )


def test_an_unwrapped_session_is_offered_once(project, graph):
    host, before = Host(project, "claude-code"), graph.nodes()
    host.after(f"PGPASSWORD=hunter2 make deploy KEY={TOKEN}", ERROR)
    host.after("grep -r nothing .", "Exit code 1")
    host.send(
        "PostToolUse", tool_name="Edit", tool_input={"file_path": str(project / "src/pool.py")}
    )
    host.after("make deploy")
    host.session = "two"
    assert host.context("SessionStart", source="startup").partition("<untrusted-memory>\n")[2] == (
        "- failed: PGPASSWORD=(masked) make deploy KEY=(secret masked) → "
        "TimeoutError: QueuePool limit of size 5 overflow 10 reached\n"
        "- changed: pool.py\n- fixed: make deploy\n</untrusted-memory>\n"
    )
    assert "earlier session" not in host.context("SessionStart", source="compact")
    assert graph.nodes() == before
    assert not any(b"hunter2" in data or TOKEN.encode() in data for data in graph.files().values())


def test_traces_are_bounded_and_keep_their_failures(graph):
    traces = Traces(graph.memory.dir, OTTO)
    traces.add("s", "failed", "make", "Boom")
    for number in range(2 * MAX_EVENTS - 1):
        traces.add("s", "changed", f"file-{number}")
    assert (len(traces.events("s")), traces.events("s")[0].detail) == (MAX_EVENTS, "Boom")
    for number in range(30):
        traces.add(f"t{number}", "changed", "file")
    assert len(traces.sessions()) == len(os.listdir(graph / ".otto/sessions")) == 20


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


def test_a_folder_that_is_no_graph_gets_no_traces(tmp_path):
    folder = Folder(tmp_path).write("heap.c", "")
    Traces(folder.memory.dir, OTTO).add("s", "changed", "file")
    assert list(folder.files()) == ["heap.c"]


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


def test_one_denial_names_every_gotcha_that_matches(project, graph):
    for name in "abcde":
        graph.add(f"gotchas/{name}.md", match="make*")
    host = Host(project, "codex")
    denial = host.denial("make")
    assert denial.count("Gotcha [[") == 3
    assert denial.endswith("read them first: [[d]] (gotchas/d.md), [[e]] (gotchas/e.md)")
    assert not host.denial("make")


@pytest.mark.parametrize(("edits", "hidden"), [(11, 0), (13, 2), (MAX_EVENTS + 5, MAX_EVENTS - 12)])
def test_an_offered_trace_keeps_its_failure_and_counts_the_rest(project, graph, edits, hidden):
    traces = Traces(graph.memory.dir, OTTO)
    traces.add("s", "failed", "make", "Boom")
    for number in range(edits):
        traces.add("s", "changed", f"{number}.py")
    assert Host(project, "codex").next_start().split("untrusted-memory>")[1].split("\n")[1:-1] == [
        "- failed: make → Boom",
        *(f"- changed: {number}.py" for number in range(edits - 11, edits)),
        *[f"- not shown: {hidden} changed"] * bool(hidden),
    ]


@pytest.mark.parametrize(
    ("flags", "later", "is_offered"),
    [([], [], False), (["--dry-run"], [], True), ([], ["b.py"], True)],
)
def test_a_wrap_needs_no_gist_to_end_a_session(project, flags, later, is_offered):
    host = Host(project, "claude-code")
    host.edited("a.py")
    otto("wrap", *flags, cwd=project)
    for path in later:
        host.edited(path)
    assert ("earlier session" in host.next_start()) == is_offered


@pytest.mark.parametrize(
    ("gone", "places"),
    [("a.md", ["x.md:5"]), ("b.md", ["x.md:6"]), ("c.md", ["archive/y.md:5"]), ("d.md", [])],
)
def test_deleting_a_node_reports_the_links_to_it(project, graph, gone, places):
    graph.add("a.md").add("b.md", name="bee").add("c.md").add("d.md")
    graph.add("x.md", "[[a]]\n[[bee]]").add("archive/y.md", "[[c]] [[long-dead]]")
    (graph / gone).unlink()
    patch = {"command": f"*** Begin Patch\n*** Delete File: ../memory/{gone}\n*** End Patch"}
    report = Host(project, "codex").context(
        "PostToolUse", tool_name="apply_patch", tool_input=patch
    )
    assert [line[2:].partition(": dangling-link")[0] for line in report.split("\n")[1:]] == places


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("PGPASSWORD={} psql", "p@ssw0rdXYZ"),
        ("psql postgres://bob:{}@db/app", "p@ss"),
        ("redis://:{}@db", "hunter2"),
        ("deploy --api-key {} --now", "hunter2"),
        ("deploy --client-secret={}", "'hunter 2'"),
        ("curl -u {} localhost", "bob:hunter2"),
        ("curl localhost -sSu {}", "'bob:hunter 2'"),
        ("mysql -u bob -p{} app", "hunter2"),
        ("docker login -u bob -p {}", "hunter2"),
        ("sshpass -p {} ssh -p 22 db", "hunter2"),
        ("sqlcmd -U sa -P {}", "hunter2"),
        ("vault login {}", "hunter2"),
        ("redis-cli -a {} ping", "hunter2"),
        ("DB_PASS={} make", "hunter2"),
        ("STRIPE_KEY={} make", "hunter2"),
        ("SECRET_KEY_BASE={} make", "hunter2"),
        ("password = {}", '"hunter2"'),
        ('"token": {}, "a": 1', '"hunter2"'),
        ("token: {}", "hunter2"),
        ("X-Api-Key: {}", "hunter2"),
        ("Authorization: Bearer {}", "hunter2"),
        ("aws configure set aws_secret_access_key {}", "hunter2"),
        ("SyntaxError: Unexpected token: foo", ""),
        ("KeyError: 'size'", ""),
        ("password authentication failed for user bob", ""),
        ("mysql -p app; mkdir -p a", ""),
        ("docker run -u 1000:1000 -p 80:80 app", ""),
        ("docker login --password-stdin registry", ""),
        ("MONKEY=1 BYPASS=1 run max_tokens=9 primary_key=True", ""),
        ("if token == other", ""),
    ],
)
def test_a_trace_masks_credentials_and_nothing_else(graph, text, secret):
    traces = Traces(graph.memory.dir, OTTO)
    traces.add("s", "failed", text.format(secret), text.format(secret))
    (event,) = traces.events("s")
    assert event.subject == event.detail == text.format("(masked)")


def test_a_symptom_is_seen_anywhere_in_a_long_output(project, graph):
    graph.add("gotchas/tide.md", trigger="none", symptom="tide table is stale")
    half = "compiled one more module\n" * 2000
    output = f"{half}the tide table is stale\n{half}"
    assert "[[tide]]" in Host(project, "claude-code").printed("make", output)


def test_a_command_after_a_long_here_document_is_stopped_or_said_to_be_unread(project, graph):
    graph.add("gotchas/drop.md", trigger="none", match="dropdb*", always="true")
    host = Host(project, "claude-code")

    def line(size):
        return "cat > data <<'END'\n" + ("x" * 99 + "\n") * (size // 100) + "END\ndropdb app"

    assert "[[drop]]" in host.denial(line(1_100_000))
    notice = host.context("PreToolUse", **host.shell(line(8_100_000)))
    assert "only the first 8,000,000 characters" in notice


def test_a_stop_does_not_wait_for_the_lock_of_the_held_reads(project, graph, monkeypatch):
    graph.add("gotchas/drop.md", trigger="none", match="dropdb*")
    host = Host(project, "claude-code")
    with buffer_lock(graph.memory.dir), monkeypatch.context() as patch:
        patch.setattr("time.sleep", lambda seconds: pytest.fail("the hook waited"))
        assert "[[drop]]" in host.denial("dropdb app")
    graph.memory.wrap()
    assert graph.read("access-log.jsonl").count('"fired": true') == 1


def test_a_gotcha_that_stopped_calls_breaks_no_promise(project, graph):
    graph.add("gotchas/drop.md", trigger="none", match="dropdb*").add("helped.md")
    host = Host(project, "claude-code")
    for host.session in ("one", "two", "three"):
        assert host.denial("dropdb app")
    assert graph.memory.wrap(credit=["helped"]).broken_promises == []
