"""How often `trip` cries wolf, and how often it stays silent when it should not.

    python tests/bench/tripwires.py [FILE]

FILE (by default tests/data/tripwires.json) holds gotchas, and actions with the gotchas that each
should arm. The default set is model-written and model-labelled.
"""

import json
import sys
import tempfile
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(PROJECT))

from otto import Memory  # noqa: E402


def judge(folder, file=PROJECT / "tests" / "data" / "tripwires.json"):
    """The labelled actions, those that fired a gotcha falsely, and those that missed one."""
    data = json.loads(file.read_text("utf-8"))
    memory = Memory(folder)
    memory.init()
    for gotcha in data["gotchas"]:
        memory.new("gotcha", **gotcha)
    false, missed = [], []
    for item in data["actions"]:
        fired = {gotcha.name for gotcha in memory.trip(item["action"]).fired}
        wanted = set(item["fires"])
        if fired - wanted:
            false.append((item["action"], *sorted(fired - wanted)))
        if wanted - fired:
            missed.append((item["action"], *sorted(wanted - fired)))
    return data["actions"], false, missed


def main():
    with tempfile.TemporaryDirectory() as folder:
        actions, false, missed = judge(folder, *map(Path, sys.argv[1:]))
    for label, rows in (("false", false), ("missed", missed)):
        for action, *names in rows:
            print(f"{label:<7}{action!r}: {', '.join(names)}")
    armed = sum(bool(item["fires"]) for item in actions)
    print(f"false: {len(false)} of {len(actions)} actions ({len(actions) - armed} should be quiet)")
    print(f"missed: {len(missed)} of {armed}")


if __name__ == "__main__":
    main()
