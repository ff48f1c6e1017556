"""A backend for Anthropic's memory tool, with no import of its SDK."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import unquote

from otto.edits import by_path
from otto.edits.document import Document, given_text
from otto.edits.draft import Draft
from otto.errors import OttoError
from otto.files import locate
from otto.graph.graph import Graph
from otto.graph.loader import GraphLoader
from otto.memory import Memory
from otto.operations.writing import writing
from otto.text.dates import clock
from otto.text.display import printable, quoted
from otto.text.lines import line_at, lines_of, whole_lines
from otto.text.secrets import mask

ROOT = "/memories"
_ARGUMENTS: dict[str, dict[str, type]] = {
    "view": {"path": str},
    "create": {"path": str, "file_text": str},
    "str_replace": {"path": str, "old_str": str},
    "insert": {"path": str, "insert_line": int, "insert_text": str},
    "delete": {"path": str},
    "rename": {"old_path": str, "new_path": str},
}
_VIEW_LIMIT = 16_000  # characters, as the model is told
_MOST_LISTED = 300


class MemoryTool:
    """The graph at `dir` as the folder /memories. Every write is guarded, and can be undone.

    Give it to the SDK's tool runner, or pass `to_dict()` as a tool and each input to `call`.
    """

    name = "memory"

    def __init__(self, dir: str | os.PathLike[str] | None = None) -> None:
        self._memory = Memory(dir, layout="otto")
        # The runner takes only its own classes. If the SDK is loaded, this becomes one.
        if sdk := sys.modules.get("anthropic.lib.tools._beta_functions"):
            sdk.BetaBuiltinFunctionTool.register(MemoryTool)

    def to_dict(self) -> dict[str, str]:
        return {"type": "memory_20250818", "name": self.name}

    def call(self, input: object) -> str:
        """Carry out one command. A failure raises `OttoError`, whose text is for the model."""
        given: Mapping[str, Any] = input if isinstance(input, Mapping) else {}
        command = str(given.get("command"))
        if command not in _ARGUMENTS:
            cure = f"use one of {', '.join(_ARGUMENTS)}"
            raise OttoError(f"{quoted(command)} is not a command", cure)
        for key, kind in _ARGUMENTS[command].items():
            if type(given.get(key)) is not kind:
                cure = f"give it as {'text' if kind is str else 'a number'}"
                raise OttoError(f"{command} needs {key}", cure)
        answer: str = getattr(self, f"_{command}")(given)
        return answer

    def _view(self, given: Mapping[str, Any]) -> str:
        graph, path = self._load(), _inner(given["path"], may_be_root=True)
        found = _existing(graph, path)
        if found != [path]:
            return _listing(graph, path, found)
        if path in graph.nodes_with_lobes:
            text = self._memory.read(path).text
        else:
            text = mask(graph.file_text(path) or "")
        lines = _numbered(text, *_view_range(given.get("view_range"), lines_of(text)))
        if len(lines) > _VIEW_LIMIT:
            lines = lines[:_VIEW_LIMIT] + "\n(cut short; view the rest with view_range)"
        return f"Here's the content of {ROOT}/{path} with line numbers:\n{lines}"

    def _create(self, given: Mapping[str, Any]) -> str:
        path = _inner(given["path"])

        def plan(draft: Draft) -> None:
            _require_absent(draft.graph, path, "File")
            by_path.create(draft, path, given["file_text"])

        return f"File created successfully at: {ROOT}/{path}" + self._write(f"create {path}", plan)

    def _str_replace(self, given: Mapping[str, Any]) -> str:
        path = _inner(given["path"])
        old, new = (given_text(str(given.get(key) or ""), "text") for key in ("old_str", "new_str"))
        snippets: list[str] = []

        def edit(document: Document) -> None:
            at = _only_place(old, document.text, path)
            line = line_at(document.text, at)
            document.splice(at, at + len(old), new)
            first, last = max(1, line - 2), line + new.count("\n") + 2
            snippets.append(_numbered(mask(document.text), first, last))

        notes = self._change(path, edit)
        return f"The memory file has been edited.\n{snippets[0]}{notes}"

    def _insert(self, given: Mapping[str, Any]) -> str:
        path, after = _inner(given["path"]), given["insert_line"]
        text = given_text(given["insert_text"], "text")

        def edit(document: Document) -> None:
            lines = whole_lines(document.text)
            if not 0 <= after <= len(lines):
                cure = f"it should be within the range of lines of the file: [0, {len(lines)}]"
                raise OttoError(f"Invalid `insert_line` parameter: {after}", cure)
            by_path.insert(document, sum(map(len, lines[:after])), text)

        return f"The file {ROOT}/{path} has been edited." + self._change(path, edit)

    def _delete(self, given: Mapping[str, Any]) -> str:
        path = _inner(given["path"])

        def plan(draft: Draft) -> None:
            _existing(draft.graph, path)
            by_path.delete(draft, path)

        return f"Successfully deleted {ROOT}/{path}" + self._write(f"delete {path}", plan)

    def _rename(self, given: Mapping[str, Any]) -> str:
        old, new = _inner(given["old_path"]), _inner(given["new_path"])

        def plan(draft: Draft) -> None:
            _existing(draft.graph, old)
            _require_absent(draft.graph, new, "The destination")
            by_path.rename(draft, old, new)

        notes = self._write(f"rename {old} {new}", plan)
        return f"Successfully renamed {ROOT}/{old} to {ROOT}/{new}{notes}"

    def _change(self, path: str, edit: Callable[[Document], None]) -> str:
        def plan(draft: Draft) -> None:
            if _existing(draft.graph, path) != [path]:
                raise OttoError(f"The path {ROOT}/{path} is a folder", "name a file")
            by_path.change(draft, path, edit)

        return self._write(f"edit {path}", plan)

    def _write(self, summary: str, plan: Callable[[Draft], None]) -> str:
        """Make the write, and return what the model should know of it."""
        with writing(GraphLoader(self._memory.dir, "otto"), dry_run=False) as writer:
            draft = writer.draft(f"memory tool: {summary}")
            plan(draft)
            done = writer.commit(draft)
        notes = [
            *done.notices,
            *(f"{one.path}: {one.message}; {one.cure}" for one in done.findings),
        ]
        return "".join(f"\nNote: {note}" for note in notes)

    def _load(self) -> Graph:
        return Graph(self._memory.dir, clock())


def _inner(path: str, may_be_root: bool = False) -> str:
    """The graph's own path for one under /memories."""
    inner = path.removeprefix(ROOT).strip("/")
    is_odd = (
        any(part[:1] in "." for part in re.split(r"[/\\]", unquote(inner)))
        or "\\" in inner
        or not inner.isprintable()
    )
    if not f"{path}/".startswith(f"{ROOT}/") or (is_odd if inner else not may_be_root):
        message = f"The path {quoted(path)} is not a file or folder inside {ROOT}"
        raise OttoError(message, "please provide a valid path")
    return inner


def _view_range(given: Any, count: int) -> tuple[int, int]:
    """The first and last line to show, of so many."""
    span = given or [1, -1]
    is_pair = isinstance(span, list | tuple) and list(map(type, span)) == [int, int]
    if not is_pair or not 1 <= span[0] <= count:
        raise OttoError("view_range is not in the file", f"give [first, last] from 1 to {count}")
    return span[0], count if span[1] < 0 else span[1]


def _only_place(old: str, text: str, path: str) -> int:
    starts = [found.start() for found in re.finditer(re.escape(old), text) if old]
    if not starts:
        cause = f"old_str {quoted(old)} did not appear verbatim in {ROOT}/{path}"
        cure = "view the file, and copy the text exactly"
        raise OttoError(f"No replacement was performed, {cause}", cure)
    if len(starts) > 1:
        lines = [line_at(text, start) for start in starts[:20]]
        cause = f"Multiple occurrences of old_str {quoted(old)} in lines: {lines}"
        raise OttoError(f"No replacement was performed. {cause}", "please ensure it is unique")
    return starts[0]


def _existing(graph: Graph, path: str) -> list[str]:
    found = [
        one for one in by_path.files_under(graph, path) if os.path.isfile(locate(graph.root, one))
    ]
    if path and not found:
        raise OttoError(f"The path {ROOT}/{path} does not exist", "please provide a valid path")
    return found


def _require_absent(graph: Graph, path: str, what: str) -> None:
    if os.path.lexists(locate(graph.root, path)):
        raise OttoError(f"{what} {ROOT}/{path} already exists", "edit it, or choose another path")


def _listing(graph: Graph, folder: str, paths: list[str]) -> str:
    sizes, depth = {folder: 0}, len(folder.split("/")) if folder else 0
    for path in paths:
        size, parts = os.path.getsize(locate(graph.root, path)), path.split("/")
        for step in dict.fromkeys("/".join(parts[: depth + more]) for more in range(3)):
            sizes[step] = sizes.get(step, 0) + size
    lines = [
        f"{size / 1024:.1f}K\t{printable(f'{ROOT}/{path}'.rstrip('/'))}"
        for path, size in sizes.items()
    ]
    shown = sorted(lines, key=lambda line: line.count("/"))[:_MOST_LISTED]
    more = [f"(and {len(lines) - len(shown)} more)"] if len(lines) > len(shown) else []
    lines = [line for line in lines if line in shown] + more
    where = f"{ROOT}/{folder}".rstrip("/")
    lead = f"Here're the files and directories up to 2 levels deep in {where}"
    return "\n".join([f"{lead}, excluding hidden items and node_modules:", *lines])


def _numbered(text: str, first: int, last: int) -> str:
    lines = text.removesuffix("\n").split("\n")[first - 1 : last]
    return "\n".join(f"{number:6}\t{line}" for number, line in enumerate(lines, first))
