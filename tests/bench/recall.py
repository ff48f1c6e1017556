"""How well search finds the evidence for a question, beside plain FTS5.

    python tests/bench/recall.py [FOLDER]

FOLDER (by default data/locomo in the shared folder) holds one folder for each memory, and beside
it a .jsonl of {"question", "files"}. R@5 is the mean share of a question's files among the first
five returned. MRR is the mean reciprocal rank of the first of them, cut at ten.

If OTTO_EMBEDDING_MODEL is set, search is measured with that model too.
"""

import json
import os
import re
import sqlite3
import sys
import tempfile
from pathlib import Path
from statistics import mean

PROJECT = Path(__file__).resolve().parents[2]
SHARED = Path(os.environ.get("OTTO_SHARED", PROJECT.parent / "shared"))
sys.path.insert(0, str(PROJECT))

from otto import Memory  # noqa: E402
from otto.text.words import STOP_WORDS  # noqa: E402


def by_otto(folder):
    memory = Memory(folder, embedding_model="")
    return lambda question: [hit.path for hit in memory.search(question, limit=10).hits]


def by_otto_with_embeddings(folder):
    memory = Memory(folder)

    def ask(question):
        hits, notices = memory.search(question, limit=10)
        if notices:  # or a dead server would score as well as words alone
            sys.exit(notices[0])
        return [hit.path for hit in hits]

    return ask


def by_plain_fts5(folder):
    """Whole files, Porter stems, no stop words, and FTS5's own BM25."""
    database = sqlite3.connect(":memory:")
    database.execute("CREATE VIRTUAL TABLE t USING fts5(path UNINDEXED, text, tokenize = porter)")
    files = [
        (file.relative_to(folder).as_posix(), file.read_text("utf-8"))
        for file in folder.rglob("*.md")
    ]
    database.executemany("INSERT INTO t VALUES (?, ?)", sorted(files))

    def ask(question):
        words = [word for word in re.findall(r"\w+", question.lower()) if word not in STOP_WORDS]
        match = " OR ".join(f'"{word}"' for word in words) or '""'
        rows = database.execute(
            "SELECT path FROM t WHERE t MATCH ? ORDER BY rank LIMIT 10", [match]
        )
        return [path for (path,) in rows]

    return ask


def measure(data, searcher):
    recalls, ranks = [], []
    for questions in sorted(data.glob("*.jsonl")):
        ask = searcher(questions.with_suffix(""))
        for item in map(json.loads, questions.read_text("utf-8").splitlines()):
            found, wanted = ask(item["question"]), set(item["files"])
            recalls.append(len(wanted.intersection(found[:5])) / len(wanted))
            ranks.append(next((1 / n for n, path in enumerate(found, 1) if path in wanted), 0))
    return len(recalls), mean(recalls), mean(ranks)


def main():
    data = Path(sys.argv[1]) if len(sys.argv) > 1 else SHARED / "data" / "locomo"
    searchers = {"plain FTS5": by_plain_fts5, "otto search": by_otto}
    if os.environ.get("OTTO_EMBEDDING_MODEL"):
        searchers["+ embeddings"] = by_otto_with_embeddings
    with tempfile.TemporaryDirectory() as cache:
        os.environ["OTTO_CACHE_DIR"] = cache
        for label, searcher in searchers.items():
            count, recall, rank = measure(data, searcher)
            print(f"{label:<12} R@5 {recall:.3f}  MRR {rank:.3f}  ({count} questions)")


if __name__ == "__main__":
    main()
