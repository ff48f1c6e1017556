"""The commands that compare.py runs on each side. It prints the recorded steps as JSON.

    python scenario.py [FOLDER]

It works in the current folder, which must be empty. With a FOLDER, it runs every command on a copy,
and again on a graph into which the folder was imported. With none, it runs those that need none.
"""

import json
import os
import random
import re
import shlex
import shutil
import subprocess
import sys
import zlib
from datetime import datetime, timedelta
from pathlib import Path

from common import copy_unread
from recorder import Recorder

WORK = Path.cwd()
# These two are as seen from WORK/project, where the commands run.
GRAPH = Path("memory")
SOURCE = Path("../source")
COMMANDS = (
    "init, validate, boot, librarian, status, search, read, recent, context, trip, new, edit, log, "
    "mv, rm, cut, review, wrap, handoff, ledger, ledger add, ledger correct, ledger show, import, "
    "undo, rollup, dream, install, hook, mcp, view"
)
ERROR = "TimeoutError: QueuePool limit of size 5 overflow 10 reached"

# In these tables a line is a command. {node}, {query} and the like are drawn from the folder.
MISTAKES = """
--version
serach pool
search
search pool --limit many
search pool --limt 3
search pool --since 03/04/2026
search pool --tier shelf
boot --layout nonsense
boot --budget 1
boot nowhere
validate --base no-such-commit
read cor
new gotcha
new nonsense name --description Text
new note a/../b --description Text
new note core --description Text
edit core
edit core --set nonsense
edit core --replace absent present
mv core
rm core
cut core --section Absent
review core maybe
log ''
ledger
ledger show absent
ledger correct absent Text
import nowhere
dream --apply fact-00000000
install nonsense
hook nonsense
hook claude-code
"""
READS = """
validate --check
validate --strict --dry-run
validate --fix --dry-run
validate
boot
boot --budget 1500
boot --top 3 --rollups
status
librarian
recent
recent --days 400
search {query} --limit 3 --tier episode
search {query} --since 2026-01-01 --scope {scope}
context {query} --budget 300 --clear
read {node} --depth 1
read {second_node}
trip {query}
trip 'cd api && sudo alembic upgrade head'
undo --list
ledger show
"""
WRITES = f"""
new gotcha compare-pool --description 'Hangs: the pool is empty' --trigger 'about to migrate' \
    --match 'dbtool migrate*' --match '*/schema.sql' --body '{ERROR}'
new note compare-old --description 'The old plan' --body 'Ship on Fridays. See [[compare-pool]].'
new note compare-new --description 'The new plan' --supersedes compare-old --body 'Ship daily.'
new state compare-state --description 'What is in hand' --body 'Café, 数据.'
edit compare-state --append '## Done' --set 'tags=[a, b]'
edit compare-state --append 'The size is 10.' --unset tags
edit compare-state --replace 10 20
cut compare-state --section Done
edit {{node}} --append 'One more line.'
log 'Moved the pool to [[compare-pool]]. It took an hour.'
review compare-old demote
review {{second_node}} keep
mv {{node}} compare-moved
undo
rm {{second_node}}
undo
ledger add compare-p95 'p95 is 120 ms.'
ledger correct compare-p95 'p95 is 210 ms.'
handoff
wrap --gist 'Compared two commits.' --credit compare-pool --misled compare-new
rollup
"""
READS_AFTER_WRITES = """
ledger show
ledger show compare-p95
undo --list
boot --top 3 --rollups
search 'ship on Fridays'
trip 'dbtool migrate --all'
trip db/schema.sql
read compare-pool --depth 2
recent
status
librarian
validate --strict
"""


def start_time(folder):
    """Three days after the last date in the name of a file, so that the logs are recent."""
    names = " ".join(file.name for file in folder.rglob("*.md"))
    days = re.findall(r"20\d\d-(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])", names)
    return datetime.fromisoformat(max(days, default="2026-06-01")) + timedelta(days=3, hours=6)


def copy_with_fixed_times(source, target, now):
    """Copy a folder or a file into `target`, dating each file in the last 200 days by its path."""
    if source.is_dir():
        copy_unread(source, target)
    else:
        target.mkdir()
        shutil.copy(source, target)
    for file in target.rglob("*"):
        age = zlib.crc32(os.fsencode(file.relative_to(target))) % (200 * 86400)
        moment = now.timestamp() - age
        os.utime(file, (moment, moment), follow_symlinks=False)


def fix_clone_id():
    (GRAPH / ".otto").mkdir(parents=True, exist_ok=True)
    (GRAPH / ".otto" / "clone").write_text("c10ne0\n")


def read_unseen(file):
    """A file's text, with its access time left as it was, since the librarian goes by that."""
    stat = file.stat()
    text = file.read_text("utf-8", "replace")
    os.utime(file, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    return text


def draw_queries(files, rng):
    """Runs of two to nine words, each from one of the files."""
    queries = []
    for length in (4, 2, 3, 6, 9):
        words = re.findall(r"\w[\w./:-]*", read_unseen(rng.choice(files))) or ["empty"]
        start = rng.randrange(max(1, len(words) - length))
        queries.append(" ".join(words[start : start + length]))
    return queries


class Tour:
    """Takes every command through the graph in ./memory."""

    def __init__(self, recorder):
        self.recorder = recorder
        self.flags = ["--dir", str(GRAPH)]
        if recorder.run("status", *self.flags) is None:
            self.flags += ["--layout", "notes"]

        rng = random.Random(0)
        files = sorted(file for file in GRAPH.rglob("*.md") if file.is_file())
        nodes = [file for file in files if not re.fullmatch(r"[A-Z_]+", file.stem)] or files
        paths = [str(rng.choice(nodes).relative_to(GRAPH)) for _ in range(2)]
        self.queries = draw_queries(nodes, rng)
        self.blanks = {
            "node": paths[0],
            "second_node": paths[1],
            "scope": os.path.dirname(paths[0]) or ".",
            "query": self.queries[0],
        }

    def run(self, *argv, **options):
        return self.recorder.run(*argv, *self.flags, **options)

    def run_in_both_forms(self, *argv):
        self.run(*argv)
        return self.run(*argv, "--json")

    def commands(self, table):
        for line in table.strip().splitlines():
            yield [word.format(**self.blanks) for word in shlex.split(line)]

    def reads(self):
        for argv in self.commands(READS):
            self.run_in_both_forms(*argv)
        for form in ("github", "sarif"):
            self.run("validate", "--format", form)
        for query in self.queries:
            self.run_in_both_forms("search", query)
            self.run_in_both_forms("context", query)

    def writes(self):
        for argv in self.commands(WRITES):
            self.run_in_both_forms(*argv, "--dry-run")
            self.run(*argv)
        self.run("log", "-", "--json", stdin="From standard input.\n\n- With a list.\n")
        self.run("undo", "--json")
        for argv in self.commands(READS_AFTER_WRITES):
            self.run_in_both_forms(*argv)
        self.run_in_both_forms("view", "--output", "page.html")

    def dreams(self):
        dream = json.loads(self.run_in_both_forms("dream", "--dry-run") or "{}")
        proposals = dream.get("proposals") or [{"id": "fact-00000000"}]
        self.run("dream", "--decline", proposals[-1]["id"])
        self.run("dream", "--apply")
        self.run("undo")

    def hooks(self, host):
        self.run_in_both_forms("install", host, "--dry-run")
        self.run("install", host, "--recall", "--allow-writes")
        for event, fields in session_events(host, self.blanks):
            payload = {"hook_event_name": event, "session_id": host, "cwd": os.getcwd(), **fields}
            self.run("hook", host, "--recall", stdin=json.dumps(payload), remark=f"< {event}")
        self.run("install", host, "--remove")

    def mcp(self):
        lines = [
            json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params})
            for number, (method, params) in enumerate(mcp_requests(self.blanks))
        ]
        self.run("mcp", "--allow-writes", stdin="\n".join([*lines, "not JSON\n"]))
        self.run("mcp", stdin="\n".join([*lines[:2], ""]))

    def against_git(self):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        for argv in (["init"], ["add", "-A"], ["commit", "-m", "Work"]):
            command = ["git", "-c", "maintenance.auto=false", *identity, *argv]
            subprocess.run(command, check=True, capture_output=True)
        (GRAPH / "graph.config.json").write_text('{"nodeByteCap": 99999}')
        if episodes := list(GRAPH.glob("episodes/*.md")):
            max(episodes).unlink()
        self.recorder.take_changes()
        self.run_in_both_forms("validate", "--base", "HEAD")

    def run_all(self):
        self.reads()
        self.writes()
        self.dreams()
        for host in ("claude-code", "codex", "gemini"):
            self.hooks(host)
        self.mcp()
        self.run("validate", "--fix")
        self.against_git()


def session_events(host, blanks):
    """The events of a session in which a command is stopped, a command fails and a node is read."""
    prompt, before, after = "UserPromptSubmit", "PreToolUse", "PostToolUse"
    shell, reader, editor = "Bash", "Read", "Edit"
    failure = (after, {"tool_response": f"Exit code 1\n{ERROR}"})
    if host == "claude-code":
        failure = ("PostToolUseFailure", {"error": f"Exit code 1\n{ERROR}"})
    if host == "gemini":
        prompt, before, after = "BeforeAgent", "BeforeTool", "AfterTool"
        shell, reader, editor = "run_shell_command", "read_file", "replace"
        failure = (after, {"tool_response": {"llmContent": f"Exit Code: 1\n{ERROR}"}})

    def call(tool, **arguments):
        return {"tool_name": tool, "tool_input": arguments}

    node = str((GRAPH / blanks["node"]).resolve())
    return [
        ("SessionStart", {"source": "startup"}),
        (prompt, {"prompt": blanks["query"]}),
        (before, call(shell, command="ls -l")),
        (after, call(shell, command="ls -l")),
        (before, call(shell, command="cd db && dbtool migrate")),
        (before, call(shell, command="cd db && dbtool migrate")),
        (failure[0], call(shell, command="make serve") | failure[1]),
        (after, call(shell, command="make serve POOL=off")),
        (before, call(editor, file_path="db/schema.sql")),
        (after, call(reader, file_path=node)),
        (after, call(editor, file_path=node)),
        ("SessionEnd", {"reason": "other"}),
    ]


def mcp_requests(blanks):
    client = {"name": "compare", "version": "1"}
    tool_calls = [
        ("search", {"query": blanks["query"], "limit": 3}),
        ("search", {}),
        ("context", {"query": blanks["query"]}),
        ("read", {"node": blanks["node"]}),
        ("trip", {"action": "dbtool migrate"}),
        ("validate", {}),
        ("new", {"tier": "note", "name": "compare-mcp", "description": "Over MCP"}),
        ("edit", {"node": "compare-mcp", "set": {"owner": "Ada"}, "append": "More."}),
        ("log", {"text": "Logged over MCP."}),
        ("undo", {}),
    ]
    return [
        ("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}),
        ("tools/list", {}),
        ("resources/list", {}),
        ("resources/read", {"uri": "otto://boot"}),
        ("prompts/list", {}),
        ("prompts/get", {"name": "wrap"}),
        ("no/such/method", {}),
        *(("tools/call", {"name": name, "arguments": given}) for name, given in tool_calls),
    ]


def enter_new_project():
    """Make an empty project folder, in place of any earlier one, and go into it."""
    project = WORK / "project"
    os.chdir(WORK)
    shutil.rmtree(project, ignore_errors=True)
    project.mkdir()
    os.chdir(project)


def run_without_folder(recorder):
    enter_new_project()
    recorder.start_section("no graph")
    recorder.run()
    recorder.run("--help")
    for command in COMMANDS.split(", "):
        recorder.run(*command.split(), "--help")
    for argv in (["boot"], ["log", "Text", "--json"], ["init", "--dry-run"], ["init"]):
        recorder.run(*argv)
    fix_clone_id()
    recorder.start_section("new graph")
    recorder.run("init", "--json")
    for line in MISTAKES.strip().splitlines():
        recorder.run(*shlex.split(line))
        recorder.run(*shlex.split(line), "--json")


def run_in_place(recorder, folder):
    enter_new_project()
    copy_with_fixed_times(folder, GRAPH, recorder.now)
    fix_clone_id()
    recorder.start_section("in place")
    Tour(recorder).run_all()


def run_imported(recorder, folder):
    enter_new_project()
    copy_with_fixed_times(folder, SOURCE, recorder.now)
    source = SOURCE if folder.is_dir() else SOURCE / folder.name
    recorder.start_section("import")
    for flags in (["--dry-run"], ["--dry-run", "--json"], ["--arm"], ["--json"]):
        recorder.run("import", str(source), "--dir", str(GRAPH), *flags)
    if GRAPH.exists():
        fix_clone_id()
        recorder.start_section("imported")
        Tour(recorder).run_all()


def main():
    (WORK / "home").mkdir()
    os.environ["HOME"] = str(WORK / "home")
    os.environ["OTTO_CACHE_DIR"] = str(WORK / "cache")
    os.environ["OTTO_PERSONAL"] = ""
    watched = [WORK / "project", WORK / "source", WORK / "home"]
    if len(sys.argv) == 1:
        recorder = Recorder(watched, datetime(2026, 6, 1))
        run_without_folder(recorder)
    else:
        folder = Path(sys.argv[1])
        recorder = Recorder(watched, start_time(folder))
        if folder.is_dir():
            run_in_place(recorder, folder)
        run_imported(recorder, folder)
    json.dump(recorder.steps, sys.stdout)


if __name__ == "__main__":
    main()
