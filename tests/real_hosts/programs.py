"""How each real host is started, and what its tools are called. Only documented settings are used.

`arguments` with `allowed` false gives no permission beyond trusting the folder and its hooks.
"""

import json
import shlex

from scripted_model import anthropic_reply, gemini_reply, objects_in, responses_reply, text_of

KEY = "made-up-key"
SUBTASK = "SUBTASK-7731"  # the prompt of a subagent, by which the server knows its requests


class Host:
    full = 990_000
    summary_words = ()  # by which a request for a summary is known

    def __init__(self, model=None):
        self.model = model or self.model

    def calls(self, actions):
        return [getattr(self, name)(*arguments) for name, *arguments in actions]

    def wait(self):
        return self.sh("sleep 4")

    def raw(self, name, arguments):
        return name, arguments

    def kind_of(self, body):
        messages = body.get("messages") or body.get("input") or body.get("contents") or []
        last = text_of(messages[-2:])
        if not self.tools_in(body) or any(words in last for words in self.summary_words):
            return "aside"
        said = [m.get("content") or m.get("parts") for m in messages if m.get("role") == "user"]
        texts = [s for s in said if isinstance(s, str)] + [o.get("text") for o in objects_in(said)]
        return "sub" if SUBTASK in text_of(texts) else "main"

    def tools_in(self, body):
        return body.get("tools") or []


class ClaudeCode(Host):
    name, program, model = "claude-code", "claude", None
    transcripts = ".claude/projects/**/*.jsonl"
    reply = staticmethod(anthropic_reply)
    summary_words = ("create a detailed summary",)

    def prepare(self, project, url):
        trusted = {"projects": {str(project.root): {"hasTrustDialogAccepted": True}}}
        project.put(project.home / ".claude/.claude.json", json.dumps(trusted))
        return {
            "CLAUDE_CONFIG_DIR": f"{project.home}/.claude",
            "ANTHROPIC_API_KEY": KEY,
            "ANTHROPIC_BASE_URL": url,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_TELEMETRY": "1",
            "DISABLE_AUTOUPDATER": "1",
            "TMPDIR": str(project.tmp),
            "CLAUDE_CODE_TMPDIR": str(project.tmp),
        }

    def arguments(self, prompt, allowed, resume):
        line = ["-p", prompt, *(["--continue"] if resume else [])]
        line += ["--model", self.model] if self.model else []
        tools = "Bash,Write,Edit,Agent,mcp__otto,mcp__plugin_otto_otto"
        return line + (["--permission-mode", "manual", "--allowedTools", tools] if allowed else [])

    def sh(self, line):
        return "Bash", {"command": line}

    def write(self, path, text):
        return "Write", {"file_path": str(path), "content": text}

    def in_background(self, line):
        return "Bash", {"command": line, "run_in_background": True}

    def edit(self, path, old, new):
        return "Edit", {"file_path": str(path), "old_string": old, "new_string": new}

    def read(self, path):
        return "Read", {"file_path": str(path)}

    def mcp(self, tool, arguments):
        return f"mcp__otto__{tool}", arguments

    def agent(self):
        task = {"description": "help", "prompt": SUBTASK, "subagent_type": "general-purpose"}
        return "Agent", task | {"run_in_background": False}

    def add_plugin(self, project, folder):
        project.program("plugin", "marketplace", "add", folder)
        project.program("plugin", "install", "otto@otto")


class Codex(Host):
    """Its current models call tools only from JavaScript. `--model gpt-5.5` calls them directly."""

    name, program, model = "codex", "codex", None
    transcripts = ".codex/sessions/**/*.jsonl"
    reply = staticmethod(responses_reply)
    summary_words = ("CONTEXT CHECKPOINT COMPACTION",)

    def prepare(self, project, url):
        folder = project.home / ".codex"
        folder.mkdir(exist_ok=True)
        if not (folder / "config.toml").exists():
            (folder / "config.toml").write_text(
                'model_provider = "scripted"\ncheck_for_update_on_startup = false\n'
                "[analytics]\nenabled = false\n"
                # The throwaway home may lie in /tmp, and must be read-only as a real one is.
                "[sandbox_workspace_write]\nexclude_slash_tmp = true\n"
                f'[model_providers.scripted]\nname = "scripted"\nbase_url = "{url}/v1"\n'
                'env_key = "SCRIPTED_KEY"\nwire_api = "responses"\n'
                f'[projects."{project.root}"]\ntrust_level = "trusted"\n'
            )
        return {"CODEX_HOME": str(folder), "SCRIPTED_KEY": KEY}

    def arguments(self, prompt, allowed, resume):
        line = ["exec", "--dangerously-bypass-hook-trust"]
        line += ["--model", self.model] if self.model else []
        line += ["--sandbox", "workspace-write"] if allowed else []
        return [*line, *(["resume", "--last"] if resume else []), prompt]

    def kind_of(self, body):
        tasks = [item for item in body["input"] if item.get("type") == "agent_message"]
        return "sub" if SUBTASK in text_of(tasks) else super().kind_of(body)

    def tools_in(self, body):
        return [item["tools"] for item in [body, *body.get("input", [])] if item.get("tools")]

    def calls(self, actions):
        calls = super().calls(actions)
        if self.model == "gpt-5.5" or not calls or actions[0][0] in ("agent", "wait", "raw"):
            return calls
        each = ", ".join(f"tools.{n.replace('.', '__')}({json.dumps(a)})" for n, a in calls)
        show = "text(r.status == 'fulfilled' ? r.value : String(r.reason))"
        return [("exec", f"for (const r of await Promise.allSettled([{each}])) {show};")]

    def sh(self, line):
        return "exec_command", {"cmd": line}

    def write(self, path, text):
        added = "".join(f"+{line}\n" for line in text.splitlines())
        return "apply_patch", f"*** Begin Patch\n*** Add File: {path}\n{added}*** End Patch\n"

    def in_background(self, line):
        return "exec_command", {"cmd": line, "yield_time_ms": 1000}

    def edit(self, path, old, new):
        hunk = f"@@\n-{old}\n+{new}\n"
        return "apply_patch", f"*** Begin Patch\n*** Update File: {path}\n{hunk}*** End Patch\n"

    def read(self, path):
        return self.sh(f"cat {shlex.quote(str(path))}")

    def mcp(self, tool, arguments):
        return f"mcp__otto.{tool}", arguments

    def agent(self):
        return "collaboration.spawn_agent", {"task_name": "help", "message": SUBTASK}

    def wait(self):
        return "collaboration.wait_agent", {"timeout_ms": 20_000}

    def add_plugin(self, project, folder):
        project.program("plugin", "marketplace", "add", folder)
        project.program("plugin", "add", "otto@otto")


class Gemini(Host):
    name, program, model = "gemini", "gemini", "gemini-2.5-pro"
    transcripts = ".gemini/tmp/*/chats/**/*.jsonl"
    reply = staticmethod(gemini_reply)
    full = 900_000

    def prepare(self, project, url):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        project.put(project.home / ".gemini/settings.json", json.dumps(settings))
        trusted = json.dumps({str(project.folder): "TRUST_FOLDER"})
        project.put(project.home / ".gemini/trustedFolders.json", trusted)
        return {
            "GEMINI_CLI_HOME": str(project.home),
            "GEMINI_API_KEY": KEY,
            "GOOGLE_GEMINI_BASE_URL": url,
            "TMPDIR": str(project.tmp),
        }

    def arguments(self, prompt, allowed, resume):
        line = ["-m", self.model, "-p", prompt, *(["--resume", "latest"] if resume else [])]
        return line + (["--approval-mode", "yolo"] if allowed else [])

    def sh(self, line):
        return "run_shell_command", {"command": line}

    def write(self, path, text):
        return "write_file", {"file_path": str(path), "content": text}

    def in_background(self, line):
        return "run_shell_command", {"command": line, "is_background": True}

    def edit(self, path, old, new):
        texts = {"instruction": "Change it.", "old_string": old, "new_string": new}
        return "replace", {"file_path": str(path), **texts}

    def read(self, path):
        return "read_file", {"file_path": str(path)}

    def mcp(self, tool, arguments):
        return f"mcp_otto_{tool}", arguments

    def agent(self):
        return "invoke_agent", {"agent_name": "generalist", "prompt": SUBTASK}


class Copilot(Host):
    name, program, model = "copilot", "copilot", "claude-sonnet-4.5"
    transcripts = ".copilot/session-state/*/events.jsonl"
    reply = staticmethod(anthropic_reply)
    summary_words = ("detailed summary of the conversation",)

    def prepare(self, project, url):
        cache = project.options.work / "copilot-cache"  # it unpacks 235 MB into each new home
        cache.mkdir(exist_ok=True)
        (project.home / ".cache").mkdir()
        (project.home / ".cache/copilot").symlink_to(cache)
        trusted = json.dumps({"trustedFolders": [str(project.folder)]})
        project.put(project.home / ".copilot/config.json", trusted)
        return {
            "COPILOT_HOME": f"{project.home}/.copilot",
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_TYPE": "anthropic",
            "COPILOT_PROVIDER_BASE_URL": url,
            "COPILOT_PROVIDER_API_KEY": KEY,
            "TMPDIR": str(project.tmp),
        }

    def arguments(self, prompt, allowed, resume):
        line = ["--model", self.model, "-p", prompt, *(["--continue"] if resume else [])]
        return line + (["--allow-all-tools"] if allowed else [])

    def sh(self, line):
        return "bash", {"command": line, "description": "run"}

    def write(self, path, text):
        return "create", {"path": str(path), "file_text": text}

    def in_background(self, line):
        return "bash", {"command": line, "description": "run", "initial_wait": 1}

    def edit(self, path, old, new):
        return "edit", {"path": str(path), "old_str": old, "new_str": new}

    def read(self, path):
        return "view", {"path": str(path)}

    def mcp(self, tool, arguments):
        return f"otto-{tool}", arguments

    def agent(self):
        task = {"description": "help", "name": "help", "prompt": SUBTASK}
        return "task", task | {"agent_type": "general-purpose", "mode": "sync"}


HOSTS = {host.name: host for host in (ClaudeCode, Codex, Gemini, Copilot)}
