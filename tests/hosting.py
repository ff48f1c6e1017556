"""A stand-in for an agent's host, which sends recorded events with other values in them."""

import contextlib
import io
import json
import subprocess

import pytest

from otto import cli
from otto.hosts.hook_line import parse_line
from otto.hosts.known import HOSTS

import recorded

POOL = "TimeoutError: QueuePool limit of size 5 overflow 10 reached"
ERROR = f"Exit code 1\nTraceback (most recent call last):\n{POOL}"
# The hosts whose settings and payloads have Claude Code's shape. agents.py plays all five.
ALIKE = ("claude-code", "codex", "gemini")


def otto(*args, cwd, input=""):
    """Run a command in this process, which is many times quicker than starting one."""
    given, out, err = (
        io.TextIOWrapper(io.BytesIO(data), "utf-8") for data in (input.encode(), b"", b"")
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(cwd)
        patch.setattr("sys.stdin", given)
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            code = cli.main(list(args))
    out.seek(0)
    err.seek(0)
    return subprocess.CompletedProcess(args, code, out.read(), err.read())


class Host:
    """Sends events to the commands that `otto install` wrote; with `real`, through a shell."""

    def __init__(self, project, name, *flags, real=False):
        self.project, self.name, self.session, self.real = project, name, "one", real
        assert otto("install", name, *flags, cwd=project).returncode == 0
        self.hooks = json.loads((project / HOSTS[name].hooks_file).read_text())["hooks"]

    def send(self, event, **fields):
        """The first hook's answer. The event names no transcript."""
        entry = self.hooks[event][0]
        assert "tool_name" not in fields or fields["tool_name"] in entry["matcher"].split("|")
        place = {"session_id": self.session, "cwd": str(self.project / "src")}
        payload = recorded.event(self.name, event) | place | {"transcript_path": None} | fields
        command = entry["hooks"][0]["command"]
        given = {"input": json.dumps(payload), "cwd": payload["cwd"]}
        if self.real:
            done = subprocess.run(command, shell=True, capture_output=True, text=True, **given)
        else:
            done = otto("hook", self.name, *parse_line(command).flags, **given)
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout or "{}")

    def context(self, event, **fields):
        return self.send(event, **fields).get("hookSpecificOutput", {}).get("additionalContext", "")

    def shell(self, command):
        return {
            "tool_name": "run_shell_command" if self.name == "gemini" else "Bash",
            "tool_input": {"command": command},
        }

    def edited(self, path):
        return self.context("PostToolUse", tool_name="Edit", tool_input={"file_path": path})

    def next_start(self):
        self.session += "+"
        return self.start()

    def start(self, source="startup"):
        told = self.context("SessionStart", source=source)
        return told + self.context("BeforeAgent") if self.name == "gemini" else told

    def denial(self, command):
        if self.name == "gemini":
            answer = self.send("BeforeTool", **self.shell(command))
            return answer and {"deny": answer["reason"]}[answer["decision"]]
        answer = self.send("PreToolUse", **self.shell(command)).get("hookSpecificOutput")
        return answer and {"deny": answer["permissionDecisionReason"]}[answer["permissionDecision"]]

    def after(self, command, error=""):
        if self.name == "gemini":
            return self.context(
                "AfterTool",
                **self.shell(command),
                tool_response={"llmContent": error.replace("code", "Code:")},
            )
        if error and self.name == "claude-code":
            return self.context("PostToolUseFailure", **self.shell(command), error=error)
        return self.context("PostToolUse", **self.shell(command), tool_response=error)

    def printed(self, command, output, **fields):
        """After a command that printed this, and exited 0."""
        event = "AfterTool" if self.name == "gemini" else "PostToolUse"
        response = {
            "claude-code": {"stdout": output, "stderr": ""},
            "codex": output,
            "gemini": {
                "llmContent": f"<untrusted_context>\nOutput: {output}\n</untrusted_context>"
            },
        }[self.name]
        return self.context(event, **self.shell(command), tool_response=response, **fields)


def hook(project, payload, host="claude-code"):
    """The answer of the hook to one payload."""
    done = otto("hook", host, input=json.dumps(payload), cwd=project)
    assert done.stderr == ""
    return json.loads(done.stdout or "{}")
