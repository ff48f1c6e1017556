"""Opening what is to be imported: a memory folder, a project's instructions, or one file."""

from __future__ import annotations

import glob
import os
from collections.abc import Collection, Iterator
from datetime import datetime
from typing import NamedTuple

from otto import files
from otto.catalog.node import Node
from otto.edits.importing.files import LeftBehind, SourceFile
from otto.edits.importing.instructions import (
    Instructions,
    is_instruction_file,
    project_of,
    repository_of,
    rule_folder_at,
    with_scope,
)
from otto.errors import OttoError
from otto.graph.graph import Graph
from otto.layouts import NOTES
from otto.layouts.finder import find_place
from otto.layouts.layout import Layout
from otto.layouts.paths import MEMORY
from otto.text.display import printable
from otto.text.secrets import mask


class ImportSource(NamedTuple):
    """`graph` resolves the links of `files`, and may hold none of them."""

    name: str
    graph: Graph
    files: list[SourceFile]
    left_behind: list[LeftBehind]
    is_folder: bool  # all the memory of a folder, and not some files that were picked from it

    @property
    def paths(self) -> set[str]:
        return {file.node.path for file in self.files}


def open_source(given: str, layout: str | None, target: str, now: datetime) -> ImportSource:
    """`target` is the folder of the graph."""
    shown = printable(files.portable(given))
    if not os.path.exists(given):
        raise OttoError(f'"{shown}" does not exist', "name a folder or a file")
    if not layout and (found := rule_folder_at(given)):
        project, rules = found
        instructions = Instructions(project, target)
        instructions.add_rules(os.path.realpath(given), rules)
        source = _of_instructions(given, instructions, now)
    elif os.path.isdir(given):
        source = _open_folder(given, layout, target, now)
    elif is_instruction_file(given):
        source = _open_instruction_file(given, target, now)
    else:
        source = _open_file(given, now)
    if not source.files and not source.graph.nodes:
        raise OttoError(f"there is no markdown in {shown}", "check the path")
    return source


def _open_folder(given: str, layout: str | None, target: str, now: datetime) -> ImportSource:
    root, found = find_place(given, layout, NOTES)
    instructions = Instructions(root, target)
    if found.memory_in_project:
        instructions.add_all()
    holds_target = files.is_inside(root, os.path.realpath(target))
    if instructions.files and holds_target:  # a project, whose other markdown is not memory
        instructions.name_the_rest()
        why = "of a project that holds the graph, only the instructions are read"
        instructions.left_behind.append(LeftBehind(found.memory_in_project, why))
        return _of_instructions(given, instructions, now)
    reading = _AsNotes(found) if found.is_ours else found
    graph = Graph(root, now, reading, cached=False)
    handled = {file.node.path for file in instructions.files}
    handled |= {left.path for left in instructions.left_behind}
    notes = [
        _source_file(graph, node, is_monolith=node.path == MEMORY and node.tier == "core")
        for node in graph.nodes
        if not node.is_unreadable and node.path not in handled
    ]
    name = os.path.basename(files.portable(root))
    return ImportSource(
        name, graph, instructions.files + notes, instructions.left_behind, is_folder=True
    )


def _open_instruction_file(given: str, target: str, now: datetime) -> ImportSource:
    """A CLAUDE.md or its like. One in a subfolder of the graph's project is scoped to it."""
    project, graph_folder = project_of(given), os.path.realpath(target)
    outer = repository_of(project) or project
    is_nested = files.is_inside(outer, graph_folder) and not files.is_inside(project, graph_folder)
    instructions = Instructions(outer if is_nested else project, target)
    folder, name = os.path.split(os.path.abspath(given))
    instructions.add(os.path.join(os.path.realpath(folder), name), is_named=True)
    if not instructions.files:
        raise _not_text(name, instructions.left_behind[0].reason)
    if is_nested:
        globs = (f"{glob.escape(files.relative(project, outer))}/**",)
        instructions.files = [with_scope(file, False, globs) for file in instructions.files]
    else:
        instructions.add_rule_folders()
        instructions.name_the_rest()
    return _of_instructions(given, instructions, now)


def _of_instructions(given: str, instructions: Instructions, now: datetime) -> ImportSource:
    graph = _graph_of_one(instructions.project, "", now)
    graph.attachments = []  # a link to a file of the project stays a link, and gets no stale copy
    name = os.path.basename(files.portable(os.path.abspath(given)))
    return ImportSource(name, graph, instructions.files, instructions.left_behind, is_folder=False)


def _open_file(given: str, now: datetime) -> ImportSource:
    folder, name = os.path.split(os.path.realpath(given))
    name = files.portable(name)
    graph = _graph_of_one(folder, name, now)
    if not graph.nodes:
        raise _not_text(name, "hidden files are passed over")
    node = graph.nodes[0]
    if node.is_unreadable:
        raise _not_text(name, node.faults[0].message)
    file = _source_file(graph, node, is_monolith=node.tier != "episode")
    return ImportSource(name, graph, [file], [], is_folder=False)


class _AsNotes(Layout):
    """Another Otto graph, read as plain notes so that its lobes come along, but in its tiers."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout

    def tier_of(self, path: str) -> str:
        return self._layout.tier_of(path)


class _OneFile(Layout):
    """A folder of which only the file of one name is memory."""

    name = "file"

    def __init__(self, file_name: str) -> None:
        self._file_name = file_name

    def enters(self, folder: str) -> bool:
        return False

    def is_memory(self, path: str) -> bool:
        return path == self._file_name

    def tier_of(self, path: str) -> str:
        return "core" if path.upper() == MEMORY.upper() else super().tier_of(path)


def _graph_of_one(folder: str, name: str, now: datetime) -> Graph:
    return Graph(folder, now, _OneFile(name), cached=False)


def _not_text(name: str, cause: str) -> OttoError:
    return OttoError(f"cannot import {printable(name)}: {cause}", "give a text file")


def _source_file(graph: Graph, node: Node, is_monolith: bool) -> SourceFile:
    raw = mask(graph.raw_text(node))
    keeps_placeholders = graph.layout.imports_whole_text and not node.path.endswith(".html")
    text = raw if keeps_placeholders else mask(graph.unmasked_text(node))
    return SourceFile(node, raw, text, node.tier in ("core", "state"), is_monolith)


def left_behind(source: ImportSource, taken: Collection[str]) -> list[LeftBehind]:
    """All that the import does not bring. `taken` are the paths that it does."""
    reasons = dict(source.left_behind)
    if source.is_folder:
        for path, why in _rest_of_folder(source.graph):
            reasons.setdefault(path, why)
    return [LeftBehind(path, why) for path, why in reasons.items() if path not in taken]


def _rest_of_folder(graph: Graph) -> Iterator[LeftBehind]:
    for path in sorted(graph.attachments):
        if path in graph.layout.host_prompts:
            yield LeftBehind(path, "left with the host, which loads it by itself")
        else:
            yield LeftBehind(path, "it is not memory, and no note links to it")
    for folder in sorted(graph.skipped_folders):
        yield LeftBehind(f"{folder}/", "it is not a folder of memory")
