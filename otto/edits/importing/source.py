"""Opening what is to be imported: a memory folder, a project's instructions, or one file.

A file `is_loaded` if its host loaded it in every session, and `is_monolith` if it will be cut at
its headings. A graph's `attachments` are its files that are not nodes.
"""

import glob
import os
from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from otto.edits.importing.instructions import (
    Instructions,
    is_instruction_file,
    is_private,
    project_of,
    repository_of,
    rule_folder_at,
    with_scope,
)
from otto.edits.importing.pieces import IGNORED, LeftBehind, SourceFile
from otto.errors import OttoError
from otto.graph import files
from otto.graph.discovery import find_place
from otto.graph.git import ignored_files
from otto.graph.graph import Graph
from otto.graph.host_limits import loaded_by_host
from otto.graph.layouts import MEMORY, NOTES, Layout
from otto.graph.node import NodeInfo
from otto.text.display import listed, printable
from otto.text.secrets import mask


class ImportSource(NamedTuple):
    """What is to be imported. `graph` resolves the links in `files`, but need not contain them."""

    name: str
    graph: Graph
    files: list[SourceFile]
    left_behind: list[LeftBehind]
    is_folder: bool  # all the memory of a folder, and not some files that were picked from it

    @property
    def paths(self) -> set[str]:
        return {file.node.path for file in self.files}


def open_source(given: str, layout: str | None, target: str, now: datetime) -> ImportSource:
    """Open the file or folder at the path `given`. Raises if it has nothing to import.

    `layout` is the one that the user named, if any. `target` is the folder of the receiving graph.
    """
    shown = printable(files.portable(given))
    if not os.path.exists(given):
        raise OttoError(f'"{shown}" does not exist', "name a folder or a file")
    if not layout and (rule_folder := rule_folder_at(given)):
        project, rules = rule_folder
        instructions = Instructions(project, target, given)
        instructions.add_rules(os.path.realpath(given), rules)
        source = _source_from_instructions(given, instructions, now)
    elif os.path.isdir(given):
        source = _open_folder(given, layout, target, now)
    elif is_instruction_file(given):
        source = _open_instruction_file(given, target, now)
    else:
        source = _open_file(given, now)
    if not source.files and not source.graph.nodes:
        if ignored := [path for path, why in source.left_behind if why == IGNORED]:
            message = f"git ignores all the memory in {shown}: {listed(ignored, 3)}"
            raise OttoError(message, "to import a file or a folder of it, name that as the source")
        raise OttoError(f"there is no markdown in {shown}", "check the path")
    return source


def _open_folder(given: str, layout_name: str | None, target: str, now: datetime) -> ImportSource:
    """A folder's instruction files and its notes.

    A code project, as in `otto import .`, gives only its instructions, since its other markdown is
    documentation. Notes that git ignores are left behind, unless it ignores the whole folder.
    """
    root, layout = find_place(given, layout_name, NOTES)
    instructions = Instructions(root, target, given)
    may_be_whole_project = bool(layout.memory_in_project)  # the value is a pattern, such as `*.md`
    if may_be_whole_project:
        instructions.add_all()
    holds_target = files.is_inside(root, os.path.realpath(target))
    has_instructions = instructions.files or instructions.left_behind
    is_code_project = layout.is_project or (has_instructions and holds_target)
    if is_code_project:
        instructions.report_unread()
        why = "a project's other markdown is not memory"
        instructions.left_behind.append(LeftBehind(layout.memory_in_project, why))
        return _source_from_instructions(given, instructions, now)
    is_otto_graph = layout.is_strict
    graph = Graph(root, now, _AsNotes(layout) if is_otto_graph else layout, cached=False)
    if not is_private(given):
        ignored = ignored_files(root, [*graph.by_path, *graph.attachments])
        instructions.left_behind += [LeftBehind(path, IGNORED) for path in sorted(ignored)]
        graph = graph.without(ignored) if ignored else graph
    handled = {file.node.path for file in instructions.files}
    handled |= {left.path for left in instructions.left_behind}
    notes = [
        _source_file(graph, node, is_monolith=node.path == MEMORY and node.tier == "core")
        for node in graph.nodes
        if not node.is_unreadable and node.path not in handled
    ]
    return ImportSource(
        name=os.path.basename(files.portable(root)),
        graph=graph,
        files=[file.with_rules_only() for file in instructions.files] + notes,
        left_behind=instructions.left_behind,
        is_folder=True,
    )


def _open_instruction_file(given: str, target: str, now: datetime) -> ImportSource:
    """A CLAUDE.md or a similar file, with the project's rule files.

    If it is in a subfolder of the graph's repository, it is imported alone, and applies only to
    that subfolder.
    """
    project = project_of(given)
    repository = repository_of(project) or project
    # The repository contains the graph, but the file's own folder does not.
    is_nested = files.is_inside(repository, target) and not files.is_inside(project, target)
    instructions = Instructions(repository if is_nested else project, target, given)
    folder, name = os.path.split(os.path.abspath(given))
    instructions.add(os.path.join(os.path.realpath(folder), name), is_named=True)
    if not instructions.files:
        raise _not_text(name, instructions.left_behind[0].reason)
    if is_nested:
        globs = (f"{glob.escape(files.relative(project, repository))}/**",)
        instructions.files = [
            with_scope(file, is_loaded=False, globs=globs) for file in instructions.files
        ]
    else:
        instructions.add_rule_folders()
        instructions.report_unread()
    return _source_from_instructions(given, instructions, now)


def _source_from_instructions(
    given: str, instructions: Instructions, now: datetime
) -> ImportSource:
    """A source of instruction files alone. Its graph is empty."""
    graph = Graph(instructions.project, now, _OneFile(file_name=""), cached=False)
    graph.attachments = []  # a link to a file of the project stays a link, and gets no stale copy
    return ImportSource(
        name=os.path.basename(files.portable(os.path.abspath(given))),
        graph=graph,
        files=[file.with_rules_only() for file in instructions.files],
        left_behind=instructions.left_behind,
        is_folder=False,
    )


def _open_file(given: str, now: datetime) -> ImportSource:
    """One file of notes, which is cut at its headings unless it is a day's log."""
    folder, name = os.path.split(os.path.realpath(given))
    name = files.portable(name)
    graph = Graph(folder, now, _OneFile(name), cached=False)
    if not graph.nodes:
        raise _not_text(name, "hidden files are skipped")
    node = graph.nodes[0]
    if node.is_unreadable:
        raise _not_text(name, node.problems[0].message)
    file = _source_file(graph, node, is_monolith=node.tier != "episode")
    return ImportSource(name=name, graph=graph, files=[file], left_behind=[], is_folder=False)


class _AsNotes(Layout):
    """Reads another Otto graph as plain notes, to include its lobes, but keeps the nodes' tiers."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout

    def tier_of(self, path: str) -> str:
        return self._layout.tier_of(path)


class _OneFile(Layout):
    """The layout of a folder in which only the file of this name is memory."""

    name = "file"

    def __init__(self, file_name: str) -> None:
        self._file_name = file_name

    def enters(self, folder: str) -> bool:
        return False

    def is_memory(self, path: str) -> bool:
        return path == self._file_name

    def tier_of(self, path: str) -> str:
        return "core" if path.upper() == MEMORY.upper() else super().tier_of(path)


def _not_text(name: str, cause: str) -> OttoError:
    return OttoError(f"cannot import {printable(name)}: {cause}", "give a text file")


def _source_file(graph: Graph, node: NodeInfo, is_monolith: bool) -> SourceFile:
    """Read a node of the source, with secrets masked.

    `raw` is the whole file, and `text` the part that its layout counts as memory. A file of
    always-loaded rules also loses its comments, and any line that an import left in their place.
    """
    raw = mask(graph.raw_text(node))
    is_taken_whole = graph.layout.imports_whole_text and not node.path.endswith(".html")
    file = SourceFile(
        node=node,
        raw=raw,
        text=raw if is_taken_whole else graph.text(node.path),
        is_loaded=node.tier in ("core", "state"),
        is_monolith=is_monolith,
    )
    return file.with_rules_only() if file.is_loaded and is_monolith else file


def loaded_text(source: ImportSource) -> str:
    """The text that the source's host loaded in every session, up to the host's size limit."""
    texts = [file.text for file in source.files if file.is_loaded]
    return "".join(loaded_by_host(source.graph.layout, text) for text in texts)


def left_behind(source: ImportSource, imported_paths: Collection[str]) -> list[LeftBehind]:
    """Each file and folder of the source that is not among those imported, with the reason."""
    reasons = dict(source.left_behind)
    if source.is_folder:
        for path in sorted(source.graph.attachments):
            if path in source.graph.layout.host_prompts:
                reasons.setdefault(path, "left with the host, which loads it by itself")
            else:
                reasons.setdefault(path, "it is not memory, and no note links to it")
        for folder in sorted(source.graph.skipped_folders):
            reasons.setdefault(f"{folder}/", "it is not a folder of memory")
    return [LeftBehind(path, why) for path, why in reasons.items() if path not in imported_paths]
