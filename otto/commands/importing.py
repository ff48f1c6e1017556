"""`otto import`: move another tool's memory into a graph, leaving the source as it is."""

from __future__ import annotations

import os
from datetime import datetime
from functools import partial
from typing import NamedTuple

from otto.commands.init import add_merge_rules, folder_for
from otto.commands.validate import Cost, cost_of
from otto.commands.write import write
from otto.edits.draft import Draft
from otto.edits.importing.plan import Placed, plan_import
from otto.errors import OttoError
from otto.graph import files
from otto.graph.layouts import CORE, NOTES, OTTO, Layout
from otto.graph.model import Graph
from otto.graph.places import find_place
from otto.graph.text import printable


class Imported(NamedTuple):
    """What went where, and what needs a person's or an agent's judgment.

    `boot_before` is what the source loaded at every start, and `boot_after` what the graph loads.
    """

    layout: str
    placed: list[Placed]
    judgment: list[str]
    boot_before: Cost
    boot_after: Cost
    written: list[str]
    dry_run: bool
    diff: str
    notices: list[str]


def open_source(given: str, layout: str | None, now: datetime) -> tuple[Graph, bool]:
    """The source as a graph, and whether it is a single file."""
    shown = printable(files.portable(given))
    if not os.path.exists(given):
        raise OttoError(f'"{shown}" does not exist', "name a folder or a file")
    if not os.path.isdir(given):
        return _open_file(given, now), True
    root, found = find_place(given, layout, NOTES)
    reading = NOTES._replace(tier_of=found.tier_of) if found.is_ours else found
    source = Graph(root, now, reading, cached=False)
    if not source.nodes:
        raise OttoError(f"there is no markdown in {shown}", "check the path")
    return source, False


def _open_file(given: str, now: datetime) -> Graph:
    """Its folder, in a layout that sees nothing else there."""
    folder, name = os.path.split(os.path.realpath(given))
    name = files.portable(name)
    is_loaded = name.upper() in ("MEMORY.MD", "CLAUDE.MD", "AGENTS.MD")
    alone = Layout(
        "file",
        NOTES.recognises,
        tier_of=lambda path: "core" if is_loaded else NOTES.tier_of(name),
        is_memory=lambda path: path == name,
        enters=lambda folder: False,
    )
    source = Graph(folder, now, alone, cached=False)
    if not source.nodes or source.nodes[0].is_unreadable:
        cause = source.nodes[0].faults[0][2] if source.nodes else "hidden files are passed over"
        raise OttoError(f"cannot import {printable(name)}: {cause}", "give a text file")
    return source


def import_(folder: str, source: Graph, is_one_file: bool, dry_run: bool) -> Imported:
    _require_apart(folder, source)
    with folder_for(folder, dry_run) as root:
        return _import(root, source, is_one_file, dry_run)


def _import(folder: str, source: Graph, is_one_file: bool, dry_run: bool) -> Imported:
    root, layout = find_place(folder, None, OTTO)
    if not layout.is_ours:
        message = f"the target is a memory in the layout {layout.name}"
        raise OttoError(message, "name a new folder with --dir")
    load = partial(Graph, root, source.now)
    reports = []

    def plan(draft: Draft) -> None:
        placed, judgment = plan_import(draft, source, is_one_file)
        reports.append((placed, judgment, cost_of(draft.after())))

    what = source.nodes[0].path if is_one_file else os.path.basename(files.portable(source.root))
    done = write(root, load, f"import {what}", plan, dry_run, guarded=False, needs_core=False)
    placed, judgment, after = reports[0]
    before = Cost(source.nodes[0].size, source.nodes[0].tokens) if is_one_file else cost_of(source)
    if CORE in done.written and not dry_run:
        add_merge_rules(root)
    return Imported(
        source.layout.name,
        placed,
        judgment,
        before,
        after,
        done.written,
        dry_run,
        done.diff,
        done.notices,
    )


def _require_apart(folder: str, source: Graph) -> None:
    """Refuse a target that would change the source, or that holds it already."""
    root = os.path.realpath(folder)
    inner = files.relative(root, source.root) if files.is_inside(source.root, root) else None
    is_in_source = inner is not None and (inner == "." or source.layout.enters(inner))
    if is_in_source or files.is_inside(root, source.root):
        cure = "name a separate folder for the graph with --dir"
        raise OttoError("the graph and the source would overlap", cure)
