"""Editing a host's JSON settings, and keeping all in them that is not Otto's."""

from __future__ import annotations

import json
import re
import shlex
from typing import Any

from otto.errors import NotWritten, OttoError
from otto.hosts.known import HOSTS
from otto.text.decoding import LEGACY, NotText, decode

Json = dict[str, Any]
# A command as `install` writes it: words as `shlex.quote` gives them, and no shell syntax.
_WORD = r"""(?:[\w@%+=:,./-]|'[^']*'|"'")+"""
_HOST = "|".join(map(re.escape, HOSTS))
_OUR_HOOK = (
    rf"(?:PYTHONPATH={_WORD} )?(?P<program>{_WORD}(?: -m otto)?) hook (?:{_HOST})"
    rf"(?: --recall| --(?:dir|layout|room) {_WORD})*"
)


def cannot_edit(path: str, cause: str, cure: str = "mend it, then try again") -> OttoError:
    return NotWritten(f"{path} cannot be edited: {cause}", cure)


class JsonFile:
    """A settings file that is being edited. `data` is its bytes, or None if it is not there."""

    def __init__(self, path: str, data: bytes | None) -> None:
        self._path = path
        self._data = data
        try:
            self._text, encoding = decode(data or b"")
            self.values = self._parse()
        except (NotText, ValueError, RecursionError) as error:
            raise cannot_edit(self._path, f"it is not plain JSON ({error})") from None
        if encoding == LEGACY:  # it is written back as UTF-8, and so would keep a wrong guess
            raise cannot_edit(self._path, "it is not UTF-8", "save it as UTF-8, then try again")
        if not isinstance(self.values, dict):
            raise cannot_edit(self._path, "it is not a JSON object")

    def _parse(self) -> Any:
        return json.loads(self._text.strip() or "{}", object_pairs_hook=_without_repeats)

    def set_hooks(self, wanted: dict[str, Json]) -> None:
        """Make Otto's hooks these groups, by event. One that is there already keeps its place."""
        events = self._section("hooks")
        for event in {**events, **wanted}:
            groups = events.get(event, [])
            if not isinstance(groups, list):
                if event in wanted:
                    raise cannot_edit(self._path, f"hooks.{event} is not a list")
                continue
            kept = _replace_our_group(groups, wanted.get(event))
            if kept or not groups:
                events[event] = kept
            else:
                del events[event]
        self._store("hooks", events)

    def has_users_otto_hook(self) -> bool:
        """Whether a hook that `install` did not write runs `otto hook`."""
        events = [groups for groups in self._section("hooks").values() if isinstance(groups, list)]
        theirs = [_without_our_hooks(group) for groups in events for group in groups]
        return bool(re.search(r"\botto\W* hook ", json.dumps(theirs)))

    def set_server(self, wanted: Json | None) -> bool:
        """Add or remove the MCP entry. False if one of that name is somebody else's."""
        servers = self._section("mcpServers")
        old = servers.get("otto", {})
        if "otto" in servers and not _is_our_server(old):
            return False
        if wanted:
            servers["otto"] = old | wanted
            if "env" in wanted and isinstance(old.get("env"), dict):
                servers["otto"]["env"] = old["env"] | wanted["env"]
        else:
            servers.pop("otto", None)
        self._store("mcpServers", servers)
        return True

    def _section(self, key: str) -> Json:
        """A copy of the object under a key at the top level."""
        section = self.values.get(key, {})
        if not isinstance(section, dict):
            raise cannot_edit(self._path, f"{key} is not an object")
        return dict(section)

    def _store(self, key: str, section: Json) -> None:
        """Put a section back. One that this edit has emptied is removed."""
        if section:
            self.values[key] = section
        elif self.values.get(key):
            del self.values[key]

    @property
    def data(self) -> bytes | None:
        """The new bytes, indented as the old were. None once nothing is left in it."""
        if self.values == self._parse():
            return self._data
        if not self.values:
            return None
        indent = re.search(r"\n([ \t]+)\S", self._text)
        text = json.dumps(self.values, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"
        if self._data and b"\r" in self._data:
            text = text.replace("\n", "\r\n")
        return text.encode(errors="backslashreplace")


def _without_repeats(pairs: list[tuple[str, Any]]) -> Json:
    """A JSON object. One with a key twice is refused, since writing it back would lose a value."""
    if len(dict(pairs)) < len(pairs):
        raise ValueError("a key is given twice")
    return dict(pairs)


def _replace_our_group(groups: list[Any], ours: Json | None) -> list[Any]:
    """The groups of one event, with `ours` in place of any other hooks of Otto's."""
    kept = []
    for group in groups:
        remainder = group if group == ours else _without_our_hooks(group)
        if remainder is not None:
            kept.append(remainder)
    if ours and ours not in kept:
        kept.append(ours)
    return kept


def _without_our_hooks(group: Any) -> Any:
    """A group of handlers less Otto's, or None if it held nothing else."""
    handlers = group.get("hooks") if isinstance(group, dict) else None
    if not handlers or not isinstance(handlers, list):
        return group
    theirs = [handler for handler in handlers if not _is_our_hook(handler)]
    return {**group, "hooks": theirs} if theirs else None


def _is_our_hook(handler: Any) -> bool:
    """Whether a handler's command is exactly of the form that `install` writes."""
    if not isinstance(handler, dict):
        return False
    match = re.fullmatch(_OUR_HOOK, str(handler.get("command")))
    return match is not None and _is_otto(shlex.split(match["program"]))


def _is_our_server(entry: Any) -> bool:
    """Whether an MCP entry runs `otto mcp --dir ...`."""
    args = entry.get("args") if isinstance(entry, dict) else None
    if not isinstance(args, list) or "mcp" not in args:
        return False
    index = args.index("mcp")
    program = [str(entry.get("command")), *args[:index]]
    return _is_otto(program) and args[index : index + 2] == ["mcp", "--dir"]


def _is_otto(program: list[str]) -> bool:
    """Whether these words are the `otto` script alone, or `PYTHON -m otto`."""
    if re.search(r"(?i)(?:^|[/\\])otto(?:\.exe)?$", program[0]):
        return len(program) == 1
    return program[1:] == ["-m", "otto"]
