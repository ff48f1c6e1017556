"""Stand-ins for the five hosts. Their events and transcripts are recorded ones, filled in anew.

Cursor was never run, so its events follow its documentation. Like its host, each stand-in runs
every hook in every settings file that it loads, and shows the model only what that host would.
"""

import itertools
import json
import os
import re
import subprocess
from datetime import datetime, timezone
from pathlib import Path

from otto.hosts.hook_line import parse_line

import recorded
from hosting import otto

CLAUDE_FILES = (".claude/settings.json", ".claude/settings.local.json")
SESSIONS = itertools.count(1)
CALLS = itertools.count(1)
STOPPED = "STOPPED: "


def now():
    return datetime.now(timezone.utc).isoformat()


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
    turn_event = "Stop"
    has_subagents = True
    shell = staticmethod(in_sh)

    def __init__(self, project, cwd=None, real=False):
        self.project = Path(project)
        self.cwd = Path(cwd or project)
        self.run_line = self.shell if real else in_process
        self.session = f"session-{next(SESSIONS)}"
        self.extra = {}
        self.call_id = "no-call"

    def start(self, source="startup"):
        return self.send(self.start_event, source=source)

    def prompt(self, text):
        return self.send(self.prompt_event, prompt=text)

    def end(self):
        return self.send(self.end_event, reason="other")

    def end_turn(self, **fields):
        return self.send(self.turn_event, **fields)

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
        """A reply of the model with one tool call."""
        self.call_id = f"call-{next(CALLS)}"
        self.write_reply()
        call = {"tool_name": tool, "tool_input": tool_input}
        told = self.send(self.before_event, **call)
        if STOPPED in told:
            self.write_denial(told)
            return told
        return told + self.after(call, output, code)

    @property
    def transcript(self):
        return Path(os.environ["OTTO_CACHE_DIR"], "transcripts", f"{self.session}.jsonl")

    def write(self, record, file=None):
        file = file or self.transcript
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("a") as stream:
            stream.write(json.dumps(record | {"timestamp": now()}, separators=(",", ":")) + "\n")

    def record(self, kind):
        """A record of a real transcript, of this type."""
        return recorded.first(
            self.name,
            "record",
            lambda record: (record.get("payload") or record).get("type") == kind,
        )

    def write_reply(self):
        record = self.record("assistant")
        record["message"]["id"] = record["message"]["content"][0]["id"] = self.call_id
        agent = self.extra.get("agent_id")
        self.write(
            record, agent and self.transcript.with_suffix("") / f"subagents/agent-{agent}.jsonl"
        )

    def write_denial(self, reason):
        pass

    def after(self, call, output, code):
        if code:
            return self.send("PostToolUseFailure", **call, error=f"Exit code {code}\n{output}")
        return self.send(self.after_event, **call, tool_response={"stdout": output, "stderr": ""})

    def payload(self, event, fields):
        payload = recorded.event(self.name, event)
        payload |= {"session_id": self.session, "cwd": str(self.cwd)}
        payload["transcript_path"] = str(self.transcript)
        if "tool_use_id" in payload:
            payload["tool_use_id"] = self.call_id
        return payload | self.extra | fields

    def told(self, event, answer):
        inner = answer["hookSpecificOutput"]
        if inner.get("permissionDecision") == "deny":
            return STOPPED + inner["permissionDecisionReason"]
        return inner["additionalContext"]

    def continued(self, answer):
        return {"block": answer["reason"]}[answer["decision"]]

    def send(self, event, **fields):
        told = ""
        for file in self.files:
            for line, payload in self.hooks(file, event, fields):
                done = self.run_line(line, json.dumps(payload), self.project)
                self.check(done)
                if done.stdout:
                    answer = json.loads(done.stdout)
                    is_turn_end = event == self.turn_event
                    text = self.continued(answer) if is_turn_end else self.told(event, answer)
                    told += text if text.endswith("\n") else f"{text}\n"
        return told

    def check(self, done):
        assert (done.returncode, done.stderr) == (0, "")

    def hooks(self, file, event, fields):
        for line in self.lines(file, event, fields.get("tool_name") or fields.get("trigger")):
            yield line, self.payload(event, fields)

    def lines(self, file, event, tool):
        path = self.project / file
        events = json.loads(path.read_text())["hooks"] if path.exists() else {}
        for entry in events.get(event, []):
            if tool is None or re.fullmatch(entry.get("matcher", ".*"), tool):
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

    def write_reply(self):
        self.write(self.record("custom_tool_call"))

    def write_denial(self, reason):
        record = self.record("custom_tool_call_output")
        record["payload"]["output"][-1]["text"] = reason
        self.write(record)


class Gemini(ClaudeCode):
    name = "gemini"
    files = (".gemini/settings.json",)
    shell_tool, edit_tool, read_tool = "run_shell_command", "replace", "read_file"
    prompt_event, before_event, after_event = "BeforeAgent", "BeforeTool", "AfterTool"
    turn_event = "AfterAgent"
    has_subagents = False

    def start(self, source="startup"):
        """The start and the first prompt, which is the first event that may add context."""
        assert super().start(source) == ""
        return self.prompt("Go.")

    def prompt(self, text):
        return super().prompt(text) + self.send("PreCompress", trigger="auto")

    def compact(self):
        return self.send("PreCompress", trigger="manual")

    def after(self, call, output, code):
        text = f"Output: {output}\n" + f"Exit Code: {code}\n" * bool(code)
        return self.send(self.after_event, **call, tool_response={"llmContent": text})

    def write_reply(self):
        self.write(self.record("gemini"))

    def told(self, event, answer):
        if event == self.before_event:
            return {"deny": STOPPED + answer["reason"]}[answer["decision"]]
        return super().told(event, answer)

    def continued(self, answer):
        return {"deny": answer["reason"]}[answer["decision"]]


class Cursor(ClaudeCode):
    name = "cursor"
    files = (".cursor/hooks.json", *CLAUDE_FILES)
    shell_tool, edit_tool = "Shell", "Write"
    start_event, prompt_event, end_event = "sessionStart", "beforeSubmitPrompt", "sessionEnd"
    before_event, after_event = "preToolUse", "postToolUse"
    turn_event = "stop"
    has_subagents = False
    shell = staticmethod(with_here_document)

    def compact(self):
        return self.send("preCompact", trigger="auto")

    def write_reply(self):
        pass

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

    def continued(self, answer):
        return answer["followup_message"]


class Copilot(ClaudeCode):
    """Copilot CLI. The spelling of an event in the settings chooses the form of its payload."""

    name = "copilot"
    files = (".github/hooks/otto.json", ".github/copilot/settings.local.json", *CLAUDE_FILES)
    shell_tool, edit_tool, read_tool = "bash", "edit", "view"
    start_event, prompt_event, end_event = "sessionStart", "userPromptSubmitted", "sessionEnd"
    before_event, after_event = "preToolUse", "postToolUse"
    turn_event = "agentStop"
    has_subagents = False  # tests/hosts/test_recorded.py has a real one

    def edit_input(self, file):
        return {"path": file}

    read_input = edit_input

    def compact(self):
        return self.send("preCompact", trigger="auto")

    def end_turn(self, **fields):
        return super().end_turn(stopReason="end_turn", **fields)

    def after(self, call, output, code):
        if call["tool_name"] == self.shell_tool:
            output += f"\n<shellId: 0 completed with exit code {code}>"
        return self.send(self.after_event, **call, output=output)

    @property
    def transcript(self):
        return Path(os.environ["COPILOT_HOME"], "session-state", self.session, "events.jsonl")

    def write_reply(self):
        self.write(self.record("assistant.message"))

    def hooks(self, file, event, fields):
        fields = dict(fields, cwd=str(self.cwd))
        tool, output = fields.get("tool_name"), fields.pop("output", None)
        if file in CLAUDE_FILES:
            event = {self.prompt_event: "UserPromptSubmit"}.get(event, capitalised(event))
            payload = {"hook_event_name": event, "session_id": self.session, "timestamp": now()}
            if tool:
                tool = fields["tool_name"] = {"view": "Read"}.get(tool, capitalised(tool))
            if output is not None:
                payload["tool_result"] = {"result_type": "success", "text_result_for_llm": output}
        else:
            payload = recorded.first(self.name, "event", lambda event: "prompt" in event)
            del payload["prompt"]
            payload["sessionId"] = self.session
            if tool:
                payload["toolName"] = fields.pop("tool_name")
                payload["toolArgs"] = fields.pop("tool_input")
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
