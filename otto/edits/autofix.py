"""`validate --fix`: repairing frontmatter, and updating references to renamed code."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate, groupby
from typing import NamedTuple

from otto.checks.code.stale import Stale
from otto.checks.code_check import CodeCheck
from otto.edits.document import Document, Splice, ensure_frontmatter, entries_of, set_key
from otto.edits.draft import Draft
from otto.edits.writer import Writer, Written, new_findings, writing
from otto.errors import OttoError
from otto.graph.files import locate
from otto.graph.generated import IndexLock, index_lock, regenerate
from otto.graph.graph import Graph
from otto.graph.loader import GraphLoader
from otto.graph.lock import unfinished_notices
from otto.graph.node import NodeInfo
from otto.text.display import printable
from otto.text.fields import Value
from otto.text.frontmatter import body_of, read_frontmatter
from otto.text.sentences import describe

_FIXABLE_LAWS = ("frontmatter", "loose-yaml")


class Autofixed(NamedTuple):
    """The graph after the fixes, and the paths that were written, or in a dry run would be."""

    graph: Graph
    written: list[str]
    diff: str
    notices: list[str]


def autofix(loader: GraphLoader, dry_run: bool, code: CodeCheck) -> Autofixed:
    """Make the fixes that cannot change what a node means, and then regenerate the index."""
    root, layout = loader.place()
    if not layout.is_editable:
        return _fix_foreign(loader, dry_run, code)
    if dry_run:
        return _fix_with_lobes(
            loader, Writer(loader.graph(), dry_run, unfinished_notices(root)), code
        )
    with index_lock(root) as lock:
        graph = loader.graph()
        has_write_lock = lock.is_ready
        if has_write_lock or not _needs_fixing(graph, code):
            return _fix_and_regenerate(loader, graph, lock, code)
    # Nodes need fixing, and `index_lock` did not take the write lock. Only the index may be
    # written without that lock, so take it now.
    with writing(loader, dry_run, loaded=graph) as writer:
        lock = IndexLock(writer.notices, is_ready=True)
        return _fix_and_regenerate(loader, writer.graph, lock, code)


def _fix_foreign(loader: GraphLoader, dry_run: bool, code: CodeCheck) -> Autofixed:
    """Fix another tool's memory, in which Otto only updates references to renamed code."""
    graph = loader.graph()
    if not code.is_on(graph):
        loader.require_editable()  # raises, since without the code check there is nothing to fix
    if not _needs_fixing(graph, code):
        return Autofixed(graph, written=[], diff="", notices=[])
    with writing(loader, dry_run, loaded=graph) as writer:
        result = _fix_graph(writer, code)
    if result.written and not dry_run:
        undo = f"otto undo --layout {graph.layout.name}"
        result.notices.append(f"to take this back, run `{undo}` with the same folder as --dir")
    return Autofixed(writer.graph, result.written, result.diff, result.notices)


def _fix_and_regenerate(
    loader: GraphLoader, graph: Graph, lock: IndexLock, code: CodeCheck
) -> Autofixed:
    fixed = _fix_with_lobes(loader, Writer(graph, dry_run=False, notices=[]), code)
    generated = regenerate(fixed.graph, lock)
    return fixed._replace(
        written=fixed.written + generated.written, notices=fixed.notices + generated.notices
    )


def _fix_with_lobes(loader: GraphLoader, writer: Writer, code: CodeCheck) -> Autofixed:
    """Fix the writer's graph, and then each lobe in a write of its own, under the lobe's lock."""
    by_prefix = {}  # by a lobe's folder, such as `api/`, or "" for the graph itself
    if _needs_fixing(writer.graph, code):
        by_prefix[""] = _fix_graph(writer, code)
    graph = writer.graph
    if graph.tier("core"):  # without a core, the folder may be no graph at all
        for prefix, lobe in graph.with_lobes():
            if prefix and _needs_fixing(lobe, code):
                lobe_loader = GraphLoader(lobe.root, lobe.layout.name)
                with writing(lobe_loader, writer.dry_run, loaded=lobe) as lobe_writer:
                    by_prefix[prefix] = _fix_graph(lobe_writer, code)
    has_changed_a_lobe = any(prefix and result.written for prefix, result in by_prefix.items())
    if has_changed_a_lobe and not writer.dry_run:
        graph = loader.graph()  # a graph caches its lobes, so load it again
    written, diff, notices = [], "", []
    for prefix, result in by_prefix.items():
        written += [prefix + path for path in result.written]
        diff += result.diff
        notices += result.notices
    return Autofixed(graph, written, diff, notices)


def _needs_fixing(graph: Graph, code: CodeCheck) -> bool:
    """Whether a node has a parsing problem, or names code whose new name is known for certain."""
    if graph.lacks_core:
        return False
    has_problems = graph.layout.is_editable and bool(graph.with_problems)
    return has_problems or any(stale.is_sure for stale in code.stale_in(graph))


def _fix_graph(writer: Writer, code: CodeCheck) -> Written:
    """Fix one graph, without its lobes, in one write."""
    graph = writer.graph
    stale = code.stale_in(graph)
    fixable = {reference for reference in stale if reference.is_sure}  # its new name is certain
    all_stale = code.without_base().stale_in(graph)  # not only those since a given commit
    unfixed = set(all_stale) - fixable
    draft = writer.draft("validate --fix")
    _follow_renames(draft, stale)  # first, since it relies on line numbers
    if graph.layout.is_editable:
        _fix_frontmatter(draft)
    result = writer.commit(draft, check_laws=False)
    if not writer.dry_run:
        # The code check dates uncommitted lines by their file's modification time. Restore that
        # time where a stale reference remains, or the reference would look newly written.
        for path in {found.path for found in unfixed}.intersection(result.written):
            os.utime(locate(graph.root, path), graph.times[path])
    return result


def _fix_frontmatter(draft: Draft) -> None:
    """Add missing names and descriptions, and quote values that other YAML tools would misread."""
    graph = draft.graph
    laws = {law for law in _FIXABLE_LAWS if graph.config.laws.get(law) != "off"}
    for node in graph.with_problems:
        if broken_laws := laws.intersection(problem.law for problem in node.problems):
            with suppress(OttoError):  # a node that cannot be fixed keeps its finding
                _fix_node(draft, node, broken_laws)


def _fix_node(draft: Draft, node: NodeInfo, broken_laws: set[str]) -> None:
    document = draft.open(node.path)
    if "frontmatter" in broken_laws:
        _add_missing_keys(draft.graph, node, document)
    if "loose-yaml" in broken_laws:
        for key, entry in entries_of(document).items():
            if entry.loose and entry.value is not None:
                set_key(document, key, entry.value)  # which writes it in quotes
    draft.put(node.path, document.data)


def _add_missing_keys(graph: Graph, node: NodeInfo, document: Document) -> None:
    defaults: dict[str, Value] = {}
    if name := _safe_name(graph, node):
        defaults["name"] = name
    description = describe(body_of(document.text), graph.config.desc_byte_cap)
    defaults["description"] = description or node.name
    ensure_frontmatter(document, defaults)
    fields, _, problems = read_frontmatter(document.text)
    # A line that cannot be read may be the very key that seems to be missing.
    if fields is None or any(problem.law == "frontmatter" for problem in problems):
        return
    for key, value in defaults.items():
        if not fields.get(key):
            set_key(document, key, value)


def _safe_name(graph: Graph, node: NodeInfo) -> str | None:
    """The file's stem, or else its path without `.md`, as a name for a node that has none.

    None if each of the two could capture links that are meant for another node.
    """
    others = [other for other in graph.names.sharing_key(node.name) if other != node]
    for name in (node.name, node.path[: -len(".md")]):
        if not any(graph.names.fits(name, other) for other in others):
            return name
    return None


def _follow_renames(draft: Draft, references: Sequence[Stale]) -> None:
    """Update each stale reference whose new name is certain. They must be grouped by node."""
    fixable = [stale for stale in references if stale.is_sure]
    for path, in_node in groupby(fixable, key=lambda stale: stale.path):
        try:
            document = draft.open(path)
            document.splice_all(_rename_splices(document, list(in_node)))
            _require_examples_pass(draft.graph, path, document.data)
            draft.put(path, document.data)
        except OttoError as error:  # a node that cannot be fixed keeps its findings
            draft.notices.append(str(error))


def _require_examples_pass(graph: Graph, path: str, data: bytes) -> None:
    """Refuse a gotcha's new content if its `fires_on` or `quiet_on` examples would then fail.

    A rename can update the glob `db/*` and miss the example `db/x.sql`, which names no real file.
    """
    if graph.by_path[path].fields.keys().isdisjoint(["fires_on", "quiet_on"]):
        return
    added = new_findings(graph, graph.with_files({path: data}), [path])
    if any(finding.law == "trigger-example" for finding in added):
        message = f"{printable(path)} was not changed, as its examples would then fail"
        raise OttoError(message, "update its globs and its examples together")


def _rename_splices(document: Document, references: list[Stale]) -> list[Splice]:
    """A splice for each reference that is still at its recorded line and column."""
    lines = document.text.split("\n")
    line_starts = [0, *accumulate(len(line) + 1 for line in lines)]
    splices = []
    for stale in references:
        if stale.line <= len(lines) and lines[stale.line - 1].startswith(stale.text, stale.column):
            start = line_starts[stale.line - 1] + stale.column
            splices.append((start, start + len(stale.text), stale.new_text))
    return splices
