"""The index as an FTS5 table in the cache, brought up to date on every use."""

from __future__ import annotations

import math
import os
import sqlite3
import sys
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from typing import TypeVar
from weakref import WeakKeyDictionary

from otto.catalog import cache
from otto.catalog.stamps import cache_file
from otto.graph.graph import Graph
from otto.progress import Progress
from otto.recall.index import HEAD_WEIGHT, MOST_TERMS, Index, rows_of

T = TypeVar("T")

# Words are kept as they are written. A query looks up the forms that share its stems.
SCHEMA = (
    "CREATE VIRTUAL TABLE texts USING fts5(head, rest, tokenize = 'ascii')",
    "CREATE VIRTUAL TABLE terms USING fts5vocab(texts, 'row')",
    "CREATE TABLE files (id INTEGER PRIMARY KEY, path BLOB, stamp INTEGER)",
    "CREATE TABLE maker (key TEXT)",
)
PATIENCE = 2.0
# A server asks again and again about one graph, which need not be compared each time.
_CHECKED: WeakKeyDictionary[Graph, tuple[int, dict[int, str]]] = WeakKeyDictionary()


class Unusable(Exception):
    """The index cannot be had now. Search goes on without it."""


def with_index(graph: Graph, progress: Progress | None, use: Callable[[Index], T]) -> T:
    """Call `use` with a fresh index. One that is damaged is made again."""
    file = cache_file(graph.root, f"{graph.layout.name}.index")
    for _ in range(2):
        try:
            if not os.path.exists(file):
                cache.prepare_cache_folder()
                os.close(os.open(file, os.O_CREAT | os.O_WRONLY, 0o600))
            with closing(sqlite3.connect(file, timeout=PATIENCE, isolation_level=None)) as database:
                return use(KeptIndex(database, graph, progress))
        except OSError as error:
            raise Unusable(f"the cache cannot be written ({error.strerror})") from error
        except (sqlite3.Error, LookupError, ValueError, TypeError, AttributeError) as error:
            cause = str(error)
            if any(word in cause for word in ("locked", "no such module", "full", "readonly")):
                break
            for path in (f"{file}-journal", file):
                with suppress(OSError):
                    os.unlink(path)
    raise Unusable(f"sqlite3 says: {cause}")


class KeptIndex:
    """It stays in one transaction, so that no other process changes it while it answers."""

    def __init__(
        self, database: sqlite3.Connection, graph: Graph, progress: Progress | None
    ) -> None:
        self._ask, self._database, self._graph = database.execute, database, graph
        folders = (os.path.dirname(__file__), os.path.dirname(cache.__file__))
        self._key = ascii((graph.root, sys.version, [cache.code_stamp(one) for one in folders]))
        self._ask("PRAGMA page_size = 16384")
        self._ask("BEGIN")
        edition, self._paths = _CHECKED.get(graph, (0, {}))
        if (not edition or edition != self._edition()) and any(self._differences()):
            self._ask("COMMIT")
            self._ask("BEGIN IMMEDIATE")
            self._update(*self._differences(), progress)
            self._ask("COMMIT")
            self._ask("BEGIN")
            if self._ask("SELECT total(id) FROM files").fetchone()[0] != sum(self._paths):
                raise sqlite3.OperationalError("the index is locked in a race with another search")

        _CHECKED[graph] = self._edition(), self._paths

    def _edition(self) -> int:
        """A number that every update changes."""
        return int(self._ask("PRAGMA user_version").fetchone()[0])

    def _differences(self) -> tuple[bool, list[int], list[str]]:
        """Whether the tables must be made, the rows that are out of date, and the paths to add."""
        nodes, self._paths = self._graph.nodes_with_lobes, {}
        if not self._ask("SELECT 1 FROM sqlite_master").fetchone():
            return True, [], list(nodes)
        if self._ask("SELECT key FROM maker").fetchall() != [(self._key,)]:
            raise ValueError("the index was made by other code")
        stale = []
        for row, name, stamp in self._ask("SELECT id, path, stamp FROM files"):
            node = nodes.get(path := name.decode(errors="surrogatepass"))
            if node and stamp and self._graph.stamps[path] == stamp:
                self._paths[row] = path
            else:
                stale.append(row)
        is_whole = len(self._paths) == len(nodes)
        return False, stale, [] if is_whole else sorted(nodes.keys() - self._paths.values())

    def _update(
        self, is_new: bool, stale: list[int], paths: list[str], progress: Progress | None
    ) -> None:
        if is_new:
            for statement in SCHEMA:
                self._ask(statement)
            self._ask("INSERT INTO maker VALUES (?)", [self._key])
            self._ask("INSERT INTO texts (texts, rank) VALUES ('hashsize', 16000000)")
        first = (self._ask("SELECT max(id) FROM files").fetchone()[0] or 0) + 1
        many, stamps = self._database.executemany, self._graph.stamps
        many("DELETE FROM texts WHERE rowid = ?", zip(stale))
        many("DELETE FROM files WHERE id = ?", zip(stale))
        rows = enumerate(rows_of(self._graph, paths, progress), first)
        many(
            "INSERT INTO texts (rowid, head, rest) VALUES (?, ?, ?)", ((n, *row) for n, row in rows)
        )
        added = dict(enumerate(paths, first))
        files = (
            (n, path.encode(errors="surrogatepass"), stamps[path]) for n, path in added.items()
        )
        many("INSERT INTO files VALUES (?, ?, ?)", files)
        self._ask(f"PRAGMA user_version = {1 + int.from_bytes(os.urandom(3), 'big')}")
        self._paths |= added

    def count(self, terms: list[str]) -> int:
        any_of = " OR ".join(f'"{term}"' for term in terms) or '""'
        return int(
            self._ask("SELECT count(*) FROM texts WHERE texts MATCH ?", [any_of]).fetchone()[0]
        )

    def strengths(self, term: str) -> dict[str, float]:
        query = f"SELECT rowid, bm25(texts, {HEAD_WEIGHT}, 1) FROM texts WHERE texts MATCH ?"
        rows = self._ask(query, [f'"{term}"']).fetchall()
        # FTS5's own idf is nothing for a term in half the files, so it is divided out again.
        idf = math.log((len(self._paths) - len(rows) + 0.5) / (len(rows) + 0.5))
        scale = -1 / (idf if idf > 0 else 1e-6)
        return {self._paths[row]: score * scale for row, score in rows}

    def known(self, terms: Iterable[str]) -> list[str]:
        query = "SELECT 1 FROM texts WHERE texts MATCH ? LIMIT 1"
        return [term for term in sorted(set(terms)) if self._ask(query, [f'"{term}"']).fetchone()]

    def starting(self, prefix: str) -> list[str]:
        query = "SELECT term FROM terms WHERE term >= ? AND term < ? LIMIT ?"
        return [row[0] for row in self._ask(query, [prefix, prefix + "\U0010ffff", MOST_TERMS])]
