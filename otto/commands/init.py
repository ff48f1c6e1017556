"""`otto init`: a sound starter graph."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import NamedTuple

from otto.edits.naming import free_name
from otto.files import portable, read_generated
from otto.graph.graph import Graph
from otto.layouts.native import OTTO
from otto.layouts.paths import CORE
from otto.render.diff import diff_of
from otto.render.index import generated_files
from otto.render.starter import ATTRIBUTES, MERGE_RULES, starter_core, starter_state
from otto.store import disk
from otto.store.generated import encode
from otto.store.journal import Change


class Started(NamedTuple):
    """Where the graph is, and the files that were added to it."""

    dir: str
    written: list[str]
    dry_run: bool
    diff: str
    notices: list[str]


def init(given: str | None, now: datetime, dry_run: bool) -> Started:
    usual = os.environ.get("OTTO_DIR") or ("." if OTTO.recognises(".") else "memory")
    folder = usual if given is None else given
    with folder_for(folder, dry_run) as root:
        files = _missing_files(Graph(root, now))
        written = list(files) if dry_run else _add(root, files)
        rules = (read_generated(root, ATTRIBUTES) or "").splitlines()
    lacking = [rule for rule in MERGE_RULES if rule not in rules and ATTRIBUTES not in files]
    notices = [f"{ATTRIBUTES} was left as it is; for clean merges add: {'; '.join(lacking)}"]
    diff = diff_of([Change(path, None, data) for path, data in files.items()]) if dry_run else ""
    place = portable(os.path.realpath(folder))
    return Started(place, written, dry_run, diff, notices if lacking else [])


@contextmanager
def folder_for(folder: str, dry_run: bool) -> Iterator[str]:
    """The folder's real path, once it is made. In a dry run an empty one stands in for it."""
    if dry_run and not os.path.exists(folder):
        with tempfile.TemporaryDirectory() as empty:
            yield os.path.realpath(empty)
        return
    with disk.writing(portable(folder), "name a folder that this user can make or write in"):
        os.makedirs(folder, exist_ok=True)
    yield os.path.realpath(folder)


def add_merge_rules(root: str) -> None:
    _add(root, {ATTRIBUTES: encode(MERGE_RULES)})


def _missing_files(graph: Graph) -> dict[str, bytes]:
    def absent(files: dict[str, bytes]) -> dict[str, bytes]:
        return {p: data for p, data in files.items() if not os.path.lexists(f"{graph.root}/{p}")}

    nodes = absent(_starter_files(graph))
    rest = {ATTRIBUTES: MERGE_RULES, **generated_files(graph.with_files({**nodes}))}
    return nodes | absent({path: encode(lines) for path, lines in rest.items()})


def _starter_files(graph: Graph) -> dict[str, bytes]:
    files = {}
    if not graph.tier("core"):
        files[CORE] = starter_core(free_name(graph, "core", "state"))
        if not graph.tier("state"):
            name = free_name(graph, "now", "state")
            files[f"state/{name}.md"] = starter_state(name, graph.now.date())
    return {path: text.encode() for path, text in files.items()}


def _add(root: str, files: dict[str, bytes]) -> list[str]:
    added = []
    for path, data in files.items():
        with disk.writing(path):
            is_free = not os.path.lexists(f"{root}/{path}")  # even a symlink is left alone
            if is_free and disk.create(disk.confine(root, path), data):
                added.append(path)
    return added
