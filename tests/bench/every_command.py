"""One run of each command and hook, on a graph from used_graph.py."""

import compileall
import itertools
import json
import shlex
import subprocess
import sys
from pathlib import Path

from common import PROJECT, Runner

QUERY = "database migration timeout"
# {number} is new for each run. Those that could not run twice are dry runs.
COMMANDS = [
    "validate",
    "validate --fix --dry-run",
    "boot",
    "boot --top 5 --rollups",
    "status",
    "librarian",
    f"search '{QUERY}'",
    f"context '{QUERY}'",
    "read long --depth 2",
    "recent --days 30",
    "trip {script}",
    "view --output page.html",
    "new note new-{number} --description New",
    "edit long --append More.",
    "log Entry{number}.",
    "mv note-0 moved --dry-run",
    "rm note-1 --dry-run",
    "cut long --section Old --dry-run",
    "review note-2 keep",
    "ledger add claim-{number} Sound.",
    "undo",
    "wrap --gist Session{number}.",
    "handoff --dry-run",
]
# These change the graph most, so they come last.
LAST_COMMANDS = ["rollup", "dream --apply", "import CLAUDE.md", "import source"]
SHELL = {"tool_name": "Bash"}
HOOKS = {
    "session start": {"hook_event_name": "SessionStart"},
    "prompt": {"hook_event_name": "UserPromptSubmit", "prompt": f"Why the {QUERY}?"},
    "before a call": SHELL | {"hook_event_name": "PreToolUse"},
    "after a call": SHELL | {"hook_event_name": "PostToolUse", "tool_response": {"stdout": "ok"}},
    "after a failure": SHELL | {"hook_event_name": "PostToolUseFailure", "error": f"No {QUERY}"},
    "session end": {"hook_event_name": "SessionEnd"},
}
LABELS = [*COMMANDS, *HOOKS, *LAST_COMMANDS]


class UsedProject(Runner):
    """This checkout's Otto, on a new graph of these sizes."""

    def __init__(self, folder, **sizes):
        super().__init__(PROJECT, folder)
        del self.env["PYTHONPYCACHEPREFIX"]  # so that a first run need not compile anything
        compileall.compile_dir(PROJECT / "otto", quiet=1)
        flags = [f"--{name.replace('_', '-')}={size}" for name, size in sizes.items()]
        builder = Path(__file__).with_name("used_graph.py")
        subprocess.run([sys.executable, builder, folder, *flags], check=True)
        self.script = (folder / "script.sh").read_text()
        self.numbers = itertools.count()
        self.run("validate")

    def usage_of(self, label):
        """Run the command or the hook with one of the `LABELS`, and return what it used."""
        if label in HOOKS:
            place = {"session_id": "bench", "cwd": str(self.folder)}
            payload = HOOKS[label] | place | {"tool_input": {"command": self.script}}
            return self.run("hook", "claude-code", "--recall", given=json.dumps(payload))
        blanks = {"number": next(self.numbers), "script": self.script}
        return self.run(*[word.format(**blanks) for word in shlex.split(label)])
