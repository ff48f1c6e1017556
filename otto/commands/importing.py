"""`otto import`: move another tool's memory into a graph, leaving the source as it is."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from otto import files
from otto.commands.init import add_merge_rules, folder_for
from otto.commands.validate import Cost, cost_of
from otto.commands.write import write
from otto.edits.draft import Draft
from otto.edits.importing.files import LeftBehind
from otto.edits.importing.guards import Offer
from otto.edits.importing.plan import Placed, Unloaded, plan_import
from otto.edits.importing.source import ImportSource, open_source
from otto.errors import OttoError
from otto.graph.graph import Graph
from otto.layouts.finder import find_place
from otto.layouts.native import OTTO
from otto.layouts.paths import CORE
from otto.text.dates import clock
from otto.text.lines import size_of, tokens_of

_HOOK_TOKENS = 2400
_OVER_HOOK = (
    f"boot is over the ≈{_HOOK_TOKENS:,} tokens that a hook of Claude Code or Codex may give, so"
    " there the agent gets its start and is told to read the rest"
)


class Imported(NamedTuple):
    """What went where, and what needs a person's or an agent's judgment.

    `boot_before` is what the source loaded at every start, and `boot_after` what the graph loads.
    `unloaded` is the text that no longer loads, and `offers` the commands that it forbids.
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
    unloaded: Sequence[Unloaded] = ()
    left_behind: Sequence[LeftBehind] = ()
    offers: Sequence[Offer] = ()


def import_(folder: str, given: str, layout: str | None, arm: bool, dry_run: bool) -> Imported:
    source = open_source(given, layout, folder, clock())
    _require_apart(folder, source.graph)
    with folder_for(folder, dry_run) as root:
        return _import(root, source, arm, dry_run)


def _import(folder: str, source: ImportSource, arm: bool, dry_run: bool) -> Imported:
    root, layout = find_place(folder, None, OTTO)
    if not layout.is_ours:
        message = f"the target is a memory in the layout {layout.name}"
        raise OttoError(message, "name a new folder with --dir")
    load = partial(Graph, root, source.graph.now)
    plans = []

    def plan(draft: Draft) -> None:
        plans.append((plan_import(draft, source, arm), cost_of(draft.after())))

    summary = f"import {source.name}"
    done = write(root, load, summary, plan, dry_run, guarded=False, needs_core=False)
    report, after = plans[0]
    if CORE in done.written and not dry_run:
        add_merge_rules(root)
    notices = [source.graph.layout.import_notice] if source.graph.layout.import_notice else []
    if after.tokens > _HOOK_TOKENS:
        notices.append(_OVER_HOOK)
    return Imported(
        source.graph.layout.name,
        report.placed,
        report.judgment,
        _cost_before(source),
        after,
        done.written,
        dry_run,
        done.diff,
        done.notices + notices,
        report.unloaded,
        report.left_behind,
        report.offers,
    )


def _cost_before(source: ImportSource) -> Cost:
    """A folder's boot and its instruction files. A single file counts whole, loaded or not."""
    if not source.is_folder and len(source.files) == 1:
        return Cost(source.files[0].node.size, source.files[0].node.tokens)
    boot = cost_of(source.graph) if source.is_folder else Cost(0, 0)
    in_boot = {node.path for node in source.graph.always_loaded}
    loaded = [file for file in source.files if file.is_loaded and file.node.path not in in_boot]
    text = "".join(file.text for file in loaded)
    return Cost(boot.bytes + size_of(text), boot.tokens + tokens_of(text))


def _require_apart(folder: str, source: Graph) -> None:
    """Refuse a target that would change the source, or that holds it already."""
    root = os.path.realpath(folder)
    inner = files.relative(root, source.root) if files.is_inside(source.root, root) else None
    is_in_source = inner is not None and (inner == "." or source.layout.enters(inner))
    if is_in_source or files.is_inside(root, source.root):
        cure = "name a separate folder for the graph with --dir"
        raise OttoError("the graph and the source would overlap", cure)
