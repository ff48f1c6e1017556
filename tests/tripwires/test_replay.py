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

    def edit(self, file, old="a", new="b", **options):
        given = {"file_path": f"/w/ferry/{file}", "old_string": old, "new_string": new}
        return self.tool("Edit", given, **options)

    def say(self, role, text, **fields):
        message = {"content": [{"type": "text", "text": text}]}
        self.records.append(self.common | {"type": role, "message": message, **fields})
        return self

    def on(self, branch):
        self.common["gitBranch"] = branch
        return self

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
        "\nforce\n  broken 3 times, in 1 session\n"
        "  would have stopped 3 calls: 0 went on to fail, 1 to succeed, and 2 did not finish\n"
        "    git push -f\n    if ($a) {git push -f}\n"
        "\nfrozen\n  broken 4 times, in 1 session\n"
        "  would have stopped 3 calls: 2 went on to fail, 1 to succeed\n"
        "    uv run b | tail\n    uv run d\n    uv run e (secret masked)\n"
        "\ndb\n  broken 1 time, in 1 session\n"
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
    with pytest.raises(OttoError, match="has kept a session in"):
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


# Conditions

COMMIT = "git commit -m x"


def broken(logs, records, **rule):
    """The calls that broke a rule on commits, unless it has another `match`."""
    if records:
        logs.write("a.jsonl", lines(records))
    result = Memory().replay(logs, each=True, **{"match": "git commit*"} | rule)
    assert result.notices == []
    return [found.action for found in result.gotchas[0].breaks]


def shell(id, command, output="", code=0):
    text = f"Process exited with code {code}\nOutput:\n{output}"
    return item(id, "exec_command", {"cmd": command}, text)


def event(kind):
    return [{"type": "event_msg", "payload": {"type": kind}}]


def test_the_branch_is_that_of_each_line_and_unknown_if_there_is_none(logs):
    session = Claude("a").run("git commit -m none").on("main").run("git commit -m main")
    session.run("cd /tmp/toy && git commit -m toy").run("git -C .worktrees/b commit -m nested")
    session.on("HEAD").run("git commit -m detached").on("topic").run("git commit -m topic")
    session.run("git worktree add ../other main").run("git -C ../other commit -m other")
    expected = ["git commit -m main", "git -C ../other commit -m other"]
    assert broken(logs, session.records, branch="main") == expected


def test_codexs_first_branch_is_followed_through_switches_and_gits_own_output(logs):
    calls = [
        ("git commit -m first", ""),
        ("git switch -c topic", ""),
        ("git commit -m topic", ""),
        ("git status --short --branch", "## main...origin/main\n"),
        ("git commit -m back", ""),
        ("git commit -m moved", "[other 3fa9c1e] moved\n"),
    ]
    records = [record for id, call in enumerate(calls) for record in shell(str(id), *call)]
    expected = ["git commit -m first", "git commit -m back"]
    assert broken(logs, codex(*records, git={"branch": "main"}), branch="main") == expected
    assert broken(logs, codex(*records[:2], *records[6:]), branch="main") == []


def test_a_need_is_met_by_a_success_and_made_due_by_an_edit(logs):
    session = Claude("a").run("git commit -m never").run("make lint | tail", "Found 2 errors.")
    session.run("git commit -m failed").run("make lint", agent="helper").compact()
    session.tool("Write", {"file_path": "/tmp/plan.md", "content": "a"}).edit("memory/now.md")
    session.edit("a.py", is_error=True).run("git commit -m met").edit("a.py").run("ruff check")
    session.run("git commit -m edited").run("git commit -m again")
    expected = [f"git commit -m {word}" for word in ("never", "failed", "edited", "again")]
    assert broken(logs, session.records, needs="make lint") == expected
    score = Memory().replay(logs, match="git commit*", needs="make lint", each=True).gotchas[0]
    assert (score.matches, score.stops, score.sessions) == (4, 2, 1)
    assert score.breaks[2][3:] == (
        "git commit -m edited",
        ["`make lint` has not succeeded since a.py changed"],
        True,
        ["ruff check"],
    )
    printed = otto("replay", logs, "--match=git commit*", "--needs=make lint", "--each").stdout
    assert "since a.py changed\n      it ran: ruff check\n" in printed


def at(time, records):
    return [record | {"timestamp": f"2026-01-01T00:00:0{time}Z"} for record in records]


def test_a_subagents_own_file_is_merged_with_its_parents_by_time(logs):
    early = Claude("a").run("git commit -m early")
    late = Claude("a").compact().compact().run("git commit -m late")
    helper = Claude("a").compact().run("make lint")
    logs.write("a/subagents/agent-1.jsonl", lines(at(2, helper.records)))
    records = at(1, early.records) + at(3, late.records)
    assert broken(logs, records, needs="make lint") == ["git commit -m early"]


def test_a_script_that_codex_waits_for_meets_a_need(logs):
    script = item(
        "1", "exec", 'tools.exec_command({cmd: "make lint"})', "Script running with cell ID 9"
    )
    waited = item("2", "wait", {"cell_id": "9"}, "Script completed\nOutput:\n")
    assert broken(logs, codex(*script, *shell("3", COMMIT)), needs="make lint") == [COMMIT]
    assert broken(logs, codex(*script, *waited, *shell("3", COMMIT)), needs="make lint") == []


def test_a_fork_has_the_work_that_it_copied(logs):
    parent = Claude("a").run("make lint")
    copied = [record | {"sessionId": "b"} for record in parent.records]
    logs.write("b.jsonl", lines(copied + Claude("b").run(COMMIT).records))
    assert broken(logs, parent.records, needs="make lint") == []


def test_a_then_is_broken_by_each_turn_that_ends_without_it(logs):
    session = Claude("a").run("git commit -m pushed").say("user", "A skill.", isMeta=True)
    session.run("git push").say("user", "Go on.").run("git commit -m left").say("user", "Go on.")
    session.run("git commit -m failed", code=1).say("user", "Go on.").run("git commit -m cut")
    session.say("user", "[Request interrupted by user]").run("git commit -m last")
    assert broken(logs, session.records, then="git push*") == ["git commit -m left"]
    session.say("assistant", "Done.")
    assert broken(logs, session.records, then="git push*")[1:] == ["git commit -m last"]
    printed = otto("replay", logs, "--match=git commit*", "--then=git push*").stdout
    assert "at the end of 2 turns" in printed and "stopped" not in printed


def test_codexs_turns_end_with_their_events_and_a_subagents_do_not(logs):
    records = [*shell("1", "git commit -m left"), *event("task_complete")]
    records += [*shell("2", "git commit -m cut"), *event("turn_aborted")]
    assert broken(logs, codex(*records), then="git push*") == ["git commit -m left"]
    assert broken(logs, codex(*records, parent_thread_id="p"), then="git push*") == []


def test_added_text_is_counted_against_what_the_file_had(logs):
    write = {"file_path": "/w/ferry/kept.py", "content": "print(1)\nx"}
    session = Claude("a").tool("Write", write, details={"originalFile": "print(1)"})
    session.edit("new.py", "x", "print(2)").edit("moved.py", "print(1)", "  print(1)")
    assert broken(logs, session.records, match="*.py", adds="print(") == ["edit '/w/ferry/new.py'"]
    changes = {"a.py": {"type": "update", "unified_diff": "@@\n print(1)\n+x\n"}}
    records = [completed(1, type="FileChange", status="completed", changes=changes)]
    changes = {"b.py": {"type": "add", "content": "print(1)"}}
    records += [completed(2, type="FileChange", status="completed", changes=changes)]
    assert broken(logs, codex(*records), match="*.py", adds="print(") == ["edit 'b.py'"]


def test_a_rule_that_cannot_fire_is_refused_or_gets_a_notice(logs):
    logs.write("a.jsonl", lines(Claude("a").run(COMMIT).records))
    with pytest.raises(OttoError, match="--needs needs a glob"):
        Memory().replay(logs, needs="make lint")
    (notice,) = Memory().replay(logs, match="git commit*", adds="TODO").notices
    assert notice.startswith("`match` fits only commands that add no text")


def test_geminis_older_file_is_one_object_and_its_project_is_beside_it(logs, monkeypatch):
    response = {"response": {"output": "Output: no rule\nExit Code: 2"}}
    call = {"id": "1", "name": "run_shell_command", "args": {"command": "make"}}
    call |= {"status": "success", "result": [{"functionResponse": response}]}
    messages = [{"id": "m", "type": "gemini", "toolCalls": [call]}]
    text = json.dumps({"sessionId": "s", "projectHash": "9c", "messages": messages}, indent=1)
    for name in ("ferry", "other"):
        logs.write(f".gemini/tmp/{name}/chats/session-{name}.json", text.replace("make", name))
        logs.write(f".gemini/tmp/{name}/.project_root", str(logs.root.parent / name))
    monkeypatch.setenv("GEMINI_CLI_HOME", str(logs.root))
    score = Memory().replay(match="*").gotchas[0]
    assert (score.examples, score.failed) == (["ferry"], 1)
