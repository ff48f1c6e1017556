"""A backend for Anthropic's memory tool, with no import of its SDK."""

import os
import re
import sys
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import unquote

from otto.commands.read import read
from otto.edits import by_path
from otto.edits.document import Document, checked_text
from otto.edits.draft import Draft
from otto.edits.writer import writing
from otto.errors import OttoError, reason
from otto.graph.files import locate, read_optional
from otto.graph.graph import Graph
from otto.graph.graph_set import GraphSet
from otto.graph.layouts import OTTO
from otto.graph.loader import GraphLoader
from otto.text.decoding import NotText, decode
from otto.text.display import is_visible, printable, quoted
from otto.text.lines import line_at, lines_of, whole_lines
from otto.text.secrets import mask

ROOT = "/memories"
_REQUIRED_ARGUMENTS: dict[str, dict[str, type]] = {
    "view": {"path": str},
    "create": {"path": str, "file_text": str},
    "str_replace": {"path": str, "old_str": str},
    "insert": {"path": str, "insert_line": int, "insert_text": str},
    "delete": {"path": str},
    "rename": {"old_path": str, "new_path": str},
}
_MAX_VIEW_CHARS = 16_000  # the limit that the tool's description gives the model
_MAX_LISTED = 300
_LISTED_LEVELS = 2
_CONTEXT_LINES = 2  # shown on each side of a replacement


class MemoryTool:
    """The graph at `dir` as the folder /memories. Every write is guarded, and can be undone.

    Give it to the SDK's tool runner, or pass `to_dict()` as a tool and each input to `call`.
    """

    name = "memory"

    def __init__(self, dir: str | os.PathLike[str] | None = None) -> None:
        self._loader = GraphLoader(None if dir is None else os.fspath(dir), OTTO.name)
        # The SDK's runner takes only its own classes. If the SDK is loaded, register as one.
        if sdk := sys.modules.get("anthropic.lib.tools._beta_functions"):
            sdk.BetaBuiltinFunctionTool.register(MemoryTool)

    def to_dict(self) -> dict[str, str]:
        """The tool's entry in a request's `tools`."""
        return {"type": "memory_20250818", "name": self.name}

    def call(self, input: object) -> str:
        """Carry out one command. A failure raises `OttoError`, whose text is for the model."""
        arguments: Mapping[str, Any] = input if isinstance(input, Mapping) else {}
        command = str(arguments.get("command"))
        if command not in _REQUIRED_ARGUMENTS:
            cure = f"use one of {', '.join(_REQUIRED_ARGUMENTS)}"
            raise OttoError(f"{quoted(command)} is not a command", cure)
        for key, kind in _REQUIRED_ARGUMENTS[command].items():
            if type(arguments.get(key)) is not kind:
                cure = f"give it as {'text' if kind is str else 'a number'}"
                raise OttoError(f"{command} needs {key}", cure)
        answer: str = getattr(self, f"_{command}")(arguments)
        return answer

    def _view(self, arguments: Mapping[str, Any]) -> str:
        graph = self._loader.graph()
        path = _graph_path(arguments["path"], may_be_root=True)
        files = _require_files(graph, path)
        if files != [path]:  # the path is a folder
            return _folder_listing(graph, path, files)
        text = _text_of_file(graph, path)  # raises for a binary node, which `read` shows as empty
        graphs = GraphSet(graph)
        if path in graphs.nodes:
            text = read(graphs, path).text  # this also records the read
        first, last = _line_range(arguments.get("view_range"), lines_of(text))
        lines = _numbered(text, first, last)
        if len(lines) > _MAX_VIEW_CHARS:
            lines = lines[:_MAX_VIEW_CHARS] + "\n(cut short; view the rest with view_range)"
        return f"Here's the content of {ROOT}/{path} with line numbers:\n{lines}"

    def _create(self, arguments: Mapping[str, Any]) -> str:
        path = _graph_path(arguments["path"])

        def plan(draft: Draft) -> None:
            _require_absent(draft.graph, path, "File")
            by_path.create(draft, path, arguments["file_text"])

        notes = self._write(f"create {path}", plan)
        return f"File created successfully at: {ROOT}/{path}{notes}"

    def _str_replace(self, arguments: Mapping[str, Any]) -> str:
        path = _graph_path(arguments["path"])
        old = checked_text(arguments["old_str"], "text")
        new = checked_text(str(arguments.get("new_str") or ""), "text")
        snippet = ""

        def edit(document: Document) -> None:
            nonlocal snippet
            start = _only_occurrence(old, document.text, path)
            line = line_at(document.text, start)
            document.splice(start, start + len(old), new)
            first = max(1, line - _CONTEXT_LINES)
            last = line + new.count("\n") + _CONTEXT_LINES
            snippet = _numbered(mask(document.text), first, last)

        notes = self._edit_file(path, edit)
        return f"The memory file has been edited.\n{snippet}{notes}"

    def _insert(self, arguments: Mapping[str, Any]) -> str:
        path = _graph_path(arguments["path"])
        after_line = arguments["insert_line"]
        text = checked_text(arguments["insert_text"], "text")

        def edit(document: Document) -> None:
            lines = whole_lines(document.text)
            if not 0 <= after_line <= len(lines):
                cure = f"it should be within the range of lines of the file: [0, {len(lines)}]"
                raise OttoError(f"Invalid `insert_line` parameter: {after_line}", cure)
            offset = len("".join(lines[:after_line]))
            by_path.insert(document, offset, text)

        notes = self._edit_file(path, edit)
        return f"The file {ROOT}/{path} has been edited.{notes}"

    def _delete(self, arguments: Mapping[str, Any]) -> str:
        path = _graph_path(arguments["path"])

        def plan(draft: Draft) -> None:
            _require_files(draft.graph, path)
            by_path.delete(draft, path)

        notes = self._write(f"delete {path}", plan)
        return f"Successfully deleted {ROOT}/{path}{notes}"

    def _rename(self, arguments: Mapping[str, Any]) -> str:
        old = _graph_path(arguments["old_path"])
        new = _graph_path(arguments["new_path"])

        def plan(draft: Draft) -> None:
            _require_files(draft.graph, old)
            _require_absent(draft.graph, new, "The destination")
            by_path.rename(draft, old, new)

        notes = self._write(f"rename {old} {new}", plan)
        return f"Successfully renamed {ROOT}/{old} to {ROOT}/{new}{notes}"

    def _edit_file(self, path: str, edit: Callable[[Document], None]) -> str:
        """Change one file that exists. Returns lines of notes for the model."""

        def plan(draft: Draft) -> None:
            if _require_files(draft.graph, path) != [path]:
                raise OttoError(f"The path {ROOT}/{path} is a folder", "name a file")
            by_path.change(draft, path, edit)

        return self._write(f"edit {path}", plan)

    def _write(self, summary: str, plan: Callable[[Draft], None]) -> str:
        """Commit the changes that `plan` adds to a draft. Returns lines of notes for the model."""
        with writing(self._loader, dry_run=False) as writer:
            draft = writer.draft(f"memory tool: {summary}")
            plan(draft)
            result = writer.commit(draft)
        findings = [
            f"{finding.path}: {finding.message}; {finding.cure}" for finding in result.findings
        ]
        return "".join(f"\nNote: {note}" for note in result.notices + findings)


def _graph_path(tool_path: str, may_be_root: bool = False) -> str:
    """A tool path, checked and made relative: `/memories/notes/a.md` gives `notes/a.md`."""
    path = tool_path.removeprefix(ROOT).strip("/")
    is_under_root = f"{tool_path}/".startswith(f"{ROOT}/")
    is_allowed = _is_plain_path(path) if path else may_be_root
    if not (is_under_root and is_allowed):
        message = f"The path {quoted(tool_path)} is not a file or folder inside {ROOT}"
        raise OttoError(message, "please provide a valid path")
    return path


def _is_plain_path(path: str) -> bool:
    """Whether no part of the path is empty, hidden or `..`, even with %-escapes decoded."""
    if "\\" in path or not is_visible(path):
        return False
    parts = re.split(r"[/\\]", unquote(path))
    return all(part and not part.startswith(".") for part in parts)


def _text_of_file(graph: Graph, path: str) -> str:
    """A file's text, with secrets masked. A picture, or any file that is not text, is an error."""
    try:
        data = read_optional(graph.root, path)
        if data is None:
            raise NotText(f"it is a symlink that leads out of {ROOT}")
        return mask(decode(data))
    except (OSError, NotText) as error:
        message = f"The file {ROOT}/{printable(path)} cannot be shown as text: {reason(error)}"
        raise OttoError(message, f"only text files in {ROOT} can be viewed") from None


def _line_range(view_range: Any, line_count: int) -> tuple[int, int]:
    """The first and last line to show, by default all. A negative last means the file's end."""
    bounds = view_range or [1, -1]
    is_pair = isinstance(bounds, list | tuple) and list(map(type, bounds)) == [int, int]
    if not is_pair or not 1 <= bounds[0] <= line_count:
        cure = f"give [first, last] from 1 to {line_count}"
        raise OttoError("view_range is not in the file", cure)
    first, last = bounds
    return first, line_count if last < 0 else last


def _only_occurrence(old: str, text: str, path: str) -> int:
    """Where `old` starts in the text. It is an error unless it is there exactly once."""
    starts = [match.start() for match in re.finditer(re.escape(old), text)] if old else []
    if not starts:
        cause = f"old_str {quoted(old)} did not appear verbatim in {ROOT}/{path}"
        cure = "view the file, and copy the text exactly"
        raise OttoError(f"No replacement was performed, {cause}", cure)
    if len(starts) > 1:
        lines = [line_at(text, start) for start in starts[:20]]
        cause = f"Multiple occurrences of old_str {quoted(old)} in lines: {lines}"
        raise OttoError(f"No replacement was performed. {cause}", "please ensure it is unique")
    return starts[0]


def _require_files(graph: Graph, path: str) -> list[str]:
    """The file at `path`, or the files under it. Finding none is an error, except at the root."""
    files = by_path.files_under(graph, path)
    files = [file for file in files if os.path.isfile(locate(graph.root, file))]
    if path and not files:
        raise OttoError(f"The path {ROOT}/{path} does not exist", "please provide a valid path")
    return files


def _require_absent(graph: Graph, path: str, noun: str) -> None:
    if os.path.lexists(locate(graph.root, path)):
        raise OttoError(f"{noun} {ROOT}/{path} already exists", "edit it, or choose another path")


def _folder_listing(graph: Graph, folder: str, files: list[str]) -> str:
    """A folder's entries with their sizes. If they are too many, the deepest are left out."""
    sizes = _entry_sizes(graph, folder, files)
    shown = set(sorted(sizes, key=lambda path: _tool_path(path).count("/"))[:_MAX_LISTED])
    lines = [
        f"Here're the files and directories up to {_LISTED_LEVELS} levels deep in "
        f"{_tool_path(folder)}, excluding hidden items and node_modules:"
    ]
    for path, size in sizes.items():
        if path in shown:
            lines.append(f"{size / 1024:.1f}K\t{printable(_tool_path(path))}")
    if len(sizes) > len(shown):
        lines.append(f"(and {len(sizes) - len(shown)} more)")
    return "\n".join(lines)


def _entry_sizes(graph: Graph, folder: str, files: list[str]) -> dict[str, int]:
    """The size in bytes of the folder, and of each file and folder down to two levels below it."""
    folder_depth = len(folder.split("/")) if folder else 0
    sizes = {folder: 0}
    for file in files:
        size = os.path.getsize(locate(graph.root, file))
        parts = file.split("/")
        deepest = min(folder_depth + _LISTED_LEVELS, len(parts))
        for depth in range(folder_depth, deepest + 1):  # the file counts in each folder above it
            entry = "/".join(parts[:depth])
            sizes[entry] = sizes.get(entry, 0) + size
    return sizes


def _tool_path(path: str) -> str:
    return f"{ROOT}/{path}" if path else ROOT


def _numbered(text: str, first: int, last: int) -> str:
    lines = text.removesuffix("\n").split("\n")[first - 1 : last]
    return "\n".join(f"{number:6}\t{line}" for number, line in enumerate(lines, first))
