"""What `import` keeps in boot, of memories and instruction files that you name.

    python tests/bench/imports.py SOURCE...

Each source is imported into a temporary graph. Every line that its host always loaded is then
looked for in boot, and in the notes that boot links to, directly or through one list. Links are
left out of the comparison, since the import rewrites them.
"""

import os
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

from otto import Memory
from otto.edits.importing.source import loaded_text, open_source
from otto.graph.graph import Graph
from otto.text.dates import clock


def words(text):
    return " ".join(re.sub(r"\[\[.*?\]\]|\]\(.*?\)", "", text).split())


def measure(source, folder):
    result = Memory(folder).import_(source)
    graph, boot = Graph(os.path.realpath(folder), clock()), Memory(folder).boot().text
    in_boot = words(boot)
    reached = words("\n".join(graph.text(path) for path in graph.near_boot()))
    lines = loaded_text(open_source(source, None, folder, clock())).split("\n")
    counts = Counter(before=result.boot_before.tokens, after=result.boot_after.tokens)
    for line in [words(line) for line in lines if not re.fullmatch(r"\W*|@\S+|#+ .*", line)]:
        if line in in_boot:
            counts["in boot"] += 1
        elif line in reached:
            counts["pointed to"] += 1
        else:
            counts["lost"] += 1
    named = {near.path for node in graph.always_loaded for near in graph.links.edges(node)}
    feedback = [node for node in graph.tier("gotcha") if node.text_of("type") == "feedback"]
    counts.update(feedback=len(feedback), named=sum(node.path in named for node in feedback))
    return counts


def main():
    total = Counter()
    for source in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["OTTO_CACHE_DIR"] = f"{scratch}/cache"
            counts = measure(source, f"{scratch}/memory")
        total.update(counts)
        print(source, dict(counts))
    print("all", dict(total))


if __name__ == "__main__":
    main()
