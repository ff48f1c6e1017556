"""What a real model makes of a month of logs, beside Otto's own method.

    OTTO_MODEL_URL=... OTTO_MODEL=... OTTO_EMBEDDING_MODEL=... python tests/bench/model.py

It runs rollup, dream and search in a temporary graph, and sends only its own sample text.
It exits with 1 if a graph is left unsound, and with 2 if no model is named.
"""

import json
import os
import sys
import tempfile
import time
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(PROJECT))

from otto import Memory  # noqa: E402

NOTES = {
    "pool": "The database pool size is 10.",
    "reviewer": "Priya reviews the billing changes.",
    "backups": "Backups are kept for 30 days.",
    "deploy": "Deploy with `make ship-prod` from the main branch, after the smoke tests pass.",
    "deploy-tips": "Before `make ship-prod`, run the smoke tests on the main branch to deploy.",
    "lunch": "The team eats at the noodle bar on Fridays.",
    "laptop": "A stolen computer has to be reported to security within an hour.",
}
# A change that Otto's own method finds, one that it misses, and one that is no change.
LAST_LOG = """\
- Bumped the database pool size to 20.
- Billing changes land on Marco's desk these days, and he reviews them.
- Backups of the laptop took 45 minutes.
"""
QUESTIONS = {
    "where do we get food": "lunch",
    "somebody took my notebook PC": "laptop",
    "how long are snapshots retained": "backups",
}


def build(folder, **models):
    Memory(folder).init()
    logs = json.loads((PROJECT / "tests" / "data" / "month.json").read_text("utf-8"))
    files = {f"episodes/{day}": text for day, text in (logs | {"2026-03-02": LAST_LOG}).items()}
    for path, text in (files | {f"notes/{name}": text for name, text in NOTES.items()}).items():
        file = folder / f"{path}.md"
        file.parent.mkdir(exist_ok=True)
        head = f"---\nname: {file.stem}\ndescription: About {file.stem}\n---\n"
        file.write_text(f"{head}{text}\n", "utf-8")
    return Memory(folder, **models)


def rollup(memory):
    done = memory.rollup()
    for path in (path for path in done.written if path.startswith("rollups/")):
        text = Path(memory.dir, path).read_text("utf-8")
        whose = "the model's" if "\nworded_by:" in text else "Otto's"
        yield f"{path}: {len(text.encode())} bytes, in {whose} words"
    yield from (f"notice: {notice}" for notice in done.notices)


def dream(memory):
    done = memory.dream()
    yield from (f"{proposal.kind}: {proposal.summary[:110]}" for proposal in done.proposals)
    yield from (f"notice: {notice}" for notice in done.notices)


def search(memory):
    for question, wanted in QUESTIONS.items():
        done = memory.search(question)
        rank = next((n for n, hit in enumerate(done.hits, 1) if hit.name == wanted), None)
        yield f"{question!r}: {wanted} is {f'hit {rank}' if rank else 'not found'}"
        yield from (f"notice: {notice}" for notice in done.notices)


def main():
    if not (os.environ.get("OTTO_MODEL") or os.environ.get("OTTO_EMBEDDING_MODEL")):
        print("Set OTTO_MODEL_URL, and OTTO_MODEL or OTTO_EMBEDDING_MODEL.", file=sys.stderr)
        return 2
    with tempfile.TemporaryDirectory() as folder:
        os.environ["OTTO_CACHE_DIR"] = f"{folder}/cache"
        memories = {
            "no model": build(Path(folder, "own"), model="", embedding_model=""),
            "the model": build(Path(folder, "helped")),
        }
        for step in (rollup, dream, search):
            for label, memory in memories.items():
                start, lines = time.monotonic(), list(step(memory))
                print(f"{step.__name__}, with {label} ({time.monotonic() - start:.1f} s)")
                print("".join(f"  {line}\n" for line in lines), flush=True)
        errors = [
            finding
            for memory in memories.values()
            for finding in memory.validate().findings
            if finding.level == "error"
        ]
        print(*errors or ["Both graphs are sound."], sep="\n")
        return int(bool(errors))


if __name__ == "__main__":
    sys.exit(main())
