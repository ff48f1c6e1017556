"""How much of what is later asked about survives in rollups, and what a year's rollups save.

    python tests/bench/retention.py [FOLDER]

FOLDER is as for recall.py, and its questions also have an "answer" and "evidence". For each, take
the stemmed content words of the answer that are in the evidence, less the question's words and the
speakers' names. Retention is the mean share of them in the rollups that cover the question's files.
"""

import json
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import mean

from common import PROJECT, outside_data

sys.path.insert(0, str(PROJECT))

from otto import Memory
from otto.graph.periods import periods_of
from otto.text.dates import day_in
from otto.text.frontmatter import body_offset
from otto.text.stems import stem
from otto.text.words import STOP_WORDS

KINDS = ("week", "month", "year")


def stems(text):
    return {stem(word) for word in re.findall(r"[^\W_]+", text.lower()) if word not in STOP_WORDS}


def measure(questions, folder):
    """By kind of period: each question's share, the rollups' bytes, and the logs' bytes."""
    shutil.copytree(questions.with_suffix(""), folder)
    logs = "".join(file.read_text("utf-8") for file in folder.glob("*.md"))
    speakers = stems(" ".join(re.findall(r"(?m)^- (\w+):", logs)))
    Memory(folder).rollup()
    texts = {file.stem: file.read_text("utf-8") for file in folder.glob("rollups/*.md")}
    bodies = {name: text[body_offset(text) :] for name, text in texts.items()}
    # The dates that Otto adds would pass for answers.
    kept = {name: stems(re.sub(r"\d{4}-\d\d-\d\d", "", body)) for name, body in bodies.items()}
    for index, kind in enumerate(KINDS):
        shares = []
        for item in map(json.loads, questions.read_text("utf-8").splitlines()):
            wanted = stems(str(item["answer"])) & stems(" ".join(item["evidence"]))
            if wanted := wanted - stems(item["question"]) - speakers:
                names = {periods_of(day_in(file))[index].name for file in item["files"]}
                found = set().union(*(kept[name] for name in names))
                shares.append(len(wanted & found) / len(wanted))
        names = {periods_of(day_in(file.name))[index].name for file in folder.glob("*.md")}
        yield kind, shares, sum(len(bodies[name].encode()) for name in names), len(logs.encode())


def main():
    data = Path(sys.argv[1]) if len(sys.argv) > 1 else outside_data("data/locomo")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["OTTO_CACHE_DIR"] = f"{scratch}/cache"
        rows = [
            row
            for questions in sorted(data.glob("*.jsonl"))
            for row in measure(questions, Path(scratch, questions.stem))
        ]
    for kind in KINDS:
        shares, sizes, logs = zip(*(row[1:] for row in rows if row[0] == kind), strict=True)
        each = " ".join(f"{mean(some):.2f}" for some in shares)
        shares = [share for some in shares for share in some]
        print(
            f"{kind:<6} retention {mean(shares):.3f} at {sum(sizes) / sum(logs):.1%} of the size"
            f"  ({len(shares)} questions; by memory {each})"
        )


if __name__ == "__main__":
    main()
