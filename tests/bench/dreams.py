"""How many of the corrections and merges that `dream` proposes are right, with no model.

    python tests/bench/dreams.py [--wrong]

Each pair in tests/data/pairs*.json gets a graph of its own. For a correction, state holds its first
text, and a later log its second. For a merge, its two notes lie on the shelf.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(PROJECT))

from otto import Memory  # noqa: E402
from otto.graph.fields import write_frontmatter  # noqa: E402


def proposed(pair, folder):
    """The proposal of the pair's kind, if there is one."""
    files = {"_CORE.md": {"name": "core", "description": "Core", "body": ""}}
    if pair["kind"] == "merge":
        files |= {f"notes/{pair[side]['name']}.md": pair[side] for side in "ab"}
    else:
        state = {"name": "now", "description": "State", "updated": "2026-01-05", "body": pair["a"]}
        log = {"name": "day", "description": "Log", "body": pair["b"]}
        files |= {"state/now.md": state, "episodes/2026-01-09.md": log}
    for path, fields in files.items():
        head = write_frontmatter({key: value for key, value in fields.items() if key != "body"})
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(f"{head}{fields['body']}\n", "utf-8")
    proposals = Memory(folder).dream(dry_run=True).proposals
    return next((one for one in proposals if one.kind == pair["kind"]), None)


def outcomes(file, scratch):
    pairs = json.loads(file.read_text("utf-8"))
    return [(pair, proposed(pair, scratch / f"{file.stem}-{n}")) for n, pair in enumerate(pairs)]


def main():
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["OTTO_CACHE_DIR"] = f"{scratch}/cache"
        for file in sorted((PROJECT / "tests" / "data").glob("pairs*.json")):
            results = outcomes(file, Path(scratch))
            for kind in ("correction", "merge"):
                ours = [(pair["right"], bool(one)) for pair, one in results if pair["kind"] == kind]
                right, wrong = ours.count((True, True)), ours.count((False, True))
                wanted = sum(label for label, _ in ours)
                print(
                    f"{file.name:<13}{kind:<11} {right} of {right + wrong} proposed are right;"
                    f" found {right} of {wanted}; {len(ours) - wanted} near misses"
                )
            for pair, one in results if "--wrong" in sys.argv else ():
                if pair["right"] != bool(one):
                    print("  missed" if pair["right"] else "  false ", pair["a"], "|", pair["b"])


if __name__ == "__main__":
    main()
