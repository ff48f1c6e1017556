"""`otto init`: a sound starter graph."""

from __future__ import annotations

import os
from datetime import datetime
from typing import NamedTuple

from otto.graph.files import portable, read_generated
from otto.graph.layouts import CORE, OTTO
from otto.graph.model import Graph
from otto.render.index import generated_files
from otto.render.starter import ATTRIBUTES, MERGE_RULES, starter_core, starter_state
from otto.store import disk
from otto.store.generated import encode


class Started(NamedTuple):
    """Where the graph is, and the files that were added to it."""

    dir: str
    written: list[str]
    notices: list[str]


def init(given: str | None, now: datetime) -> Started:
    folder = (
        (os.environ.get("OTTO_DIR") or ("." if OTTO.recognises(".") else "memory"))
        if given is None
        else given
    )
    root = make_folder(folder)
    written = _add(root, _starter_files(Graph(root, now))) + add_merge_rules(root)
    generated = generated_files(Graph(root, now))
    written += _add(root, {path: encode(lines) for path, lines in generated.items()})
    rules = (read_generated(root, ATTRIBUTES) or "").splitlines()
    missing = [rule for rule in MERGE_RULES if rule not in rules]
    notices = [f"{ATTRIBUTES} was left as it is; for clean merges add: {'; '.join(missing)}"]
    return Started(portable(root), written, notices if missing else [])


def make_folder(folder: str) -> str:
    with disk.writing(portable(folder), "name a folder that this user can make or write in"):
        os.makedirs(folder, exist_ok=True)
    return os.path.realpath(folder)


def add_merge_rules(root: str) -> list[str]:
    return _add(root, {ATTRIBUTES: "\n".join([*MERGE_RULES, ""]).encode()})


def _starter_files(graph: Graph) -> dict[str, bytes]:
    files = {}
    if not graph.tier("core"):
        files[CORE] = starter_core(_free_name(graph, "core"))
        if not graph.tier("state"):
            name = _free_name(graph, "now")
            files[f"state/{name}.md"] = starter_state(name, graph.now.date())
    return {path: text.encode() for path, text in files.items()}


def _free_name(graph: Graph, wanted: str) -> str:
    names = (
        f"{wanted}-{number}" if number > 1 else wanted for number in range(1, len(graph.nodes) + 2)
    )
    return next(name for name in names if not graph.names.find(name))


def _add(root: str, files: dict[str, bytes]) -> list[str]:
    added = []
    for path, data in files.items():
        with disk.writing(path):
            if not os.path.lexists(f"{root}/{path}") and disk.create(
                disk.confine(root, path), data
            ):
                added.append(path)
    return added
