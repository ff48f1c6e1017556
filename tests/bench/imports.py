"""What `import` keeps in boot, of memories and instruction files that you name.

    python tests/bench/imports.py SOURCE...

Each source is imported into a temporary graph. Every line that its host always loaded is then
looked for in boot, and in the notes that boot names or links to. Every word of every imported file
is looked for in the graph. Links are left out of both comparisons, since the import rewrites them.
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

LINKS = r"\[\[.*?\]\]|\]\(.*?\)|(?m:^\[[^\]\n]*\]: .*)"


def words(text):
    return " ".join(re.sub(LINKS, "", text).split())


def named_in(boot, graph):
    """The nodes that boot lists or links to."""
    listing = "\n" + boot.partition("===== NOTES =====")[2]
    linked = [near for node in graph.always_loaded for near in graph.links.edges(node)]
    listed = [
        node
        for node in graph.shelf
        if re.search(rf"(?:\n- |\n|, ){re.escape(node.name)}[:,\n]", listing)
    ]
    return {node.path for node in linked + listed}


def lost_words(source, graph):
    kept = {}
    for node in graph.nodes:
        kept.setdefault(node.text_of("imported_from"), set()).update(
            re.findall(r"\w+", words(graph.text(node.path)))
        )
    return sum(
        len(set(re.findall(r"\w+", words(file.raw))) - kept.get(file.node.path, set()))
        for file in source.files
    )


def measure(path, folder):
    result = Memory(folder).import_(path)
    graph, boot = Graph(os.path.realpath(folder), clock()), Memory(folder).boot().text
    source, named = open_source(path, None, folder, clock()), named_in(boot, graph)
    in_boot, in_named = words(boot), words("\n".join(map(graph.text, named)))
    counts = Counter(before=result.boot_before.tokens, after=result.boot_after.tokens)
    for line in map(words, loaded_text(source).split("\n")):
        if re.fullmatch(r"\W*|@\S+|#+ .*", line):
            continue
        if line in in_boot:
            counts["in boot"] += 1
        elif line in in_named:
            counts["in a named note"] += 1
        else:
            counts["neither"] += 1
    feedback = [node for node in graph.tier("gotcha") if node.text_of("type") == "feedback"]
    counts.update(feedback=len(feedback), named=sum(node.path in named for node in feedback))
    counts.update({"lost words": lost_words(source, graph)})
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
