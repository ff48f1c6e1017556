"""Editing a host's settings files, and keeping all in them that is not Otto's."""

from __future__ import annotations

import json
import re
import sys
from typing import Any

from otto.errors import OttoError
from otto.graph.text import NotText, decode

Json = dict[str, Any]
_OUR_HOOK = r"otto(?:\.exe)?['\"]? hook (?:claude-code|codex|gemini)\b"
_TOML_BLOCK = r"(?s)(?:\r?\n)?# otto: begin\r?\n.*?# otto: end(?:\r?\n)?"


class JsonFile:
    def __init__(self, path: str, data: bytes | None) -> None:
        self._path, self._data = path, data
        try:
            self._text = decode(data or b"")[0]
            self.values = self._parse()
        except (NotText, ValueError, RecursionError) as error:
            raise self._unreadable(f"it is not plain JSON ({error})") from None
        if not isinstance(self.values, dict):
            raise self._unreadable("it is not a JSON object")

    def _parse(self) -> Any:
        return json.loads(self._text.strip() or "{}", object_pairs_hook=_without_repeats)

    def _unreadable(self, cause: str) -> OttoError:
        return OttoError(
            f"nothing was written, as {self._path} cannot be edited: {cause}",
            "mend it, then try again",
        )

    def set_hooks(self, wanted: dict[str, Json]) -> None:
        """Make Otto's hooks these groups, by event. One that is there already keeps its place."""
        events = self._section("hooks")
        for event in {**events, **wanted}:
            groups = events.get(event, [])
            if not isinstance(groups, list):
                if event in wanted:
                    raise self._unreadable(f"hooks.{event} is not a list")
                continue
            kept = [
                rest
                for group in groups
                if (rest := group if group == wanted.get(event) else _without_ours(group))
                is not None
            ]
            kept += [wanted[event]] if event in wanted and wanted[event] not in kept else []
            if kept or not groups:
                events[event] = kept
            else:
                del events[event]
        self._store("hooks", events)

    def set_server(self, wanted: Json | None) -> bool:
        """Add or remove the MCP entry. False if one of that name is somebody else's."""
        servers = self._section("mcpServers")
        old = servers.get("otto", {})
        if old and not (isinstance(old, dict) and "mcp" in old.get("args", ())):
            return False
        if wanted:
            servers["otto"] = old | wanted
        else:
            servers.pop("otto", None)
        self._store("mcpServers", servers)
        return True

    def _section(self, key: str) -> Json:
        if not isinstance(section := self.values.get(key, {}), dict):
            raise self._unreadable(f"{key} is not an object")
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


def _without_ours(group: Any) -> Any:
    """A group of handlers less Otto's, or None if it held nothing else."""
    handlers = group.get("hooks") if isinstance(group, dict) else None
    if not handlers or not isinstance(handlers, list):
        return group
    theirs = [
        one
        for one in handlers
        if not (isinstance(one, dict) and re.search(_OUR_HOOK, str(one.get("command"))))
    ]
    return {**group, "hooks": theirs} if theirs else None


def with_toml_server(path: str, data: bytes | None, wanted: Json | None) -> bytes | None:
    """The TOML with Otto's marked block added, replaced or taken out."""
    old = (data or b"").decode(errors="surrogateescape")
    text = re.sub(_TOML_BLOCK, "", old)
    if wanted and not re.search(r"(?m)^\s*\[mcp_servers\.\"?otto\"?\]", text):
        lines = [f"{key} = {_toml(value)}" for key, value in wanted.items()]
        block = "\n".join(["# otto: begin", "[mcp_servers.otto]", *lines, "# otto: end", ""])
        text = old if block in old else text + "\n" * bool(text) + block
    _require_toml(path, text)
    return (
        text.encode(errors="surrogateescape")
        if text or (old == text and data is not None)
        else None
    )


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_toml(item)}" for key, item in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)


def _require_toml(path: str, text: str) -> None:
    if sys.version_info >= (3, 11):  # an older Python has no parser for it
        import tomllib

        try:
            tomllib.loads(text)
        except ValueError as error:
            raise OttoError(
                f"nothing was written, as {path} would not be TOML ({error})",
                "mend it, then try again",
            ) from None
