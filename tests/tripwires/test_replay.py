"""`otto replay`, on transcripts that are made up in the hosts' formats."""

import gzip
import json
import random
import re

import pytest

from otto import Memory, OttoError

from support import TOKEN, Folder, otto

MISSING = "ModuleNotFoundError: No module named 'tides'"


class Claude:
    """A transcript of Claude Code."""

    def __init__(self, session, cwd="/w/ferry"):
        self.common = {"sessionId": session, "cwd": str(cwd)}
        self.records = [{"type": "summary"}]

    def tool(self, name, given, output="", is_error=False, details=None, agent=None):
        id = f"{self.common['sessionId']}-{len(self.records)}"
        use = {"type": "tool_use", "id": id, "name": name, "input": given}
        result = {"type": "tool_result", "tool_use_id": id, "content": output, "is_error": is_error}
        for kind, block in (("assistant", use), ("user", result)):
            record = {"type": kind, "message": {"content": [block]}, "toolUseResult": details}
            if agent:
                data = {"type": "agent_progress", "agentId": agent, "message": record}
                record = {"type": "progress", "data": data}
            self.records.append(self.common | record)
        return self

    def run(self, command, output="", code=0, **options):
        text = f"Exit code {code}\n{output}" if code else output
        return self.tool("Bash", {"command": command}, text, is_error=bool(code), **options)

    def compact(self):
        self.records.append({"type": "system", "subtype": "compact_boundary"})
        return self


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def codex(*records, **header):
    header = {"type": "session_meta", "payload": {"id": "c", "cwd": "/w/ferry", **header}}
    return [header, *records]


def item(id, tool, given, output):
    """A call of Codex and its output, in a file that is not paginated."""
    call = {"type": "function_call", "arguments": json.dumps(given)}
    if isinstance(given, str):
        call = {"type": "custom_tool_call", "input": given}
    payloads = [call | {"name": tool}, {"type": f"{call['type']}_output", "output": output}]
    return [{"type": "response_item", "payload": part | {"call_id": id}} for part in payloads]


def completed(ordinal, **fields):
    payload = {"type": "item_completed", "item": {"id": f"exec-{ordinal}", **fields}}
    return {"type": "event_msg", "ordinal": ordinal, "payload": payload}


@pytest.fixture
def logs(tmp_path, monkeypatch):
    """An empty folder for transcripts. The working folder is a project with no graph."""
    monkeypatch.chdir(Folder(tmp_path / "ferry").write(".git/HEAD", "").root)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    return Folder(tmp_path / "logs")


def counts(logs, **options):
    result = Memory().replay(logs, **options)
    assert result.notices == []
    return (result.calls, *result.gotchas[0][1:4])


def test_each_gotcha_is_scored_as_the_hook_would_have_run_it(logs, graph):
    graph.add("gotchas/frozen.md", match="uv run *", unless="'*--frozen*'")
    graph.add("gotchas/force.md", match="git push -f*", always="true")
    graph.add("gotchas/db.md", match="db/*.py").add("gotchas/idle.md", match="helm *")
    graph.add("gotchas/tides.md", symptom="No module named")
    session = Claude("a").run("uv run --frozen a").run("uv run b | tail", MISSING).run("uv run c")
    session.run("uv run d", agent="helper").compact().run(f"uv run e {TOKEN}", "Boom", code=1)
    session.run("git push -f").run("git push -f", details={"backgroundTaskId": "1"})
    session.tool("PowerShell", {"command": "if ($a) {git push -f}"}, "The user doesn't", True)
    session.tool("Edit", {"file_path": "/w/ferry/db/a.py"}).tool("Read", {"file_path": "db/a.py"})
    logs.write("a.jsonl", lines(session.records))
    before = graph.files()
    done = otto("replay", logs, "--dir", graph)
    assert done.stdout == (
        "1 session, 8 shell calls; 2 failed, 1 of them seen only in output\n"
        "\nforce\n"
        "  would have stopped 3 calls: 0 went on to fail, 1 to succeed\n"
        "    git push -f\n    if ($a) {git push -f}\n"
        "\nfrozen\n"
        "  would have stopped 3 calls of the 4 that it fits: 2 went on to fail, 1 to succeed\n"
        "    uv run b | tail\n    uv run d\n    uv run e (secret masked)\n"
        "\ndb\n"
        "  would have stopped 1 call: 0 went on to fail, 1 to succeed\n"
        "    edit '/w/ferry/db/a.py'\n"
        "\ntides\n"
        "  would have been offered for an output 1 time\n"
        "\nnever fired: idle\n"
    )
    assert (done.returncode, done.stderr, graph.files()) == (0, "", before)


def test_the_notes_that_would_have_come_with_files_are_counted(logs):
    project = Folder(logs.root.parent / "ferry").write("src/a.py", "").write("src/b.py", "")
    graph = Folder(project / "memory").with_core()
    graph.add("notes/a.md", "Mind src/a.py.").add("notes/b.md", "Mind src/b.py.")
    read = {"file_path": "/w/ferry/src/a.py"}
    claude = Claude("one").tool("Read", read).tool("Edit", read).run("ls src/b.py")
    logs.write("one.jsonl", lines(claude.compact().run("cd /w/ferry/src; cat a.py").records))
    shown = item("1", "exec_command", {"cmd": "cat b.py", "workdir": "/w/ferry/src"}, "")
    logs.write("two.jsonl", lines(codex(*shown)))
    result = Memory().replay(logs)
    assert (result.notes, result.note_tokens) == (3, 3 * Memory().context(file="src/a.py").tokens)
    assert "3 notes would have come" in otto("replay", str(logs.root)).stdout


def test_a_glob_is_tried_with_no_graph(logs):
    logs.write("a.jsonl", lines(Claude("a").run("make a").run("make b").run("make -n c").records))
    assert counts(logs, match="make *") == (3, 1, 0, 1)
    assert counts(logs, match="make *", unless="* -n *", always=True) == (3, 2, 0, 2)
    assert list(Folder(logs.root.parent / "ferry").files()) == [".git/HEAD"]
    with pytest.raises(OttoError, match="give --match too"):
        Memory().replay(logs, unless="a")


def test_a_resumed_session_and_a_subagent_are_not_counted_twice(logs):
    parent = Claude("a").run("make")
    helper = Claude("a").compact().compact().run("make docs")
    logs.write("a.jsonl", lines(parent.records)).write("a/subagents/x.jsonl", lines(helper.records))
    logs.write("0.jsonl", lines(parent.records + Claude("b").run("make").records))
    assert counts(logs, match="make*") == (3, 3, 0, 3)
    assert Memory().replay(logs).sessions == 2


def test_ids_that_were_scrubbed_do_not_make_all_calls_one(logs):
    for name in "ab":
        records = [record | {"timestamp": name} for record in Claude("x").run("make").records]
        logs.write(f"{name}.jsonl", re.sub(r'"x(-\d)?"', '"REDACTED"', lines(records)))
    assert Memory().replay(logs)[:2] == (2, 2)


EXITED = "Chunk ID: 1\nProcess exited with code {}\nOutput:\nProcess exited with code 9"
RUNNING = "Process running with session ID 7\nOutput:\n"
MAKE = {"type": "CommandExecution", "command": ["/bin/zsh", "-lc", "make"], "status": "failed"}
PATCH = "*** Begin Patch\n*** Update File: make.py\n*** End Patch"
OLDEST = json.dumps({"output": "", "metadata": {"exit_code": 2}})


@pytest.mark.parametrize(
    ("records", "expected"),
    [
        (item("1", "exec_command", {"cmd": "make"}, EXITED.format(2)), (1, 1, 1, 0)),
        (item("1", "exec_command", {"cmd": "make"}, EXITED.format(0)), (1, 1, 0, 1)),
        (item("1", "exec_command", {"cmd": "make"}, "aborted by user"), (1, 1, 0, 0)),
        (item("1", "exec_command", {"cmd": "make"}, RUNNING), (1, 1, 0, 0)),
        (
            item("1", "exec_command", {"cmd": "make"}, RUNNING)
            + item("2", "write_stdin", {"session_id": 7}, EXITED.format(1)),
            (1, 1, 1, 0),
        ),
        (item("1", "shell_command", {"command": "make"}, "Exit code: 2\nOutput:\n"), (1, 1, 1, 0)),
        (item("1", "shell", {"command": ["make", "a b"]}, OLDEST), (1, 1, 1, 0)),
        (
            item(
                "1",
                "exec",
                'run({cmd:"make"})',
                [{"text": f"Script completed\nOutput:\n{MISSING}"}],
            ),
            (1, 1, 1, 0),
        ),
        (item("1", "exec", 'a({"cmd":"make"}); a({cmd: "ls"})', "Script completed"), (2, 1, 0, 0)),
        (item("1", "exec", f"apply_patch({json.dumps(PATCH)})", "Script completed"), (0, 1, 0, 1)),
        (item("1", "apply_patch", PATCH, "Success"), (0, 1, 0, 1)),
        ([completed(1, **MAKE, exit_code=-1)], (1, 1, 0, 0)),
        ([completed(1, type="FileChange", status="completed", changes={"make": {}})], (0, 1, 0, 1)),
    ],
)
def test_each_form_of_a_codex_call(logs, records, expected):
    logs.write("a.jsonl", lines(codex(*records)))
    assert counts(logs, match="make*") == expected


def test_a_paginated_rollout_has_each_call_once_and_none_of_its_parents(logs):
    records = [completed(1, **MAKE, exit_code=0), completed(5, **MAKE, exit_code=2)]
    records += item("1", "exec_command", {"cmd": "make"}, EXITED.format(2))
    rollout = codex(*records, history_mode="paginated", subagent_history_start_ordinal=3)
    logs.write("a.jsonl", lines(rollout))
    assert counts(logs, match="make*", always=True) == (1, 1, 1, 0)


def test_what_two_sessions_fixed_is_listed_until_a_gotcha_covers_it(logs, graph):
    for name in "ab":
        session = Claude(name).run("pytest | tail", MISSING).run("DB_PASS=hunter2 pytest")
        session.run("make", "a.c:1:2: error: no", code=2).tool("Edit", {"file_path": "a.c"})
        session.run("make").run(f"{name}x", f"sh: {name}x: not found", code=127).run(f"{name}x3")
        logs.write(f"{name}.jsonl", lines(session.records))
    (found,) = json.loads(otto("replay", logs, "--json").stdout)["recurring"]
    assert found == {
        "symptom": MISSING,
        "sessions": 2,
        "command": "pytest",
        "fix": "DB_PASS=(masked) pytest",
        "proposal": "otto new gotcha modulenotfounderror-no-module-named-tides --description "
        f'"Fails with: {MISSING}" '
        f'--trigger none --symptom "{MISSING}" '
        "--body '`pytest` failed. This worked: `DB_PASS=(masked) pytest`'",
    }
    assert found["proposal"] in otto("replay", logs).stdout
    assert graph.add("gotchas/a.md", symptom="No module named").memory.replay(logs).recurring == []


def test_what_cannot_be_read_is_counted_and_passed_over(logs):
    text = lines(Claude("a").run("make").records)
    overlong = "x" * 17 * 2**20  # more than twice the limit of 8 MiB
    odd = '{"type": "use\n[]\n{"type": "new"}\n{"type": "user"}\n\n' + overlong + "\n"
    logs.write("a.jsonl", "\ufeff" + text.replace("\n", "\r\n" + odd, 1) + '{"type": "assis')
    logs.write("b.jsonl.zst", gzip.compress(text.encode())).write("c.jsonl", '{"id": 1}\n')
    logs.write("empty.jsonl", "").write("a.meta.json", "{}")
    result = Memory().replay(logs)
    assert (result.sessions, result.calls, result.unread_lines, result.unread_files) == (1, 1, 5, 2)
    assert result.notices[1].endswith("b.jsonl.zst, c.jsonl")


def test_a_field_of_any_type_is_survived(logs):
    rng = random.Random(5)
    claude = Claude("a").run("make", MISSING, code=1).run("A=1 make", agent="x").records
    rollout = codex(*item("1", "shell", {"command": ["make"]}, OLDEST), completed(2, **MAKE))
    rollout += [
        completed(3, type="FileChange", changes={"a": 1}),
        completed(4, **MAKE, exit_code=1),
    ]

    def spoiled(value):
        if rng.random() < 0.06:
            return rng.choice([None, 1, 1e999, "", "\ud800", [], [1], {}, [{}], True])
        if isinstance(value, dict):
            return {key: spoiled(inner) for key, inner in value.items()}
        return [*map(spoiled, value)] if isinstance(value, list) else value

    for number in range(300):
        logs.write(f"{number}.jsonl", lines(map(spoiled, rng.choice([claude, rollout]))))
    result = Memory().replay(logs, match="*")
    assert result.calls > 0 and result.unread_lines > 0


def test_by_default_it_reads_this_projects_sessions(logs, tmp_path, monkeypatch):
    project = tmp_path / "ferry"
    with pytest.raises(OttoError, match="has a session in"):
        Memory().replay()
    home = Folder(tmp_path)
    for number, cwd in enumerate([project, project / "api", tmp_path / "ferry-old"]):
        folder = re.sub(r"[^A-Za-z0-9]", "-", str(cwd))
        session = Claude(str(number), cwd).run("make")
        home.write(f"claude/projects/{folder}/a.jsonl", lines(session.records))
        rollout = codex(completed(number, **MAKE, exit_code=0), id=f"c{number}", cwd=str(cwd))
        home.write(f"codex/sessions/2026/01/02/rollout-{number}.jsonl", lines(rollout))
    monkeypatch.chdir(Folder(project / "api").root)
    assert Memory().replay()[:2] == (4, 4)


def test_a_path_with_no_transcript_is_an_error(logs):
    for path, cause in ((logs, "no .jsonl file"), (logs / "gone", "does not exist")):
        with pytest.raises(OttoError, match=cause):
            Memory().replay([path])


def test_progress_is_reported_in_megabytes(logs):
    logs.write("a.jsonl", lines([{"type": "summary", "summary": "x" * 1_100_000}] * 2))
    reports = []
    Memory(progress=lambda *report: reports.append(report[1:])).replay(logs)
    assert reports == [(1, 2), (2, 2)]
