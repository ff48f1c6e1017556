"""Otto's table in Codex's settings. Python cannot write TOML, so it is edited by the line."""

from __future__ import annotations

import json
import re
import sys
from typing import Any

from otto.hosts.settings import Json, cannot_edit
from otto.text.decoding import BOM
from otto.text.lines import whole_lines

_BEGIN, _TABLE, _END = "# otto: begin", "[mcp_servers.otto]", "# otto: end"
_NAMED_OTTO = r"""(?m)^[ \t]*\[ *mcp_servers *\. *["']?otto["']? *[\].]"""
_STRING = r'"(?:[^"\\]|\\.)*"'
_OUR_KEY = (
    rf"command = {_STRING}|args = \[(?:{_STRING},? ?)*\]|env = \{{ PYTHONPATH = {_STRING} \}}"
)


class TomlFile:
    def __init__(self, path: str, data: bytes | None) -> None:
        self._path, self.data = path, data
        text = (data or b"").decode(errors="surrogateescape")
        if "\0" in text:
            raise cannot_edit(path, "it is not UTF-8", "save it as UTF-8, then try again")
        self._mark, self._text = BOM if text.startswith(BOM) else "", text.removeprefix(BOM)
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._lines = whole_lines(self._text)
        self._bare = [line.strip() for line in self._lines]

    def set_server(self, wanted: Json | None) -> bool:
        """Add or remove the MCP entry. False if one of that name is somebody else's."""
        text, frame = self._text, self._frame()
        is_theirs = not frame and re.search(_NAMED_OTTO, text)
        if frame:
            text = self._updated(frame[1], wanted) if wanted else self._removed(*frame)
        elif wanted and not is_theirs:
            gap = self._newline if text else ""
            text += gap + self._newline.join([_BEGIN, _TABLE, *_key_lines(wanted), _END, ""])
        self._require_toml(text)
        if text != self._text:
            self.data = (self._mark + text).encode(errors="surrogateescape") or None
        return not is_theirs

    def _frame(self) -> tuple[int, int, int] | None:
        """The lines of the first marker, of the table's header and of the second marker."""
        try:
            begin = self._bare.index(_BEGIN)
            header = self._bare.index(_TABLE, begin)
            return begin, header, self._bare.index(_END, header)
        except ValueError:
            return None

    def _keys(self, header: int) -> tuple[list[int], list[str]]:
        """Where Otto's keys are, and the user's lines. A table runs on past any marker."""
        ours, theirs = [], []
        for at, line in enumerate(self._bare[header + 1 :], header + 1):
            if line.startswith("["):
                break
            if re.fullmatch(_OUR_KEY, line):
                ours.append(at)
            elif line and not line.startswith("#"):
                theirs.append(line)
        return ours, theirs

    def _updated(self, header: int, wanted: Json) -> str:
        ours, theirs = self._keys(header)
        if clashes := [key for key in map(_key_of, theirs) if key in wanted]:
            cause = f"`{clashes[0]}` in {_TABLE} was changed by hand"
            raise cannot_edit(self._path, cause, "take that key out, then try again")
        lines = [line for at, line in enumerate(self._lines) if at not in ours]
        first = min(ours, default=header + 1)
        lines[first:first] = [line + self._newline for line in _key_lines(wanted)]
        return "".join(lines)

    def _removed(self, begin: int, header: int, end: int) -> str:
        ours, theirs = self._keys(header)
        theirs += [line for line in self._bare if line != _TABLE and re.match(_NAMED_OTTO, line)]
        if theirs:  # a key would fall to the table above, and a subtable make half a server
            cause = f"`{_key_of(theirs[0])}` is part of {_TABLE}, and Otto did not write it"
            raise cannot_edit(self._path, cause, "move it or take it out, then try again")
        gone = {begin, header, end, *ours}
        above = "".join(self._lines[:begin])
        below = "".join(
            line for at, line in enumerate(self._lines) if at > begin and at not in gone
        )
        if not below or above.endswith(self._newline * 2):
            above = above.removesuffix(self._newline)  # which came with the block
        return above + below

    def _require_toml(self, text: str) -> None:
        if sys.version_info >= (3, 11):  # an older Python has no parser for it
            import tomllib

            try:
                tomllib.loads(text)
            except ValueError as error:
                raise cannot_edit(self._path, f"it would not be TOML ({error})") from None


def _key_of(line: str) -> str:
    return line.partition("=")[0].strip()


def _key_lines(table: Json) -> list[str]:
    return [f"{key} = {_toml(value)}" for key, value in table.items()]


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(_key_lines(value)) + " }"
    return json.dumps(value, ensure_ascii=False)
