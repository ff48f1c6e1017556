"""What `dream` shows of the things that a reader would want settled, beside plain tf-idf.

    python tests/bench/dreams.py FOLDER LABELS [FOLDER LABELS]...

LABELS is a JSON list such as `[{"files": ["a.md", "b.md"]}]`, with an entry for each duplicate,
conflict or recurring lesson, from a reader who has not seen the dream. An entry is shown if one
item has two of its files. The baseline is the 20 nearest pairs of whole notes, by the cosine of
lower-case words weighted by count and idf. Whether an item is useful is for a reader to judge.
"""

import json
import math
import os
import re
import sys
import tempfile
from collections import Counter
from itertools import combinations
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

from otto import Memory


def nearest_pairs(folder):
    counts = {}
    for file in Path(folder).rglob("*.md"):
        if file.name != "MEMORY.md":
            words = re.findall(r"\w+", file.read_text("utf-8").lower())
            counts[file.relative_to(folder).as_posix()] = Counter(words)
    holders = Counter(word for words in counts.values() for word in words)
    vectors = {}
    for path, words in counts.items():
        weights = {word: n * math.log(len(counts) / holders[word]) for word, n in words.items()}
        length = math.hypot(*weights.values()) or 1
        vectors[path] = {word: weight / length for word, weight in weights.items()}

    def cosine(pair):
        first, second = (vectors[path] for path in pair)
        return sum(weight * second.get(word, 0) for word, weight in first.items())

    return sorted(combinations(vectors, 2), key=cosine, reverse=True)[:20]


def shown(labels, items):
    return sum(any(len(set(label["files"]) & set(item)) > 1 for item in items) for label in labels)


def main():
    for folder, file in zip(sys.argv[1::2], sys.argv[2::2], strict=True):
        labels = json.loads(Path(file).read_text("utf-8"))
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["OTTO_CACHE_DIR"] = scratch
            items = [proposal.sources for proposal in Memory(folder).dream(dry_run=True).proposals]
        print(
            f"{folder}: of {len(labels)}, the dream's {len(items)} items show"
            f" {shown(labels, items)}, and tf-idf {shown(labels, nearest_pairs(folder))}"
        )


if __name__ == "__main__":
    main()
