"""Otto's table in Codex's settings. Python cannot write TOML, so it is edited by the line."""

import json
import re
import sys
from typing import NamedTuple

from otto.hosts.json_settings import Json, cannot_edit
from otto.text.decoding import BOM
from otto.text.lines import whole_lines

_BEGIN, _TABLE, _END = "# otto: begin", "[mcp_servers.otto]", "# otto: end"
# The header of any table for a server named otto, or of one of its subtables.
_OTTO_HEADER = r"""(?m)^[ \t]*\[ *mcp_servers *\. *["']?otto["']? *[\].]"""
_STRING = r'"(?:[^"\\]|\\.)*"'
APPROVAL_KEY, APPROVAL_VALUE = "default_tools_approval_mode", "approve"
# A line of the table as `install` writes it.
_OUR_KEY = rf'command = {_STRING}|args = \[(?:{_STRING},? ?)*\]|{APPROVAL_KEY} = "{APPROVAL_VALUE}"'


class _Block(NamedTuple):
    """Where Otto's block is: the indexes of its two marker lines, and of its table's header."""

    begin: int
    header: int
    end: int


class TomlFile:
    """A settings file that is being edited. `data` is its bytes, or None if it is not there."""

    def __init__(self, path: str, data: bytes | None) -> None:
        self._path = path
        self.data = data
        text = (data or b"").decode(errors="surrogateescape")
        if "\0" in text:
            raise cannot_edit(path, "it is not UTF-8", "save it as UTF-8, then try again")
        self._bom = BOM if text.startswith(BOM) else ""
        self._text = text.removeprefix(BOM)
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._lines = whole_lines(self._text)
        self._stripped = [line.strip() for line in self._lines]

    def set_server(self, wanted: Json | None) -> bool:
        """Set the MCP entry, or with None remove it. False if Otto did not write the old one."""
        text = self._text
        block = self._find_block()
        is_theirs = not block and re.search(_OTTO_HEADER, text)
        if block and wanted:
            text = self._with_block_updated(block, wanted)
        elif block:
            text = self._without_block(block)
        elif wanted and not is_theirs:
            gap = self._newline if text else ""
            text += gap + self._newline.join([_BEGIN, _TABLE, *_key_lines(wanted), _END, ""])
        self._require_toml(text)
        if text != self._text:
            self.data = (self._bom + text).encode(errors="surrogateescape") or None
        return not is_theirs

    def _find_block(self) -> _Block | None:
        try:
            begin = self._stripped.index(_BEGIN)
            header = self._stripped.index(_TABLE, begin)
            return _Block(begin, header, end=self._stripped.index(_END, header))
        except ValueError:
            return None

    def _keys_of(self, block: _Block) -> tuple[list[int], list[str]]:
        """The indexes of the lines that Otto wrote in its table, and the text of the user's lines.

        A table runs on past the end marker, up to the next header.
        """
        ours, theirs = [], []
        for index in range(block.header + 1, len(self._stripped)):
            line = self._stripped[index]
            if line.startswith("["):
                break
            if re.fullmatch(_OUR_KEY, line):
                ours.append(index)
            elif line and not line.startswith("#"):
                theirs.append(line)
        return ours, theirs

    def _with_block_updated(self, block: _Block, wanted: Json) -> str:
        """The file's text with the wanted keys in place of those that Otto wrote before."""
        ours, theirs = self._keys_of(block)
        for key in map(_key_of, theirs):
            if key == APPROVAL_KEY:  # the user's own choice stands
                wanted = {name: wanted[name] for name in wanted if name != key}
            elif key in wanted:
                cause = f"`{key}` in {_TABLE} was changed by hand"
                raise cannot_edit(self._path, cause, "take that key out, then try again")
        lines = [line for index, line in enumerate(self._lines) if index not in ours]
        first = min(ours, default=block.header + 1)
        lines[first:first] = [line + self._newline for line in _key_lines(wanted)]
        return "".join(lines)

    def _without_block(self, block: _Block) -> str:
        """The file's text without the lines that Otto wrote."""
        ours, theirs = self._keys_of(block)
        theirs += [
            line for line in self._stripped if line != _TABLE and re.match(_OTTO_HEADER, line)
        ]
        if theirs:  # a key would join the table above, and a subtable would define half a server
            cause = f"`{_key_of(theirs[0])}` is part of {_TABLE}, and Otto did not write it"
            raise cannot_edit(self._path, cause, "move it or take it out, then try again")
        removed = {block.begin, block.header, block.end, *ours}
        above = "".join(self._lines[: block.begin])
        later = range(block.begin, len(self._lines))
        below = "".join(self._lines[index] for index in later if index not in removed)
        if not below or above.endswith(self._newline * 2):
            above = above.removesuffix(self._newline)  # the blank line added with the block
        return above + below

    def _require_toml(self, text: str) -> None:
        if sys.version_info >= (3, 11):
            import tomllib  # an older Python has no parser for TOML

            try:
                tomllib.loads(text)
            except ValueError as error:
                raise cannot_edit(self._path, f"it would not be TOML ({error})") from None


def _key_of(line: str) -> str:
    return line.partition("=")[0].strip()


def _key_lines(table: Json) -> list[str]:
    """A `key = value` line for each item. TOML spells strings and lists as JSON does."""
    return [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in table.items()]
