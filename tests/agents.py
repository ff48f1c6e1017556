"""Stand-ins for the five hosts, each with the payloads and the answers that it publishes.

Like its host, each runs every hook in every settings file that it loads, and shows the model only
what that host would.
"""

import itertools
import json
import re
import subprocess
from pathlib import Path

from otto.hosts.hook_line import parse_line

from hosting import otto

CLAUDE_FILES = (".claude/settings.json", ".claude/settings.local.json")
SESSIONS = itertools.count(1)
STOPPED = "STOPPED: "


def in_process(line, payload, cwd):
    """Run a hook line with no shell, which is many times quicker."""
    host = re.search(r" hook (\S+)", line)[1]
    return otto("hook", host, *parse_line(line).flags, input=payload, cwd=cwd)


def in_sh(line, payload, cwd):
    return subprocess.run(line, shell=True, input=payload, cwd=cwd, capture_output=True, text=True)


def with_here_document(line, payload, cwd):
    return in_sh(f"{line} <<'END'\n{payload}\nEND", "", cwd)


class ClaudeCode:
    """One session in a project. Each method returns all that the model is told."""

    name = "claude-code"
    files = CLAUDE_FILES
    shell_tool, edit_tool, read_tool = "Bash", "Edit", "Read"
    start_event, prompt_event, end_event = "SessionStart", "UserPromptSubmit", "SessionEnd"
    before_event, after_event = "PreToolUse", "PostToolUse"
    has_subagents = True
    shell = staticmethod(in_sh)

    def __init__(self, project, cwd=None, real=False):
        self.project = Path(project)
        self.cwd = Path(cwd or project)
        self.run_line = self.shell if real else in_process
        self.session = f"session-{next(SESSIONS)}"
        self.extra = {}

    def start(self, source="startup"):
        return self.send(self.start_event, source=source)

    def prompt(self, text):
        return self.send(self.prompt_event, prompt=text)

    def end(self):
        return self.send(self.end_event, reason="other")

    def compact(self):
        return self.send("PreCompact", trigger="auto") + self.start("compact")

    def subagent(self):
        """A subagent of this session, and what it is told as it starts."""
        child = type(self)(self.project, self.cwd)
        child.session, child.run_line = self.session, self.run_line
        child.extra = {"agent_id": f"agent-{next(SESSIONS)}", "agent_type": "Explore"}
        return child, child.send("SubagentStart")

    def run(self, command, output="", code=0):
        return self.use(self.shell_tool, {"command": command}, output, code)

    def edit(self, path):
        return self.use(self.edit_tool, self.edit_input(str(self.cwd / path)))

    def read(self, path):
        return self.use(self.read_tool, self.read_input(str(self.cwd / path)))

    def edit_input(self, file):
        return {"file_path": file}

    def read_input(self, file):
        return {"file_path": file}

    def use(self, tool, tool_input, output="", code=0):
        call = {"tool_name": tool, "tool_input": tool_input}
        told = self.send(self.before_event, **call)
        return told if STOPPED in told else told + self.after(call, output, code)

    def after(self, call, output, code):
        if code:
            return self.send("PostToolUseFailure", **call, error=f"Exit code {code}\n{output}")
        return self.send(self.after_event, **call, tool_response={"stdout": output, "stderr": ""})

    def payload(self, event, fields):
        common = {"hook_event_name": event, "session_id": self.session, "cwd": str(self.cwd)}
        return common | self.extra | fields

    def told(self, event, answer):
        inner = answer["hookSpecificOutput"]
        if inner.get("permissionDecision") == "deny":
            return STOPPED + inner["permissionDecisionReason"]
        return inner["additionalContext"]

    def send(self, event, **fields):
        told = ""
        for file in self.files:
            for line, payload in self.hooks(file, event, fields):
                done = self.run_line(line, json.dumps(payload), self.project)
                self.check(done)
                if done.stdout:
                    text = self.told(event, json.loads(done.stdout))
                    told += text if text.endswith("\n") else f"{text}\n"
        return told

    def check(self, done):
        assert (done.returncode, done.stderr) == (0, "")

    def hooks(self, file, event, fields):
        for line in self.lines(file, event, fields.get("tool_name")):
            yield line, self.payload(event, fields)

    def lines(self, file, event, tool):
        path = self.project / file
        events = json.loads(path.read_text())["hooks"] if path.exists() else {}
        for entry in events.get(event, []):
            if tool is None or re.fullmatch(entry["matcher"], tool):
                yield from (handler["command"] for handler in entry.get("hooks", [entry]))


class Codex(ClaudeCode):
    name = "codex"
    files = (".codex/hooks.json",)
    edit_tool = "apply_patch"

    def edit_input(self, file):
        return {"command": f"*** Begin Patch\n*** Update File: {file}\n*** End Patch"}

    def read(self, path):
        return self.run(f"cat '{path}'")

    def after(self, call, output, code):
        return self.send(self.after_event, **call, tool_response=output)


class Gemini(ClaudeCode):
    name = "gemini"
    files = (".gemini/settings.json",)
    shell_tool, edit_tool, read_tool = "run_shell_command", "replace", "read_file"
    prompt_event, before_event, after_event = "BeforeAgent", "BeforeTool", "AfterTool"
    has_subagents = False

    def start(self, source="startup"):
        told = super().start(source)
        return "" if source == "clear" else told

    def prompt(self, text):
        return super().prompt(text) + self.send("PreCompress", trigger="auto")

    def compact(self):
        return self.send("PreCompress", trigger="manual")

    def after(self, call, output, code):
        text = f"Output: {output}\n" + f"Exit Code: {code}\n" * bool(code)
        return self.send(self.after_event, **call, tool_response={"llmContent": text})

    def payload(self, event, fields):
        return super().payload(event, fields) | {"timestamp": "2026-03-04T10:00:00Z"}

    def told(self, event, answer):
        if event == self.before_event:
            return {"deny": STOPPED + answer["reason"]}[answer["decision"]]
        return super().told(event, answer)


class Cursor(ClaudeCode):
    name = "cursor"
    files = (".cursor/hooks.json", *CLAUDE_FILES)
    shell_tool, edit_tool = "Shell", "Write"
    start_event, prompt_event, end_event = "sessionStart", "beforeSubmitPrompt", "sessionEnd"
    before_event, after_event = "preToolUse", "postToolUse"
    has_subagents = False
    shell = staticmethod(with_here_document)

    def compact(self):
        return self.send("preCompact", trigger="auto")

    def after(self, call, output, code):
        result = json.dumps({"exitCode": code, "stdout": output})
        return self.send(self.after_event, **call, tool_output=result)

    def lines(self, file, event, tool):
        if file in CLAUDE_FILES:
            event = {self.prompt_event: "UserPromptSubmit"}.get(event, capitalised(event))
            tool = {"Shell": "Bash"}.get(tool, tool)
        return super().lines(file, event, tool)

    def payload(self, event, fields):
        common = {"hook_event_name": event, "conversation_id": self.session, "cursor_version": "3"}
        place = {"cwd": str(self.cwd)} if "tool_name" in fields else {}
        return common | {"workspace_roots": [str(self.project)]} | place | fields

    def told(self, event, answer):
        if event == self.before_event:
            return {"deny": STOPPED + answer["agent_message"]}[answer["permission"]]
        assert event != self.prompt_event
        return answer["additional_context"]


class Copilot(ClaudeCode):
    """Copilot CLI. The spelling of an event in the settings chooses the form of its payload."""

    name = "copilot"
    files = (".github/hooks/otto.json", ".github/copilot/settings.local.json", *CLAUDE_FILES)
    shell_tool, edit_tool, read_tool = "bash", "edit", "view"
    start_event, prompt_event, end_event = "sessionStart", "userPromptSubmitted", "sessionEnd"
    before_event, after_event = "preToolUse", "postToolUse"
    has_subagents = False  # none that its payloads tell from the main agent

    def edit_input(self, file):
        return {"path": file}

    read_input = edit_input

    def compact(self):
        return self.send("preCompact", trigger="auto")

    def after(self, call, output, code):
        if call["tool_name"] == self.shell_tool:
            output += f"\n<exited with exit code {code}>"
        return self.send(self.after_event, **call, output=output)

    def hooks(self, file, event, fields):
        fields = dict(fields, cwd=str(self.cwd))
        tool, output = fields.get("tool_name"), fields.pop("output", None)
        if file in CLAUDE_FILES:
            event = {self.prompt_event: "UserPromptSubmit"}.get(event, capitalised(event))
            payload = {"hook_event_name": event, "session_id": self.session, "timestamp": "2026"}
            if tool:
                tool = fields["tool_name"] = {"view": "Read"}.get(tool, capitalised(tool))
            if output is not None:
                payload["tool_result"] = {"result_type": "success", "text_result_for_llm": output}
        else:
            payload = {"sessionId": self.session, "timestamp": 1772618400000}
            if tool:
                payload["toolName"] = fields.pop("tool_name")
                payload["toolArgs"] = json.dumps(fields.pop("tool_input"))
            if output is not None:
                payload["toolResult"] = {"resultType": "success", "textResultForLlm": output}
        for line in self.lines(file, event, tool):
            yield line, payload | fields

    def told(self, event, answer):
        if event == self.before_event:
            reason = answer["permissionDecisionReason"]
            return {"deny": STOPPED + reason}[answer["permissionDecision"]]
        assert event != self.prompt_event
        return answer["additionalContext"]


def capitalised(name):
    return name[0].upper() + name[1:]


AGENTS = {agent.name: agent for agent in (ClaudeCode, Codex, Gemini, Cursor, Copilot)}


def install(project, *hosts, flags=()):
    for host in hosts:
        done = otto("install", host, *flags, cwd=project)
        assert done.returncode == 0, done.stderr


def rules_in(told):
    """The words such as RULE-API in a text, sorted and with repeats. Tests put them in nodes."""
    return sorted(re.findall(r"RULE-([A-Z]+)\b", told))
