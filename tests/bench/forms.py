"""How well search finds a note by other forms of its words, in languages other than English.

    python tests/bench/forms.py LANGUAGE=FOLDER... [--count N] [--seed N]

A query is the two longest words of a heading that only one note has. It is asked as it is written,
and again with each word changed for another of the folder's words that has the same stem and is
not in that note. The stems are Snowball's, from the `interop` extra, which Otto does not use.
LANGUAGE is Snowball's name for it, such as `russian`.
"""

import argparse
import os
import random
import re
import tempfile
from pathlib import Path

import snowballstemmer
from note_queries import HEADING, two_longest_words
from recall import Case, by_otto, measure, summary, texts_in


def words_in(text):
    return set(re.findall(r"[^\W\d_]+", text.lower()))


def cases_of(language, folder, count, seed):
    """The cases as they are written, and the same with other forms."""
    stem = snowballstemmer.stemmer(language).stemWord
    texts = texts_in(folder)
    words = {path: words_in(text) for path, text in texts.items()}
    forms = {}
    for word in sorted(set().union(*words.values())):
        forms.setdefault(stem(word), []).append(word)
    headings = [(title, path) for path, text in texts.items() for title in HEADING.findall(text)]
    rng = random.Random(seed)
    rng.shuffle(headings)
    written, changed = [], []
    for heading, path in headings:
        query = two_longest_words(heading.lower())
        others = [sorted(set(forms.get(stem(word), ())) - words[path]) for word in query]
        if all(others) and sum(heading in text for text in texts.values()) == 1:
            written.append(Case(folder, " ".join(query), {path}))
            changed.append(Case(folder, " ".join(map(rng.choice, others)), {path}))
    return written[:count], changed[:count]


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("sets", nargs="+", metavar="LANGUAGE=FOLDER")
    parser.add_argument("--count", type=int, default=60, help="queries from a folder")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    all_written, all_changed = [], []
    with tempfile.TemporaryDirectory() as cache_folder:
        os.environ["OTTO_CACHE_DIR"] = cache_folder
        for language, _, folder in (given.partition("=") for given in args.sets):
            cases = cases_of(language, Path(folder), args.count, args.seed)
            written, changed = (measure(kind, by_otto) for kind in cases)
            all_written += written
            all_changed += changed
            print(row(language, written, changed), flush=True)
    print(row("all", all_written, all_changed))


def row(title, written, changed):
    return (
        f"{title:<11}{len(written):>4}  as written {summary(written)}  changed {summary(changed)}"
    )


if __name__ == "__main__":
    main()
