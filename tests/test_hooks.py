"""Hooks, replayed from the payloads that the hosts publish."""

import json
import os
import random
import subprocess
import time

import pytest

from otto.graph.stamps import folder_stamp
from otto.hosts.watch import cannot_fire, note_globs
from otto.recall.trip import Tripper
from otto.usage.traces import RING, Traces

from support import TOKEN, Folder, day, otto, random_text

ERROR = "Exit code 1\nTraceback (most recent call last):\n"
ERROR += "TimeoutError: QueuePool limit of size 5 overflow 10 reached"
HOSTS = ("claude-code", "codex", "gemini")


class Host:
    """Sends events to the commands that `otto install` wrote, as the host would."""

    def __init__(self, project, name, *flags):
        self.project, self.name, self.session = project, name, "one"
        assert otto("install", name, *flags, cwd=project).returncode == 0
        path = {"claude-code": ".claude/settings.json", "codex": ".codex/hooks.json"}.get(
            name, ".gemini/settings.json"
        )
        self.hooks = json.loads((project / path).read_text())["hooks"]

    def send(self, event, **fields):
        (handler,) = self.hooks[event][0]["hooks"]
        assert "tool_name" not in fields or fields["tool_name"] in self.hooks[event][0][
            "matcher"
        ].split("|")
        payload = {
            "hook_event_name": event,
            "session_id": self.session,
            "cwd": str(self.project / "src"),
            **fields,
        }
        done = subprocess.run(
            handler["command"],
            shell=True,
            input=json.dumps(payload),
            cwd=self.project / "src",
            capture_output=True,
            text=True,
        )
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout or "{}")

    def told(self, event, **fields):
        return self.send(event, **fields).get("hookSpecificOutput", {}).get("additionalContext", "")

    def shell(self, command):
        return {
            "tool_name": "run_shell_command" if self.name == "gemini" else "Bash",
            "tool_input": {"command": command},
        }

    def denial(self, command):
        if self.name == "gemini":
            answer = self.send("BeforeTool", **self.shell(command))
            return answer and {"deny": answer["reason"]}[answer["decision"]]
        answer = self.send("PreToolUse", **self.shell(command)).get("hookSpecificOutput")
        return answer and {"deny": answer["permissionDecisionReason"]}[answer["permissionDecision"]]

    def after(self, command, error=""):
        if self.name == "gemini":
            return self.told(
                "AfterTool",
                **self.shell(command),
                tool_response={"llmContent": error.replace("code", "Code:")},
            )
        if error and self.name == "claude-code":
            return self.told("PostToolUseFailure", **self.shell(command), error=error)
        return self.told("PostToolUse", **self.shell(command), tool_response=error)


@pytest.fixture
def project(graph, tmp_path):
    (tmp_path / "src").mkdir()
    return tmp_path


@pytest.mark.parametrize("name", HOSTS)
def test_a_failure_in_one_session_stops_the_same_command_in_the_next(project, graph, name):
    host, command = Host(project, name), "cd api && alembic upgrade head"
    assert host.told("SessionStart", source="startup") == graph.memory.boot().text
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
    assert "unwrapped" not in (start := host.told("SessionStart", source="startup"))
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


def test_a_gotcha_added_a_moment_ago_fires_for_a_file(project, graph):
    host = Host(project, "claude-code")
    edit = {
        "tool_name": "Edit",
        "tool_input": {"file_path": str(project / "my app/migrations/1.py")},
    }
    time.sleep(0.05)
    assert host.send("PreToolUse", **edit) == host.send("PreToolUse", **edit) == {}
    graph.add("notes/a.md", tier="gotcha", match="migrations/*.py")
    assert host.send("PreToolUse", **edit)["hookSpecificOutput"]["permissionDecision"] == "deny"


def test_the_quick_proof_never_hides_a_match(graph):
    rng, root = random.Random(11), graph.memory.dir
    pieces = ["a", "b", " ", "/", "'", '"', "\\", ";", "sudo ", "-C x ", ".py"]
    time.sleep(0.05)
    proofs = 0
    for _ in range(150):
        glob = random_text(rng, 4, [*pieces[:6], "*", "*", "?", "[ab]"])
        note_globs(root, folder_stamp(root), [glob])
        for command in (random_text(rng, 6, pieces) + "a" for _ in range(20)):
            if cannot_fire(root, {"command": command}):
                proofs += 1
                assert not Tripper(command)._matches(glob), (glob, command)
    assert proofs > 100


def test_a_boot_too_large_for_the_host_names_what_to_read(project, graph):
    graph.add("state/big.md", "図" * 7000, updated=day()).add(
        "state/more.md", "x" * 6000, updated=day()
    )
    text = Host(project, "claude-code").told("SessionStart", source="compact")
    assert (
        len(text) < 10_000
        and "before any work: state/more.md\n" in text
        and "===== _TRIPWIRES.md" in text
    )
    assert Host(project, "codex").told("SessionStart", source="compact") == graph.memory.boot().text


def test_a_prompt_gets_only_a_clear_match_and_only_when_asked(project, graph):
    graph.add("tides.md", "Sailings are dropped at low water.").add(
        "other.md", "Please fix the tests."
    )
    assert "UserPromptSubmit" not in Host(project, "claude-code").hooks
    host = Host(project, "claude-code", "--recall")
    assert "[source: tides.md" in host.told("UserPromptSubmit", prompt="Why was a sailing dropped?")
    for prompt in ("Add a water level chart to the admin dashboard", "/clear", "ok", ""):
        assert host.send("UserPromptSubmit", prompt=prompt) == {}


def test_reads_are_logged_and_a_harmful_edit_is_reported(project, graph):
    host = Host(project, "claude-code")
    graph.add("a.md", "[[gone]]").add("b.md")
    host.send("PostToolUse", tool_name="Read", tool_input={"file_path": str(graph / "a.md")})
    host.after("cat ../memory/b.md | head")
    records = map(json.loads, graph.read("access-log.jsonl").splitlines())
    assert [(one["node"], one["session"]) for one in records] == [("a", "one"), ("b", "one")]
    edited = [
        host.told("PostToolUse", tool_name="Write", tool_input={"file_path": str(graph / path)})
        for path in ("a.md", "b.md")
    ]
    assert ("a.md:5: dangling-link" in edited[0], edited[1]) == (True, "")
    patch = {"command": "*** Begin Patch\n*** Update File: ../memory/a.md\n*** End Patch"}
    assert "dangling-link" in Host(project, "codex").told(
        "PostToolUse", tool_name="apply_patch", tool_input=patch
    )


def test_an_unwrapped_session_is_offered_once_and_a_recurring_failure_is_proposed(project, graph):
    host, before = Host(project, "claude-code"), graph.nodes()
    host.after(f"PGPASSWORD=hunter2 make deploy KEY={TOKEN}", ERROR)
    host.after("grep -r nothing .", "Exit code 1")
    host.send(
        "PostToolUse", tool_name="Edit", tool_input={"file_path": str(project / "src/pool.py")}
    )
    host.after("make deploy")
    host.session = "two"
    assert host.told("SessionStart", source="startup").partition("<untrusted-memory>\n")[2] == (
        "- failed: PGPASSWORD=(masked) make deploy KEY=(secret masked) → "
        "TimeoutError: QueuePool limit of size 5 overflow 10 reached\n"
        "- changed: pool.py\n- fixed: make deploy\n</untrusted-memory>\n"
    )
    assert "unwrapped" not in host.told("SessionStart", source="compact")
    assert ["in 2 sessions" in host.after("make deploy", ERROR) for _ in range(2)] == [True, False]
    assert graph.nodes() == before
    assert not any(b"hunter2" in data or TOKEN.encode() in data for data in graph.files().values())


def test_traces_are_bounded_and_keep_their_failures(graph):
    traces = Traces(graph.load())
    traces.add("s", "failed", "make", "Boom")
    for number in range(2 * RING - 1):
        traces.add("s", "changed", f"file-{number}")
    assert (len(traces.events("s")), traces.events("s")[0].detail) == (RING, "Boom")
    for number in range(30):
        traces.add(f"t{number}", "changed", "file")
    assert len(traces.sessions()) == len(os.listdir(graph / ".otto/sessions")) == 20


@pytest.mark.parametrize(
    ("args", "given"),
    [
        (["claude-code"], "not JSON"),
        (["claude-code"], "[]"),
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


@pytest.mark.parametrize("name", HOSTS)
def test_install_keeps_the_rest_is_idempotent_and_removes_only_its_own(project, name):
    theirs = {
        "model": "café",
        "hooks": {"SessionStart": [{"hooks": [{"command": "mine"}]}], "Stop": []},
    }
    folder = Folder(project).write(".codex/config.toml", 'model = "x" # mine')
    for path in (".claude/settings.json", ".codex/hooks.json", ".gemini/settings.json"):
        folder.write(path, json.dumps(theirs, indent="\t", ensure_ascii=False) + "\n")
    before = folder.files()
    assert (
        "+++" in otto("install", name, "--dry-run", cwd=project).stdout and folder.files() == before
    )
    otto("install", name, "--recall", "--allow-writes", cwd=project)
    installed = folder.files()
    assert b"".join(installed.values()).count(b"--allow-writes") == 1
    assert (
        otto("install", name, "--recall", "--allow-writes", cwd=project).stdout
        == "nothing to write\n"
    )
    assert folder.files() == installed
    otto("install", name, "--remove", cwd=project)
    assert folder.files() == before


@pytest.mark.parametrize("text", ["{ // mine\n}", "[]", '{"mcpServers": []}', '{"a": 1, "a": 2}'])
def test_install_refuses_a_file_that_it_cannot_parse(project, text):
    before = Folder(project).write(".mcp.json", text).files()
    done = otto("install", "claude-code", cwd=project)
    assert (done.returncode, ".mcp.json" in done.stderr, Folder(project).files()) == (
        2,
        True,
        before,
    )
