"""What a memory would give with the files of its repository's latest commits.

    python tests/bench/file_notes.py MEMORY... [--commits 200] [--sample FILE] [--seed 0]

Each commit is a piece of work in a fresh context, which touches its files one at a time. `--sample`
writes JSON for a reader to label: 100 deliveries, an equal share from each memory, and for 15
changed files of each, every note that has the file's name in its text.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

from otto.checks.code_check import CodeCheck
from otto.graph.loader import GraphLoader
from otto.recall.file_index import indexes_of
from otto.recall.file_matches import History, matches_for
from otto.recall.file_notes import Giver
from otto.recall.project_files import project_of

DELIVERIES = 100
FILES_FOR_RECALL = 15


class Work:
    """The latest commits of a memory's repository, and what each would have been given."""

    def __init__(self, memory, count):
        self.graphs = GraphLoader(memory).for_recall()
        self.project = project_of(self.graphs.main.root)
        self.indexes = indexes_of(self.graphs)
        self.giver = Giver(self.project, self.graphs.main.config.file_note_token_cap, CodeCheck())
        self.costs = []
        self.deliveries = []
        self.touches = []  # for each changed file, the notes that its piece of work was told of
        for files in self.commits(count):
            self.play(files)

    def commits(self, count):
        options = [
            "log",
            f"-{count}",
            "--no-merges",
            "--no-renames",
            "--format=%x01",
            "--name-only",
            "-z",
        ]
        log = subprocess.check_output(["git", *options], cwd=self.project.root, text=True)
        for commit in log.split("\1")[1:]:
            yield [path.strip("\n") for path in commit.split("\0") if path.strip("\n")]

    def play(self, paths):
        history, told = History(), set()
        for path in paths:
            matches = matches_for(self.indexes, self.project, [f"{self.project.root}/{path}"])
            given = self.giver.give(matches, history)
            for source in given.sources:
                own = [match for match in matches if match.subject.shown_path == source.path]
                self.deliveries.append({"file": path, "text": self.giver.give(own, History()).text})
            told.update(source.path for source in given.sources)
            told.update(note for note in given.omitted if note in given.text)
            self.touches.append((path, told))
        self.costs.append(history.tokens)

    def candidates(self, rng):
        """Changed files that still exist, each with every note that has its name or its stem."""
        texts = {path: self.graphs.text(path) for path in self.graphs.main.shelf_paths}
        found = {}
        for path, told in rng.sample(self.touches, len(self.touches)):
            file, stem = Path(self.project.root, path), Path(path).stem
            name = stem if stem not in (stem.lower(), stem.upper()) else file.name
            notes = {note: note in told for note, text in texts.items() if name in text}
            if notes and file.is_file() and not file.is_relative_to(self.graphs.main.root):
                found.setdefault(path, {"file": path, "was_told": notes})
            if len(found) == FILES_FOR_RECALL:
                break
        return list(found.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("memories", nargs="+")
    parser.add_argument("--commits", type=int, default=200)
    parser.add_argument("--sample", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng = random.Random(options.seed)
    samples = {}
    for memory in options.memories:
        work = Work(memory, options.commits)
        with_notes = [cost for cost in work.costs if cost] or [0]
        print(
            f"{os.path.basename(work.project.root)}: {len(work.costs)} commits,"
            f" {len(with_notes)} with a note, {len(work.deliveries)} deliveries;"
            f" tokens: median {statistics.median(work.costs):.0f}"
            f" ({statistics.median(with_notes):.0f} with a note), most {max(work.costs)}"
        )
        share = min(DELIVERIES // len(options.memories), len(work.deliveries))
        deliveries = rng.sample(work.deliveries, share)
        samples[memory] = {"deliveries": deliveries, "candidates": work.candidates(rng)}
    if options.sample:
        options.sample.write_text(json.dumps(samples, indent=1))


if __name__ == "__main__":
    main()
