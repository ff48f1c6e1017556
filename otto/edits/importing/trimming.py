"""Whether an imported file, which its host goes on loading, may now be emptied, and with what."""

import os
from collections.abc import Iterator
from glob import glob
from typing import NamedTuple

from otto import files
from otto.catalog.instructions import real_path
from otto.catalog.rule_files import RULE_FOLDERS
from otto.edits.importing.files import REPLACEMENT_ENDING, REPLACEMENT_OPENING, SourceFile
from otto.edits.importing.instructions import is_instruction_file
from otto.edits.importing.source import ImportSource
from otto.git import is_ignored
from otto.graph.graph import Graph
from otto.graph.loads import READERS, Loading
from otto.layouts.instructions import INSTRUCTIONS
from otto.layouts.paths import CORE, INDEX
from otto.text.display import listed, printable

_AT_TOP = ("*", ".*", ".*/*", ".*/rules/*")
_NOT_ALL_LOADS = (
    "not all of it loads from Otto. To slim it safely, undo its import, put a heading over any text"
    " that has none, and import it with --keep HEADING for each section that must always hold"
)


class KeptFile(NamedTuple):
    """An imported file that should stay as it is, and why."""

    path: str
    reason: str


def trimming_advice(
    source: ImportSource, graph: Graph, is_boot_complete: bool
) -> tuple[list[str], list[KeptFile]]:
    """Of the instruction files that a host always loads, those to trim and those to keep.

    `is_boot_complete` says that the graph loads all of them, or all that the user chose.
    """
    rule_folders = tuple(folder.path for folder in RULE_FOLDERS)
    loaded = [
        file
        for file in source.files
        if file.is_loaded and not file.is_trimmed
        if is_instruction_file(file.node.path) or file.node.path.startswith(rule_folders)
    ]
    if not loaded:
        return [], []
    project = Graph(source.graph.root, graph.now, INSTRUCTIONS, cached=False)
    loads = {reader.host: Loading(project, reader).always for reader in READERS}
    is_shared = files.is_inside(project.root, graph.root) and not is_ignored(graph.root, CORE)
    real_paths = _real_paths(project)
    to_trim, to_keep = [], []
    for file in loaded:
        reasons = list(_reasons_to_keep(file, project.root, real_paths, loads))
        if not is_shared:
            reasons.append("others who read it would not have this memory")
        if not is_boot_complete:
            reasons.append("not all of it loads from Otto" if reasons else _NOT_ALL_LOADS)
        if reasons:
            to_keep.append(KeptFile(file.node.path, "; ".join(reasons)))
        else:
            to_trim.append(file.node.path)
    return to_trim, to_keep


def _real_paths(project: Graph) -> dict[str, str | None]:
    """Where each file that a tool may read as its rules really is, once symlinks are followed."""
    # Other tools keep their rules at the top, or in a hidden folder there.
    found = [entry for pattern in _AT_TOP for entry in glob(pattern, root_dir=project.root)]
    entries = {*project.attachments, *(entry.replace(os.sep, "/") for entry in found)}
    return {entry: real_path(project.root, entry) for entry in sorted(entries)}


def _reasons_to_keep(
    file: SourceFile, root: str, real_paths: dict[str, str | None], loads: dict[str, list[str]]
) -> Iterator[str]:
    """Why a file must stay, whatever the graph loads. `loads` has the real paths of each host."""
    path = file.node.path
    target = real_path(root, path)
    if target != path:
        yield f"it is a symlink to {printable(target or 'a file outside the project')}"
    same_file = [entry for entry, real in real_paths.items() if real == target]
    if links := [entry for entry in same_file if entry not in (path, target)]:
        yield f"{listed(links)} is a symlink to the same file"
    hosts = [host for host, paths in loads.items() if target in paths]
    if len(hosts) > 1:
        yield f"several hosts read it ({listed(hosts)}), and not each may have Otto's hooks"
    if file.node.has_invalid_byte:
        yield "its copy lacks a character"
    if file.lacks_include:
        yield "it includes a file that was not imported"


def replacement_line(graph: Graph, project: str) -> str:
    """It leads even an agent without Otto to every note, by paths from the project's folder."""

    def shown(path: str) -> str:
        return printable(files.relative(os.path.join(graph.root, path), project))

    core = [shown(node.path) for node in graph.always_loaded if node.tier == "core"]
    return f"{REPLACEMENT_OPENING} {', '.join(core)}. {shown(INDEX)} {REPLACEMENT_ENDING}"
