"""How well search finds the right note, beside plain FTS5, and what each of its signals adds.

    python tests/bench/recall.py [FOLDER] [--ablate [SIGNAL...]]
    python tests/bench/recall.py --notes FOLDER... [--count N] [--seed N] [--ablate [SIGNAL...]]

FOLDER (by default data/locomo in the shared folder) holds one folder for each memory, and beside
it a .jsonl of {"question", "files"}. With --notes, the queries are drawn from the notes of any
folders instead: error lines, code spans and the other kinds in note_queries.py.

R@5 is the mean share of a query's files among the first five returned. MRR is the mean reciprocal
rank of the first of them, cut at ten. --ablate measures again without each signal in turn, and
counts the queries whose first right file then ranks better and worse.

If OTTO_EMBEDDING_MODEL is set, search is measured with that model too.
"""

import argparse
import json
import os
import re
import sqlite3
import sys
import tempfile
from functools import cache
from pathlib import Path
from statistics import mean
from typing import NamedTuple
from unittest.mock import patch

from note_queries import KINDS, draw_queries

from common import PROJECT, outside_data

sys.path.insert(0, str(PROJECT))

from otto import Memory
from otto.text.words import STOP_WORDS, is_unspaced, pieces_of


def whole_word(word):
    """Like `pieces_of`, but an identifier is not also given in its parts."""
    return pieces_of(word) if is_unspaced(word) else pieces_of(word)[:1]


# For each signal: the name in `otto` that is replaced to take it away, and what replaces it.
ABLATIONS = {
    "words": ("recall.scoring.WORDS", 1e-4),  # not 0, since the words still pick the candidates
    "window": ("recall.scoring.WINDOW", 0),
    "pairs": ("recall.scoring.PAIRS", 0),
    "head": ("recall.scoring.HEAD", 0),
    "head-weight": ("recall.fts_index.HEAD_WEIGHT", 1),
    "phrase": ("recall.scoring.PHRASE", 0),
    "date": ("recall.scoring.DATE", 0),
    "heat": ("recall.search.HEAT", 0),
    "stems": ("recall.lookup.root_of", lambda word: ""),
    "irregular": ("text.stems._IRREGULAR", {}),
    "slips": ("recall.lookup.typos_of", lambda word: []),
    "guesses": ("recall.lookup._MAX_GUESSES", 0),  # slips, and the starts of words
    "literal": ("recall.search._MAX_READ_FOR_LITERAL", 0),
    "stop-words": ("recall.query.STOP_WORDS", frozenset()),
    "word-parts": ("recall.query.pieces_of", whole_word),
}


class Case(NamedTuple):
    folder: Path
    query: str
    files: set


class Result(NamedTuple):
    recall: float
    reciprocal_rank: float


@cache
def by_otto(folder):
    memory = Memory(folder, embedding_model="")
    return lambda query: [hit.path for hit in memory.search(query, limit=10).hits]


@cache
def by_otto_with_embeddings(folder):
    memory = Memory(folder)

    def ask(query):
        hits, notices = memory.search(query, limit=10)
        if notices:  # or a dead server would score as well as words alone
            sys.exit(notices[0])
        return [hit.path for hit in hits]

    return ask


@cache
def by_plain_fts5(folder):
    """Whole files, Porter stems, no stop words, and FTS5's own BM25."""
    database = sqlite3.connect(":memory:")
    database.execute("CREATE VIRTUAL TABLE t USING fts5(path UNINDEXED, text, tokenize = porter)")
    database.executemany("INSERT INTO t VALUES (?, ?)", texts_in(folder).items())

    def ask(query):
        words = [word for word in re.findall(r"\w+", query.lower()) if word not in STOP_WORDS]
        match = " OR ".join(f'"{word}"' for word in words) or '""'
        rows = database.execute(
            "SELECT path FROM t WHERE t MATCH ? ORDER BY rank LIMIT 10", [match]
        )
        return [path for (path,) in rows]

    return ask


@cache
def texts_in(folder):
    """The text of each file that Otto takes for a node, by path."""
    paths = sorted(node.path for node in Memory(folder).recent(days=36_500).nodes)
    return {path: (folder / path).read_text("utf-8", errors="replace") for path in paths}


def given_cases(data):
    return [
        Case(questions.with_suffix(""), item["question"], set(item["files"]))
        for questions in sorted(data.glob("*.jsonl"))
        for item in map(json.loads, questions.read_text("utf-8").splitlines())
    ]


def drawn_cases(folders, kind, count, seed):
    return [
        Case(folder, query, {path})
        for folder in folders
        for query, path in draw_queries(texts_in(folder), kind, count, seed)
    ]


def measure(cases, searcher):
    results = []
    for case in cases:
        found = searcher(case.folder)(case.query)
        recall = len(case.files.intersection(found[:5])) / len(case.files)
        ranks = [rank for rank, path in enumerate(found, 1) if path in case.files]
        results.append(Result(recall, 1 / ranks[0] if ranks else 0))
    return results


def summary(results):
    recall = mean(result.recall for result in results)
    rank = mean(result.reciprocal_rank for result in results)
    return f"R@5 {recall:.3f}  MRR {rank:.3f}"


def changes(before, after):
    pairs = zip(before, after, strict=True)
    gains = [new.reciprocal_rank - old.reciprocal_rank for old, new in pairs]
    return f"{sum(gain > 0 for gain in gains)} better, {sum(gain < 0 for gain in gains)} worse"


def report(title, cases, signals):
    print(f"{title} ({len(cases)} queries)")
    if not cases:
        return
    print(f"  {'plain FTS5':<16}{summary(measure(cases, by_plain_fts5))}")
    whole = measure(cases, by_otto)
    print(f"  {'otto search':<16}{summary(whole)}")
    if os.environ.get("OTTO_EMBEDDING_MODEL"):
        print(f"  {'+ embeddings':<16}{summary(measure(cases, by_otto_with_embeddings))}")
    for signal in signals:
        name, replacement = ABLATIONS[signal]
        with patch(f"otto.{name}", replacement):
            ablated = measure(cases, by_otto)
        print(f"  - {signal:<14}{summary(ablated)}  {changes(whole, ablated)}", flush=True)


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", nargs="?", type=Path)
    parser.add_argument("--notes", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--count", type=int, default=20, help="queries of a kind from a folder")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--ablate", nargs="*", choices=ABLATIONS, metavar="SIGNAL")
    return parser.parse_args()


def main():
    args = parse_arguments()
    signals = [] if args.ablate is None else args.ablate or list(ABLATIONS)
    with tempfile.TemporaryDirectory() as cache_folder:
        os.environ["OTTO_CACHE_DIR"] = cache_folder
        if args.notes:
            for kind in args.kinds:
                report(kind, drawn_cases(args.notes, kind, args.count, args.seed), signals)
        else:
            report("questions", given_cases(args.data or outside_data("data/locomo")), signals)


if __name__ == "__main__":
    main()
