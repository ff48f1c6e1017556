"""The hook events and transcripts in data/hosts, which tests/real_hosts recorded in real hosts.

In them the project is /w/repo, and the user's home is /w/home.
"""

import copy
import json
from functools import cache
from pathlib import Path

FOLDER = Path(__file__).parent / "data/hosts"
HOSTS = ("claude-code", "codex", "gemini", "copilot")


@cache
def lines(host, name):
    return [json.loads(line) for line in (FOLDER / host / f"{name}.jsonl").read_text().splitlines()]


def first(host, key, is_wanted):
    """A copy of the first `event` or transcript `record` of a host that passes a test, or None."""
    found = (
        line[key] for name in ("stops", "subagent") for line in lines(host, name) if key in line
    )
    return copy.deepcopy(next(filter(is_wanted, found), None))


def event(host, name):
    """A real event of this name, to fill in. For one that was not recorded, the common fields."""
    found = first(host, "event", lambda event: event.get("hook_event_name") == name)
    if not found:
        found = event(host, "SessionEnd")
        del found["reason"]
    return found | {"hook_event_name": name}
