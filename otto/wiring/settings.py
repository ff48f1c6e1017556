"""Editing a host's JSON settings, and keeping all in them that is not Otto's."""

from __future__ import annotations

import json
import re
from typing import Any

from otto.errors import NotWritten, OttoError
from otto.text.decoding import NotText, decode, invalid_byte_in
from otto.wiring.hook_line import HookLine, is_otto, parse_line
from otto.wiring.json_text import with_value, without_comments

Json = dict[str, Any]
_SERVER_SWITCHES = ("--personal", "--allow-writes")


def cannot_edit(path: str, cause: str, cure: str = "fix it, then try again") -> OttoError:
    return NotWritten(f"{path} cannot be edited: {cause}", cure)


class JsonFile:
    """A settings file that is being edited. `data` is its bytes, or None if it is not there."""

    def __init__(self, path: str, data: bytes | None, allows_comments: bool = False) -> None:
        self._path = path
        self._data = data
        try:
            self._text = decode(data or b"")
            self._plain = without_comments(self._text) if allows_comments else self._text
            self.values = self._parse()
        except (NotText, ValueError, RecursionError) as error:
            raise cannot_edit(self._path, f"it is not plain JSON ({error})") from None
        if invalid := invalid_byte_in(data or b""):
            raise cannot_edit(f"{path}:{invalid.line}", invalid.message, invalid.cure)
        if not isinstance(self.values, dict):
            raise cannot_edit(self._path, "it is not a JSON object")

    def _parse(self) -> Any:
        text = self._plain if self._plain.strip() else "{}"
        return json.loads(text, object_pairs_hook=_without_repeats)

    def our_hooks(self) -> dict[str, HookLine]:
        """The hooks that `install` wrote, by event."""
        return {
            event: line
            for event, entries in self._events().items()
            for entry in entries
            for line in map(_our_line, _handlers_in(entry))
            if line
        }

    def has_users_otto_hook(self) -> bool:
        """Whether a hook that `install` did not write runs `otto hook`."""
        entries = [entry for entries in self._events().values() for entry in entries]
        return bool(re.search(r"\botto\W* hook ", json.dumps([*map(_without_ours, entries)])))

    def set_hooks(self, wanted: dict[str, Json], version: int = 0) -> None:
        """Make Otto's hooks these entries, by event. One that is there already keeps its place.

        A `version` is set along with them, and goes when it is all that they leave.
        """
        had_hooks = bool(self.our_hooks())
        if version and wanted:
            self.values.setdefault("version", version)
        events = self._section("hooks")
        for event in {**events, **wanted}:
            entries = events.get(event, [])
            if not isinstance(entries, list):
                if event in wanted:
                    raise cannot_edit(self._path, f"hooks.{event} is not a list")
                continue
            kept = _replace_ours(entries, wanted.get(event))
            if kept or not entries:
                events[event] = kept
            else:
                del events[event]
        self._store("hooks", events)
        if had_hooks and self.values == {"version": version}:
            self.values.clear()

    def set_server(self, wanted: Json | None) -> bool:
        """Add or remove the MCP entry. False if one of that name is somebody else's."""
        servers = self._section("mcpServers")
        old = servers.get("otto", {})
        if "otto" in servers and not _is_our_server(old):
            return False
        if wanted:
            servers["otto"] = _without_clone(old) | wanted
        else:
            servers.pop("otto", None)
        self._store("mcpServers", servers)
        return True

    def _events(self) -> dict[str, list[Any]]:
        events = self._section("hooks").items()
        return {event: entries for event, entries in events if isinstance(entries, list)}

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
        """The new bytes, laid out as the old were. None once nothing is left in it."""
        if self.values == self._parse():
            return self._data
        if not self.values and self._plain == self._text:
            return None
        text = self._text if self._plain.strip() else f"{self._text}\n{{}}\n".lstrip()
        text = with_value(text, self.values)
        if self._data and b"\r" in self._data:
            text = text.replace("\n", "\r\n")
        return text.encode(errors="backslashreplace")


def _without_repeats(pairs: list[tuple[str, Any]]) -> Json:
    """A JSON object. One with a key twice is refused, since it is not clear which counts."""
    if len(dict(pairs)) < len(pairs):
        raise ValueError("a key is given twice")
    return dict(pairs)


def _replace_ours(entries: list[Any], ours: Json | None) -> list[Any]:
    """The entries of one event, with `ours` in place of any other hooks of Otto's."""
    kept = []
    for entry in entries:
        remainder = entry if entry == ours else _without_ours(entry)
        if remainder is not None:
            kept.append(remainder)
    if ours and ours not in kept:
        kept.append(ours)
    return kept


def _handlers_in(entry: Any) -> list[Any]:
    """An event's entry is a group of handlers, or for some hosts a handler itself."""
    handlers = entry.get("hooks") if isinstance(entry, dict) else None
    return handlers if handlers and isinstance(handlers, list) else [entry]


def _without_ours(entry: Any) -> Any:
    """An entry less Otto's handlers, or None if it held nothing else."""
    handlers = _handlers_in(entry)
    theirs = [handler for handler in handlers if not _our_line(handler)]
    if theirs == handlers:
        return entry
    return {**entry, "hooks": theirs} if theirs else None


def _our_line(handler: Any) -> HookLine | None:
    return parse_line(str(handler.get("command"))) if isinstance(handler, dict) else None


def _is_our_server(entry: Any) -> bool:
    """Whether an MCP entry runs `otto mcp` as `install` would have it run."""
    args = entry.get("args") if isinstance(entry, dict) else None
    if not isinstance(args, list) or "mcp" not in args:
        return False
    index = args.index("mcp")
    flags = args[index + 1 :]
    has_our_flags = flags[:1] == ["--dir"] or all(flag in _SERVER_SWITCHES for flag in flags)
    return has_our_flags and is_otto([str(word) for word in (entry.get("command"), *args[:index])])


def _without_clone(server: Json) -> Json:
    """An MCP entry less the PYTHONPATH by which an earlier release ran Otto from a clone."""
    env = server.get("env")
    if not isinstance(env, dict) or server["args"][:1] != ["-m"]:
        return server
    theirs = {name: value for name, value in env.items() if name != "PYTHONPATH"}
    others = {key: value for key, value in server.items() if key != "env"}
    return others | {"env": theirs} if theirs else others
