"""English stems, against SQLite's Porter tokenizer."""

import re
import sqlite3
from contextlib import closing

from otto.text.stems import stem

from support import PROJECT, shared


def test_stems_agree_with_those_of_sqlite_on_the_spec():
    text = (PROJECT / "SPEC.md").read_text("utf-8").lower()
    words = sorted(set(re.findall(r"\b[a-z]{4,20}\b", text)))
    with closing(sqlite3.connect(":memory:")) as peer:
        peer.execute("CREATE VIRTUAL TABLE t USING fts5(word, tokenize = porter)")
        peer.execute("CREATE VIRTUAL TABLE v USING fts5vocab(t, instance)")
        peer.executemany("INSERT INTO t VALUES (?)", zip(words))
        theirs = [term for (term,) in peer.execute("SELECT term FROM v ORDER BY doc")]
    differing = [word for word, term in zip(words, theirs, strict=True) if stem(word) != term]
    assert len(differing) < len(words) / 20  # irregular forms, which SQLite does not know


def test_stems_agree_with_those_of_sqlite():
    text = shared("data/commonmark/spec.txt").read_text("utf-8").lower()
    words = sorted(set(re.findall(r"\b[a-z]{4,20}\b", text)))
    with closing(sqlite3.connect(":memory:")) as peer:
        peer.execute("CREATE VIRTUAL TABLE t USING fts5(word, tokenize = porter)")
        peer.execute("CREATE VIRTUAL TABLE v USING fts5vocab(t, instance)")
        peer.executemany("INSERT INTO t VALUES (?)", zip(words))
        theirs = [term for (term,) in peer.execute("SELECT term FROM v ORDER BY doc")]
    differing = [word for word, term in zip(words, theirs, strict=True) if stem(word) != term]
    assert len(differing) < len(words) / 40  # irregular forms, which it does not know
