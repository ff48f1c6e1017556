"""Keeping a session's hook events and transcripts as a fixture for the ordinary tests."""

import json
import re
from pathlib import Path

FIXTURES = Path(__file__).parents[1] / "data/hosts"
_MAX_TEXT = 400  # longer texts are a host's own prompts, or tools' definitions
# The types of record that tell of prompts, replies and tool calls. None is one with no type.
_KEPT_WHOLE = (
    r"None|user.*|assistant.*|gemini|tool\..*|session.(meta|start)|response_item|event_msg"
)


def record(project, session, name):
    """With `--record`, write NAME.jsonl: a line for each hook event and each transcript record."""
    if not project.options.record:
        return
    lines = [{"time": hook["time"], "event": json.loads(hook["in"])} for hook in session.hooks]
    for file in sorted(project.home.glob(project.host.transcripts)):
        path = str(file.relative_to(project.home))
        for line in file.read_text().splitlines():
            lines.append({"file": path, "record": _small(json.loads(line))})
    text = "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines)
    for real, neutral in ((project.folder, "/w"), (project.options.work, "/work")):
        text = text.replace(str(real), neutral)
        text = text.replace(re.sub(r"\W|_", "-", str(real)), neutral.replace("/", "-"))
    file = FIXTURES / project.host.name / f"{name}.jsonl"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text.replace(str(project.options.prefix), "/npm"))


def _small(record):
    """A record without its long texts. Of the host's own bookkeeping, only plain values stay."""
    record = _without_long_texts(record)
    is_hosts_prompt = record.get("payload", {}).get("role") == "developer"
    if re.fullmatch(_KEPT_WHOLE, str(record.get("type"))) and not is_hosts_prompt:
        return record
    return {key: {} if isinstance(value, dict | list) else value for key, value in record.items()}


def _without_long_texts(value):
    if isinstance(value, dict):
        return {key: _without_long_texts(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_long_texts(item) for item in value]
    is_long = isinstance(value, str) and len(value) > _MAX_TEXT
    return "(cut)" if is_long and "===== _CORE.md" not in value[:200] else value
