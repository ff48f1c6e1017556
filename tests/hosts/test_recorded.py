"""Sessions that were recorded in the real hosts, played to the hooks event by event."""

import json
import os
import re
import time
from datetime import datetime

import pytest

from otto.hosts import live_transcript
from otto.tripwires.work import REMINDER

import recorded
from hosting import otto
from support import Folder

GOTCHAS = {
    "once": {"match": "./once.sh *"},
    "twin": {"match": "./twin.sh *"},
    "never": {"match": "./never.sh *", "always": "true"},
    "edit": {"match": "migrations/*.py"},
    "symptom": {"symptom": "flux capacitor drained"},
    "piped": {"symptom": "warp coil cracked"},
}


@pytest.fixture
def place(tmp_path, monkeypatch):
    """The folder that stands for /w, with the graph that the sessions had."""
    graph = Folder(tmp_path / "repo/memory").add("_CORE.md", "From now on, RULE.", name="core")
    for name, keys in GOTCHAS.items():
        graph.add(f"gotchas/{name}.md", f"FIX-{name}", **keys)
    monkeypatch.setenv("COPILOT_HOME", str(tmp_path / "home/.copilot"))
    monkeypatch.setattr(live_transcript, "_FLUSH_SECONDS", 0)
    return tmp_path


def write_transcripts(lines, place, until):
    """Write the records up to a time, and date each file by its last one."""
    texts, times, written = {}, {}, 0
    for line in (line for line in lines if "record" in line):
        stamp = line["record"].get("timestamp") or line["record"].get("startTime")
        if isinstance(stamp, str):
            written = datetime.fromisoformat(stamp.replace("Z", "+00:00")).timestamp()
        if written <= until:
            record = json.dumps(line["record"], separators=(",", ":"))
            texts.setdefault(line["file"], []).append(record + "\n")
            times[line["file"]] = max(written, times.get(line["file"], 0))
    for path, records in texts.items():
        Folder(place / "home").write(path, "".join(records))
        os.utime(place / "home" / path, (times[path], times[path]))


def play(host, name, place, monkeypatch):
    """Each command or edit that Otto said something about, and the gotchas that it named."""
    text = json.dumps(recorded.lines(host, name))
    lines = json.loads(re.sub(r'(?<=[" ])/w(?=/)', place.as_posix(), text))
    answers = []
    for line in (line for line in lines if "event" in line):
        event = line["event"]
        if host == "copilot" and ("hook_event_name" in event or "agent_id" in event):
            continue  # sent to the hooks in Claude Code's settings
        write_transcripts(lines, place, until=line["time"])
        monkeypatch.setattr(time, "time", lambda line=line: line["time"])
        done = otto("hook", host, input=json.dumps(event), cwd=place / "repo")
        assert done.stderr == "" and "asked you to remember" not in done.stdout
        if names := re.findall(r"FIX-(\w+)", done.stdout):
            marker = re.search(r"(\w+)\.marker", json.dumps(event))
            verb = "stops" if '"deny"' in done.stdout else "explains"
            verb = "reminds" if REMINDER in done.stdout else verb
            answers.append(" ".join([*names, verb, marker[1] if marker else ""]).strip())
    return sorted(answers)


@pytest.mark.parametrize("host", recorded.HOSTS)
def test_a_stop_holds_for_the_rest_of_its_reply_and_no_longer(host, place, monkeypatch):
    assert play(host, "stops", place, monkeypatch) == [
        "edit stops",
        "never stops never",
        "never stops never",
        "once stops first",
        "piped explains",
        "symptom explains",
        "twin stops left",
        "twin stops right",
    ]


@pytest.mark.parametrize("host", recorded.HOSTS)
def test_a_subagent_has_stops_of_its_own(host, place, monkeypatch):
    expected = ["never stops never", "once stops first", "once stops sub"]
    assert play(host, "subagent", place, monkeypatch) == expected


def test_codexs_script_may_hide_a_denial_or_poll_a_slow_command(place, monkeypatch):
    expected = ["once stops first", "once stops first", "piped explains"]
    assert play("codex", "scripts", place, monkeypatch) == expected


@pytest.mark.parametrize("host", recorded.HOSTS)
def test_replay_counts_the_stopped_calls_and_skips_no_line(host, place):
    write_transcripts(recorded.lines(host, "stops"), place, until=float("inf"))
    result = Folder(place / "repo/memory").memory.replay(place / "home")
    assert (result.calls, result.failures, result.unread_lines, result.notices) == (12, 2, 0, [])


RULES = {
    "needs": {"match": "./ship.sh *", "needs": "./lint.sh*", "always": "true"},
    "then": {"match": "./save.sh *", "then": "./ship.sh *"},
    "adds": {"match": "'*.py'", "adds": "print(", "always": "true"},
}


@pytest.mark.parametrize("host", recorded.HOSTS)
@pytest.mark.parametrize(
    ("kind", "answers", "breaks"),
    [
        ("needs", [f"stops {name}" for name in ("appended", "edited", "failed", "unlinted")], 4),
        ("then", ["reminds"], 0),  # the agent heeded the reminder, within the same turn
        ("adds", ["stops"] * 3, 3),
    ],
)
def test_a_condition_in_the_hooks_and_in_replay(host, kind, answers, breaks, place, monkeypatch):
    graph = Folder(place / "repo/memory").add(f"gotchas/{kind}.md", f"FIX-{kind}", **RULES[kind])
    played = [answer for answer in play(host, kind, place, monkeypatch) if answer.startswith(kind)]
    assert played == [f"{kind} {answer}" for answer in answers]
    monkeypatch.chdir(place / "repo")
    scores = {score.name: score.matches for score in graph.memory.replay(place / "home").gotchas}
    assert scores[kind] == breaks
