"""The search index as an FTS5 table in the cache. It is updated by the files' fingerprints."""

from __future__ import annotations

import math
import os
import sqlite3
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from datetime import date
from typing import TypeVar

from otto.errors import Progress
from otto.graph.cache import cache_file, cache_key, prepare_cache_folder
from otto.graph.graph_set import GraphSet
from otto.graph.results import cached_result
from otto.graph.table import combined_fingerprint
from otto.recall.index import HEAD_WEIGHT, MAX_TERMS, Index, IndexUnusable, prepared_texts

T = TypeVar("T")

SCHEMA = (
    # Words are kept as they are written. A query looks up the forms that share its stems.
    "CREATE VIRTUAL TABLE texts USING fts5(head, rest, tokenize = 'ascii')",
    "INSERT INTO texts (texts, rank) VALUES ('hashsize', 16000000)",  # for a quicker first build
    "CREATE VIRTUAL TABLE terms USING fts5vocab(texts, 'row')",
    # `id` is the rowid in `texts`. A path is bytes, since a file's name need not be valid Unicode.
    "CREATE TABLE files (id INTEGER PRIMARY KEY, path BLOB, fingerprint INTEGER, day INTEGER)",
    # One row: the `cache_key` that the index was made with, and its `combined_fingerprint`.
    "CREATE TABLE origin (key TEXT, digest INTEGER)",
)
LOCK_TIMEOUT = 2.0  # seconds
# A damaged file can fail in sqlite3, or give a value of any type or none.
_SIGNS_OF_DAMAGE = (sqlite3.Error, LookupError, ValueError, TypeError, AttributeError)
# In another time zone, a node's date may be up to this many days from the one that was indexed.
_ZONE_DAYS = 2


def with_index(graphs: GraphSet, progress: Progress | None, use: Callable[[Index], T]) -> T:
    """Call `use` with an index that is up to date. May raise IndexUnusable.

    An index that fails for any reason but another process's lock is deleted and built once more.
    """
    file = cache_file(graphs.main.root, f"{graphs.main.layout.name}.index")
    for _ in range(2):
        try:
            with closing(_connect(file)) as database:
                index = FtsIndex(database, graphs)
                index.begin(progress)
                result = use(index)
                index.commit()
                return result
        except _SIGNS_OF_DAMAGE as error:
            cause = str(error)
            for path in (f"{file}-journal", file):
                with suppress(OSError):
                    os.unlink(path)
    raise IndexUnusable(f"sqlite3 says: {cause}")


def _connect(file: str) -> sqlite3.Connection:
    """Open the database. A new one can be read by its owner alone."""
    if not os.path.exists(file):
        try:
            prepare_cache_folder()
            os.close(os.open(file, os.O_CREAT | os.O_WRONLY, 0o600))
        except OSError as error:
            raise IndexUnusable(f"the cache cannot be written ({error.strerror})") from error
    return sqlite3.connect(file, timeout=LOCK_TIMEOUT, isolation_level=None)


class FtsIndex:
    """An `Index` in SQLite. Use it between `begin` and `commit`, which keep other writers out."""

    def __init__(self, database: sqlite3.Connection, graphs: GraphSet) -> None:
        self._database = database
        self._execute = database.execute
        self._graphs = graphs
        self._key = cache_key(graphs.main.root, "recall")
        self._graph_fingerprint = combined_fingerprint(graphs.fingerprints)

    def begin(self, progress: Progress | None) -> None:
        """Start a transaction in which the index holds the graph's nodes as they are now."""
        current = self._graph_fingerprint  # None if a file is too new to be fingerprinted
        # Reading `schema_version` takes the read lock, which `BEGIN` alone does not.
        self._execute_locking("PRAGMA page_size = 16384", "BEGIN", "PRAGMA schema_version")
        if current is not None and current == self._stored_fingerprint():
            return
        self._execute_locking("COMMIT", "BEGIN IMMEDIATE")
        if self._is_empty():
            for statement in SCHEMA:
                self._execute(statement)
            self._execute("INSERT INTO origin (key) VALUES (?)", [self._key])
        # Another search may have done the work while this one waited for the lock.
        if self._stored_fingerprint() != current or current is None:
            unindexed = self._delete_outdated_rows()
            self._add(unindexed, progress)
            self._execute("UPDATE origin SET digest = ?", [current])

    def commit(self) -> None:
        self._execute_locking("COMMIT")

    def _execute_locking(self, *statements: str) -> None:
        """Run statements that take a lock and use no table.

        Here an OperationalError means that the file is busy or cannot be written, and not damaged.
        """
        try:
            for statement in statements:
                self._execute(statement)
        except sqlite3.OperationalError as error:
            raise IndexUnusable(f"sqlite3 says: {error}") from error

    def _is_empty(self) -> bool:
        return not self._execute("SELECT 1 FROM sqlite_master").fetchone()

    def _stored_fingerprint(self) -> int | None:
        """The `combined_fingerprint` of the nodes that were indexed, or None if it is unknown.

        Raises ValueError if other code, or another graph, made the index.
        """
        if self._is_empty():
            return None
        key, digest = self._execute("SELECT key, digest FROM origin").fetchone()
        if key != self._key:
            raise ValueError("the index was made by other code")
        return None if digest is None else int(digest)

    def _delete_outdated_rows(self) -> list[str]:
        """Delete the rows of files that changed or are gone. Return the paths that have no row."""
        missing = dict(self._graphs.fingerprints)
        stale = []
        for row, name, fingerprint in self._execute("SELECT id, path, fingerprint FROM files"):
            path = name.decode(errors="surrogatepass")
            if fingerprint and missing.get(path) == fingerprint:
                del missing[path]
            else:
                stale.append([row])
        self._database.executemany("DELETE FROM texts WHERE rowid = ?", stale)
        self._database.executemany("DELETE FROM files WHERE id = ?", stale)
        return sorted(missing)

    def _add(self, paths: list[str], progress: Progress | None) -> None:
        graphs = self._graphs
        (last_row,) = self._execute("SELECT coalesce(max(id), 0) FROM files").fetchone()
        texts = enumerate(prepared_texts(graphs, paths, progress), last_row + 1)
        self._database.executemany(
            "INSERT INTO texts (rowid, head, rest) VALUES (?, ?, ?)",
            ([row, head, rest] for row, (head, rest) in texts),
        )
        files = []
        for row, path in enumerate(paths, last_row + 1):
            name = path.encode(errors="surrogatepass")
            day = graphs.nodes[path].day
            files.append([row, name, graphs.fingerprints[path], day.toordinal() if day else None])
        self._database.executemany("INSERT INTO files VALUES (?, ?, ?, ?)", files)

    def count(self, terms: list[str]) -> int:
        any_term = " OR ".join(f'"{term}"' for term in terms) or '""'  # `""` matches nothing
        query = "SELECT count(*) FROM texts WHERE texts MATCH ?"
        return int(self._execute(query, [any_term]).fetchone()[0])

    def strengths(self, term: str) -> dict[str, float]:
        """By path, the term's BM25 score in each node that has it, without the idf."""
        # FTS5's own idf is next to nothing for a term in half the files, so it is divided out.
        node_count = self.count([term])
        idf = math.log((len(self._graphs.fingerprints) - node_count + 0.5) / (node_count + 0.5))
        scale = -1 / (idf if idf > 0 else 1e-6)  # FTS5 negates its scores, and has this floor
        rows = self._execute(
            f"SELECT path, bm25(texts, {HEAD_WEIGHT}, 1) FROM texts JOIN files ON id = texts.rowid"
            " WHERE texts MATCH ?",
            [f'"{term}"'],
        )
        return {name.decode("utf-8", "surrogatepass"): score * scale for name, score in rows}

    def known(self, terms: Iterable[str]) -> list[str]:
        query = "SELECT 1 FROM texts WHERE texts MATCH ? LIMIT 1"
        terms = sorted(set(terms))
        return [term for term in terms if self._execute(query, [f'"{term}"']).fetchone()]

    def starting(self, prefix: str) -> list[str]:
        query = "SELECT term FROM terms WHERE term >= ? AND term < ? LIMIT ?"
        rows = self._execute(query, [prefix, prefix + "\U0010ffff", MAX_TERMS])
        return [term for (term,) in rows]

    def between(self, first: str, end: str) -> list[str]:
        """The terms from `first` up to `end`, cached under the code point that starts `first`."""

        def list_terms() -> list[str]:
            query = "SELECT term FROM terms WHERE term >= ? AND term < ?"
            return [term for (term,) in self._execute(query, [first, end])]

        # To list the terms, FTS5 reads its whole index.
        inputs = [self._graph_fingerprint, self._key, end]
        return cached_result(self._graphs.main, f"terms-{ord(first[0]):x}", inputs, list_terms)

    def dated(self, first: date, days: int) -> list[str]:
        """The paths of the nodes dated from `first` to `days` later, give or take a time zone."""
        span = [first.toordinal() - _ZONE_DAYS, first.toordinal() + days + _ZONE_DAYS]
        rows = self._execute("SELECT path FROM files WHERE day BETWEEN ? AND ?", span)
        return [name.decode(errors="surrogatepass") for (name,) in rows]
