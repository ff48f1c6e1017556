"""The YAML that frontmatter is written in: scalars, lists and maps, in block and flow style.

Every scalar stays text. Anchors, aliases, tags and complex keys are refused, never guessed at.
"""

from __future__ import annotations

import re

from otto.text.display import quoted
from otto.text.faults import MALFORMED, UNSUPPORTED
from otto.text.fields import Value

DEPTH_LIMIT = 32
_QUOTE_IT = "put the value in double quotes"
_INDENT_IT = "indent it with spaces, in line with its neighbours"
_UNSUPPORTED = {"&": "an anchor", "*": "an alias", "!": "a tag"}
_ESCAPES = dict(
    zip('0abt\tnvfre "/\\N_LP', '\0\a\b\t\t\n\v\f\r\x1b "/\\\x85\xa0\u2028\u2029', strict=True)
)


def _plain_pattern(stops: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """Patterns for the first line of a plain scalar, and for each line after it."""
    safe = rf"[^ \t\n{stops}]"
    char = rf"(?:[^ \t\n:{stops}]|:(?={safe}))"
    rest = rf"(?:{char}|[ \t]+(?!#){char})*"
    first = rf"(?:[^-?:,\[\]{{}}#&*!|>'\"%@` \t\n]|[-?:](?={safe}))"
    return re.compile(first + rest), re.compile(rf"(?!#){char}{rest}")


_PLAIN = {False: _plain_pattern(""), True: _plain_pattern(r",\[\]{}")}
_QUOTED = {'"': re.compile(r'"((?:[^"\\]|\\.)*)"', re.S), "'": re.compile(r"'((?:[^']|'')*)'(?!')")}
_SPACE = re.compile(r"[ \t]*")
_LINE_END = re.compile(r"(?:[ \t]+#.*|[ \t]*)\n")
_EMPTY_LINES = re.compile(r"(?:[ \t]*(?:#.*)?\n)*")
_BREAK = re.compile(r"[ \t]*\n((?:[ \t]*\n)*)( *)[ \t]*")
_FLOW_GAP = re.compile(r"(?:[ \t\n]+(?:#.*)?)*")
_BEFORE_COLON = re.compile(r"[ \t]*(?=:)")
_COLON = re.compile(r"[ \t]*:(?=[ \t\n])")
_DASH = re.compile(r"-(?=[ \t\n])")
_HEADER = re.compile(r"([|>])(?:([1-9])([+-]?)|([+-]?)([1-9]?))")
_FOLD = r"(?P<gap>[ \t]*\n[ \t\n]*)|[ \t]+"
_IN_QUOTES = {
    '"': re.compile(
        r"\\(?P<join>\n[ \t\n]*)|\\(?P<code>x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})"
        rf"|\\(?P<letter>.)|{_FOLD}"
    ),
    "'": re.compile(rf"(?P<quote>'')|{_FOLD}"),
}


class YamlError(ValueError):
    """Text that is not YAML, or not the YAML that Otto reads."""

    def __init__(self, message: str, cure: str, offset: int, kind: str = MALFORMED) -> None:
        super().__init__(message)
        self.message, self.cure, self.offset = message, cure, offset
        self.kind = kind


class Reader:
    """A cursor over YAML text that ends in a newline.

    `parent` is everywhere the column of the enclosing map or list: content lies deeper than it.
    Methods that read a block leave the cursor at the start of the following line.
    """

    def __init__(self, text: str, at: int = 0) -> None:
        self.text, self.at, self.depth = text, at, 0

    def key(self) -> str | None:
        """Read `key:`, or stay put if there is none here."""
        start, first = self.at, self._peek()
        found = (_QUOTED.get(first) or _PLAIN[False][0]).match(self.text, start)
        colon = found and "\n" not in found[0] and _COLON.match(self.text, found.end())
        if not found or not colon:
            return None
        key = self._quoted(0) if first in _QUOTED else found[0]
        self.at = colon.end()
        return key

    def whole_value(self, parent: int) -> Value:
        """Read the value after a key, which must be the last thing in the text."""
        value = self._value(parent, after_key=True)
        if self._next_indent() >= 0:
            raise self._error("this line belongs to no key", _INDENT_IT)
        return value

    def _value(self, parent: int, after_key: bool) -> Value:
        if not self._take(_LINE_END):
            self._take(_SPACE)
            return self._leaf(parent) if after_key else self._block(parent)
        indent = self._next_indent()
        # A list may stand at the very column of its key.
        flush_list = after_key and indent == parent and _DASH.match(self.text, self.at + indent)
        if indent <= parent and not flush_list:
            return ""
        self._take(_SPACE)
        return self._block(parent)

    def _block(self, parent: int) -> Value:
        start = self.at
        is_list = bool(_DASH.match(self.text, start))
        if not is_list and self.key() is None:
            return self._leaf(parent)
        self.at = start
        lead = self.text[self.text.rfind("\n", 0, start) + 1 : start]
        if "\t" in lead:
            raise self._error("a tab is used as indentation", _INDENT_IT)
        self._descend()
        value = self._list(len(lead)) if is_list else self._map(len(lead))
        self.depth -= 1
        return value

    def _list(self, column: int) -> Value:
        items = []
        while True:
            self.at += 1
            items.append(self._value(column, after_key=False))
            if self._next_indent() != column or not _DASH.match(self.text, self.at + column):
                return items
            self.at += column

    def _map(self, column: int) -> Value:
        entries: dict[str, Value] = {}
        while True:
            key = self.key()
            if key is None:
                raise self._error("this line is not `key: value`", _INDENT_IT)
            self._refuse_repeat(key, entries)
            entries[key] = self._value(column, after_key=True)
            if self._next_indent() != column:
                return entries
            self.at += column

    def _leaf(self, parent: int) -> Value:
        if self._peek() in "|>":
            return self._block_scalar(parent)
        value = self._flow_node(parent, flow=False)
        if not self._take(_LINE_END):
            colon = _COLON.match(self.text, self.at)
            cause = "holds a colon and a space" if colon else "goes on after its end"
            raise self._error(f"the value {cause}", _QUOTE_IT)
        return value

    def _flow_node(self, parent: int, flow: bool) -> Value:
        first = self._peek()
        if first in _QUOTED:
            return self._quoted(parent)
        if first not in "[{":
            return self._plain(parent, flow)
        self._descend()
        value = self._flow_list(parent) if first == "[" else self._flow_map(parent)
        self.depth -= 1
        return value

    def _flow_list(self, parent: int) -> Value:
        items = []
        self.at += 1
        while not self._closes("]", parent):
            start = self.at
            item = self._flow_node(parent, flow=True)
            self._take(_BEFORE_COLON)
            if self._peek() == ":" and self.text.find("\n", start, self.at) < 0:
                item = {self._as_key(item): self._flow_value(parent)}
            items.append(item)
            self._comma("]", parent)
        return items

    def _flow_map(self, parent: int) -> Value:
        entries: dict[str, Value] = {}
        self.at += 1
        while not self._closes("}", parent):
            key = self._as_key(self._flow_node(parent, flow=True))
            self._refuse_repeat(key, entries)
            self._gap(parent)
            entries[key] = self._flow_value(parent) if self._peek() == ":" else ""
            self._comma("}", parent)
        return entries

    def _flow_value(self, parent: int) -> Value:
        self.at += 1
        self._gap(parent)
        return "" if self._peek() in ",]}" else self._flow_node(parent, flow=True)

    def _closes(self, closer: str, parent: int) -> bool:
        self._gap(parent)
        closed = self._peek() == closer
        self.at += closed
        return closed

    def _comma(self, closer: str, parent: int) -> None:
        self._gap(parent)
        if self._peek() not in ("," + closer):
            raise self._error(f"a comma or {closer} is missing", "add it, or quote the item")
        self.at += self._peek() == ","

    def _gap(self, parent: int) -> None:
        """Pass the space and comments between the items of a flow list or map."""
        gap = self._take(_FLOW_GAP)
        if self.at == len(self.text):
            self.at -= len(gap)
            raise self._error("a [ or { is never closed", f"close it, or {_QUOTE_IT}")
        if "\n" in gap and self._peek() not in "]}":
            self._require_indent(gap.rpartition("\n")[2], parent)

    def _plain(self, parent: int, flow: bool) -> str:
        first, further = _PLAIN[flow]
        parts = [self._take(first)]
        if not parts[0]:
            char = self._peek()
            if char in _UNSUPPORTED:
                message = f"{char} starts {_UNSUPPORTED[char]}, which Otto does not read"
                raise self._error(message, _QUOTE_IT, UNSUPPORTED)
            raise self._error(f"a value cannot start with {quoted(char)}", _QUOTE_IT)
        while (gap := _BREAK.match(self.text, self.at)) and len(gap[2]) > parent:
            line = further.match(self.text, gap.end())
            if not line:
                break
            parts += "\n" * gap[1].count("\n") or " ", line[0]
            self.at = line.end()
        return "".join(parts)

    def _quoted(self, parent: int) -> str:
        mark = self._peek()
        found = _QUOTED[mark].match(self.text, self.at)
        if not found:
            raise self._error(f"a {mark} is never closed", "close it, and indent any further lines")
        for line in found[0].split("\n")[1:]:
            if line.strip(" "):
                self._require_indent(line, parent)
        text = _IN_QUOTES[mark].sub(self._unescape, found[1])
        try:  # joins the surrogate pairs that JSON writes
            text = text.encode("utf-16", "surrogatepass").decode("utf-16")
        except UnicodeDecodeError:
            message = "an escape is half a character"
            raise self._error(message, "write the character itself") from None
        self.at = found.end()
        return text

    def _unescape(self, found: re.Match[str]) -> str:
        kind = found.lastgroup
        if kind is None:
            return found[0]
        part = found[kind]
        if kind == "quote":
            return "'"
        if kind in ("gap", "join"):
            return "\n" * (part.count("\n") - 1) or (" " if kind == "gap" else "")
        if kind == "code" and int(part[1:], 16) <= 0x10FFFF:
            return chr(int(part[1:], 16))
        if part not in _ESCAPES:
            raise self._error(f"\\{part} is not an escape", "use single quotes, or double the \\")
        return _ESCAPES[part]

    def _block_scalar(self, parent: int) -> str:
        header = self._take(_HEADER)
        if not self._take(_LINE_END):
            raise self._error(f"text follows {header} on its line", _QUOTE_IT)
        digit = header.strip("|>+-")
        lines = self._block_lines(parent + int(digit) if digit else self._detect_indent(parent))
        blanks = 0
        while lines and not lines[-1]:
            lines.pop()
            blanks += 1
        text = "\n".join(lines) if header[0] == "|" else _fold(lines)
        if "-" in header:
            return text
        return text + "\n" * (bool(lines) + (blanks if "+" in header else 0))

    def _detect_indent(self, parent: int) -> int:
        """The indentation of a block scalar: that of its first line with any text."""
        widest_blank = 0
        for line in self.text[self.at :].split("\n"):
            indent = indent_of(line)
            if indent == len(line):
                widest_blank = max(widest_blank, indent)
            elif indent <= parent:
                break
            elif indent < widest_blank:
                message = "a blank line is indented more than the text after it"
                raise self._error(message, "empty it")
            else:
                return indent
        return max(widest_blank, parent + 1)

    def _block_lines(self, indent: int) -> list[str]:
        lines = []
        while (end := self.text.find("\n", self.at)) >= 0:
            line = self.text[self.at : end]
            if line[:indent].strip(" "):
                if line.lstrip(" ").startswith("\t"):
                    raise self._error("a tab is used as indentation", _INDENT_IT)
                break
            lines.append(line[indent:])
            self.at = end + 1
        return lines

    def _next_indent(self) -> int:
        """Move to the start of the next line with content. Its indentation, or -1 at the end."""
        self._take(_EMPTY_LINES)
        if self.at == len(self.text):
            return -1
        return indent_of(self.text[self.at : self.text.index("\n", self.at)])

    def _require_indent(self, line: str, parent: int) -> None:
        if indent_of(line) <= parent:
            raise self._error("the value goes on in a line that is not indented", _INDENT_IT)

    def _as_key(self, value: Value) -> str:
        if not isinstance(value, str):
            raise self._error("a list or map is used as a key", _QUOTE_IT)
        return value

    def _refuse_repeat(self, key: str, entries: dict[str, Value]) -> None:
        if key in entries:
            raise self._error(f"the key {quoted(key)} is given twice", "keep one")

    def _descend(self) -> None:
        self.depth += 1
        if self.depth > DEPTH_LIMIT:
            message = f"it is nested over the limit of {DEPTH_LIMIT} levels"
            raise self._error(message, "flatten it", UNSUPPORTED)

    def _peek(self) -> str:
        return self.text[self.at : self.at + 1] or "\n"

    def _take(self, pattern: re.Pattern[str]) -> str:
        found = pattern.match(self.text, self.at)
        if not found:
            return ""
        self.at = found.end()
        return found[0]

    def _error(self, message: str, cure: str, kind: str = MALFORMED) -> YamlError:
        return YamlError(message, cure, min(self.at, len(self.text) - 1), kind)


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _fold(lines: list[str]) -> str:
    """Join the lines of a `>` scalar. Breaks around a more indented line are kept."""
    parts, previous, blanks = [], "", 0
    for line in lines:
        if not line:
            blanks += 1
            continue
        if not previous:
            parts.append("\n" * blanks)
        elif previous[0] in " \t" or line[0] in " \t":
            parts.append("\n" * (blanks + 1))
        else:
            parts.append("\n" * blanks or " ")
        parts.append(line)
        previous, blanks = line, 0
    return "".join(parts)
