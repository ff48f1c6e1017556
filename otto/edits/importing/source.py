"""Opening what is to be imported: a memory folder, a project's instructions, or one file."""

from __future__ import annotations

import glob
import os
from collections.abc import Collection, Iterator
from datetime import datetime
from typing import NamedTuple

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
from otto.graph import files
from otto.graph.layouts import CLAUDE_CODE, FRACTAL, MEMORY, NOTES, OPENCLAW, Layout
from otto.graph.model import Graph
from otto.graph.node import Node
from otto.graph.places import find_place
from otto.graph.secrets import mask
from otto.graph.text import printable

# What OpenClaw puts into every prompt, besides MEMORY.md.
_OPENCLAW_PROMPT = ("AGENTS", "SOUL", "TOOLS", "IDENTITY", "USER", "HEARTBEAT", "BOOTSTRAP", "BOOT")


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
    if found in (NOTES, CLAUDE_CODE):
        instructions.add_all()
    holds_target = files.is_inside(root, os.path.realpath(target))
    if instructions.files and holds_target:  # a project, whose other markdown is not memory
        instructions.name_the_rest()
        why = "of a project that holds the graph, only the instructions are read"
        instructions.left_behind.append(LeftBehind(MEMORY if found is CLAUDE_CODE else "*.md", why))
        return _of_instructions(given, instructions, now)
    reading = NOTES._replace(tier_of=found.tier_of) if found.is_ours else found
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
        raise _not_text(name, node.faults[0][2])
    file = _source_file(graph, node, is_monolith=node.tier != "episode")
    return ImportSource(name, graph, [file], [], is_folder=False)


def _graph_of_one(folder: str, name: str, now: datetime) -> Graph:
    """The folder, in a layout that sees only the file of that name."""
    tier = "core" if name.upper() == MEMORY.upper() else NOTES.tier_of(name)
    layout = Layout(
        "file",
        NOTES.recognises,
        tier_of=lambda path: tier,
        is_memory=lambda path: path == name,
        enters=lambda folder: False,
    )
    return Graph(folder, now, layout, cached=False)


def _not_text(name: str, cause: str) -> OttoError:
    return OttoError(f"cannot import {printable(name)}: {cause}", "give a text file")


def _source_file(graph: Graph, node: Node, is_monolith: bool) -> SourceFile:
    raw = mask(graph.raw_text(node))
    keeps_placeholders = graph.layout is FRACTAL and not node.path.endswith(".html")
    text = raw if keeps_placeholders else mask(graph.text(node))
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
        if graph.layout is OPENCLAW and path.removesuffix(".md") in _OPENCLAW_PROMPT:
            yield LeftBehind(path, "left with the host, which loads it by itself")
        else:
            yield LeftBehind(path, "it is not memory, and no note links to it")
    for folder in sorted(graph.skipped_folders):
        yield LeftBehind(f"{folder}/", "it is not a folder of memory")
