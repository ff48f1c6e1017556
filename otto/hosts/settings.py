"""Editing a host's JSON settings, and keeping all in them that is not Otto's."""

from __future__ import annotations

import json
import re
import shlex
from typing import Any

from otto.errors import OttoError
from otto.text.decoding import NotText, decode

Json = dict[str, Any]
# A command as `install` writes it: words as `shlex.quote` gives them, and no shell syntax.
_WORD = r"""(?:[\w@%+=:,./-]|'[^']*'|"'")+"""
_OUR_HOOK = (
    rf"(?:PYTHONPATH={_WORD} )?(?P<program>{_WORD}(?: -m otto)?) hook (?:claude-code|codex|gemini)"
    rf"(?: --recall| --(?:dir|layout|room) {_WORD})*"
)


def cannot_edit(path: str, cause: str, cure: str = "mend it, then try again") -> OttoError:
    return OttoError(f"nothing was written, as {path} cannot be edited: {cause}", cure)


class JsonFile:
    def __init__(self, path: str, data: bytes | None) -> None:
        self._path, self._data = path, data
        try:
            self._text = decode(data or b"")[0]
            self.values = self._parse()
        except (NotText, ValueError, RecursionError) as error:
            raise cannot_edit(self._path, f"it is not plain JSON ({error})") from None
        if not isinstance(self.values, dict):
            raise cannot_edit(self._path, "it is not a JSON object")

    def _parse(self) -> Any:
        return json.loads(self._text.strip() or "{}", object_pairs_hook=_without_repeats)

    def set_hooks(self, wanted: dict[str, Json]) -> bool:
        """Make Otto's hooks these groups, by event. One that is there already keeps its place.

        False if a hook of the user's own runs Otto too.
        """
        events = self._section("hooks")
        for event in {**events, **wanted}:
            groups = events.get(event, [])
            if not isinstance(groups, list):
                if event in wanted:
                    raise cannot_edit(self._path, f"hooks.{event} is not a list")
                continue
            kept = _with_only(wanted.get(event), groups)
            if kept or not groups:
                events[event] = kept
            else:
                del events[event]
        self._store("hooks", events)
        others = [groups for groups in events.values() if isinstance(groups, list)]
        left = [_without_ours(group) for groups in others for group in groups]
        return not re.search(r"\botto\W* hook ", json.dumps(left))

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
        if not isinstance(section := self.values.get(key, {}), dict):
            raise cannot_edit(self._path, f"{key} is not an object")
        return dict(section)

    def _store(self, key: str, section: Json) -> None:
        if section:
            self.values[key] = section
        elif self.values.get(key):
            del self.values[key]

    @property
    def data(self) -> bytes | None:
        """The new bytes, indented as the old were. None once nothing is left in it."""
        if self.values == self._parse():
            return self._data
        indent = re.search(r"\n([ \t]+)\S", self._text)
        text = json.dumps(self.values, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"
        text = text.replace("\n", "\r\n") if b"\r" in (self._data or b"") else text
        return text.encode(errors="backslashreplace") if self.values else None


def _without_repeats(pairs: list[tuple[str, Any]]) -> Json:
    if len(dict(pairs)) < len(pairs):
        raise ValueError("a key is given twice")
    return dict(pairs)


def _with_only(ours: Json | None, groups: list[Any]) -> list[Any]:
    """The groups of one event, with no hook of Otto's but those of this group."""
    rests = (group if group == ours else _without_ours(group) for group in groups)
    kept = [rest for rest in rests if rest is not None]
    return kept if ours is None or ours in kept else [*kept, ours]


def _without_ours(group: Any) -> Any:
    """A group of handlers less Otto's, or None if it held nothing else."""
    handlers = group.get("hooks") if isinstance(group, dict) else None
    if not handlers or not isinstance(handlers, list):
        return group
    theirs = [one for one in handlers if not _is_our_hook(one)]
    return {**group, "hooks": theirs} if theirs else None


def _is_our_hook(handler: Any) -> bool:
    found = isinstance(handler, dict) and re.fullmatch(_OUR_HOOK, str(handler.get("command")))
    return bool(found and _is_otto(shlex.split(found["program"])))


def _is_our_server(entry: Any) -> bool:
    args = entry.get("args") if isinstance(entry, dict) else None
    if not isinstance(args, list) or "mcp" not in args:
        return False
    at = args.index("mcp")
    return args[at + 1 : at + 2] == ["--dir"] and _is_otto([str(entry.get("command")), *args[:at]])


def _is_otto(program: list[str]) -> bool:
    is_script = re.search(r"(?i)(?:^|[/\\])otto(?:\.exe)?$", program[0])
    return program[1:] == ([] if is_script else ["-m", "otto"])
