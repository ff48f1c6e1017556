"""How often the end of a turn would have asked the agent to save something, in past sessions.

    python tests/bench/questions.py FOLDER... [--show]

Each folder has the Claude Code or Codex transcripts of one project. They are played through the
real hooks, oldest first, in a project whose memory starts empty and stays so: the agent is taken to
answer every question with "nothing worth keeping". `--show` prints the questions, for a reader.
"""

import argparse
import json
import os
import sys
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))

from otto import Memory
from otto.hosts.call import Call
from otto.hosts.prompt_hook import at_prompt
from otto.hosts.tool_hooks import after_tool
from otto.hosts.turn_hook import at_turn_end
from otto.tripwires.result import FAILED, UNFINISHED
from otto.tripwires.transcript_formats import READERS, Step, TurnEnd
from otto.tripwires.transcripts import transcripts_at

KINDS = {"request": "- The user asked", "fix": "- `", "refusal": "- The user refused"}


def records_of(file):
    with open(file, "rb") as stream:
        for line in stream:
            with suppress(ValueError, TypeError):
                yield dict(json.loads(line))


def start_of(file):
    return next((str(each["timestamp"]) for each in records_of(file) if "timestamp" in each), "")


def prompt_in(record):
    """What the user typed, if this record is a prompt."""
    payload = record.get("payload") or {}
    if payload.get("type") == "user_message":
        return payload["message"]
    content = None
    if payload.get("type") == "item_completed" and payload["item"]["type"] == "UserMessage":
        content = payload["item"]["content"]
    is_added = any(map(record.get, ("isMeta", "isCompactSummary", "isSidechain")))
    if record.get("type") == "user" and not is_added:
        content = record["message"]["content"]
    if isinstance(content, list):
        return "\n".join(block["text"] for block in content if block.get("type") == "text")
    return content or ""


class Player:
    """Sends one session's events to the hooks, while its transcript grows as it did then."""

    def __init__(self, project, session, played):
        self.project, self.session = project, session
        self.played = played  # the records of earlier sessions, which a resumed one repeats
        self.transcript = project / "transcript.jsonl"
        self.host = "claude-code"
        self.questions = []

    def play(self, file):
        reader = None
        with open(self.transcript, "w", buffering=1) as transcript:
            for record in records_of(file):
                kind = next((each for each in READERS if each.recognises(record)), None)
                reader = reader or (kind and kind(file))
                self.host = "codex" if "payload" in record else self.host
                entries, prompt = [], ""
                with suppress(LookupError, TypeError, ValueError, AttributeError):
                    entries, prompt = list(reader.read(record)), prompt_in(record)
                identity = hash(json.dumps([record.get(key) for key in ("timestamp", "payload")]))
                if self.played.setdefault(identity, file) == file:
                    self.send_all(entries, prompt)
                # The hooks compare a refusal's time with their own, which is the present.
                print(compact(record | {"timestamp": "now"}), file=transcript)
        self.send_all(reader.last_entries() if reader else [], "")

    def send_all(self, entries, prompt):
        for entry in entries:
            if isinstance(entry, Step):
                self.send_step(entry)
            elif isinstance(entry, TurnEnd) and not entry.is_interrupted:
                self.questions += filter(None, [self.send(at_turn_end, "Stop")])
        if prompt:
            self.send(at_prompt, "UserPromptSubmit", prompt=prompt)

    def send_step(self, step):
        if step.is_read or step.result.status == UNFINISHED:
            return
        if step.command:
            code = int(step.result.status == FAILED)
            call = {"tool_name": "Bash", "tool_input": {"command": step.command}}
            call["tool_response"] = {"output": step.result.output, "exit_code": code}
        else:
            call = {"tool_name": "Edit", "tool_input": {"file_path": step.edits[0].file}}
            call["tool_response"] = {"exit_code": int(step.result.status == FAILED)}
        self.send(after_tool, "PostToolUse", host="codex", **call)  # the form with an exit code

    def send(self, handler, event, host=None, **fields):
        payload = {"hook_event_name": event, "session_id": self.session, "cwd": str(self.project)}
        payload["transcript_path"] = str(self.transcript)
        return handler(Call([host or self.host], payload | fields))


def compact(record):
    return json.dumps(record, separators=(",", ":"))


def questions_in(folder):
    """Each transcript's questions, by its path."""
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(OTTO_CACHE_DIR=f"{scratch}/cache", OTTO_PERSONAL="")
        project = Path(scratch).resolve()
        Memory(project / "memory").init()
        played, questions = {}, {}
        for number, file in enumerate(sorted(transcripts_at([folder]), key=start_of)):
            player = Player(project, f"session-{number}", played)
            player.play(file)
            questions[file] = player.questions
        return questions


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folders", nargs="+")
    parser.add_argument("--show", action="store_true")
    options = parser.parse_args()
    for folder in options.folders:
        by_file = questions_in(folder)
        asked = {file: texts for file, texts in by_file.items() if texts}
        kinds = Counter(
            kind for texts in asked.values() for kind in KINDS if KINDS[kind] in "".join(texts)
        )
        count = sum(map(len, asked.values()))
        print(
            f"{folder}: {count} questions in {len(asked)} of {len(by_file)} sessions {dict(kinds)}"
        )
        for file, texts in asked.items() if options.show else ():
            lines = [line for text in texts for line in text.split("\n") if line.startswith("- ")]
            print(file, *lines, sep="\n    ")


if __name__ == "__main__":
    main()
