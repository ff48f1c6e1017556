"""Joining the page's files and its data into one document."""

from __future__ import annotations

import base64
import hashlib
import io
import json
from importlib.resources import files
from string import Template
from typing import Any

SIGNATURE = b'<meta name="generator" content="otto view">'
_SCRIPTS = (
    "dom",
    "placing",
    "map",
    "labels",
    "steering",
    "cards",
    "markdown",
    "reader",
    "finder",
    "navigation",
    "main",
)


def html_of(data: dict[str, Any]) -> bytes:
    """The whole page, with its style, scripts and data inside it."""
    style = _asset("page.css") + _asset("markdown.css")
    script = "".join(_asset(f"{name}.js") for name in _SCRIPTS)
    # The browser runs only the style and script with these hashes, and loads nothing.
    policy = f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}"
    before, after = map(Template, _asset("page.html").split("$data"))
    page = io.BytesIO()  # The data is added piece by piece, which takes half the memory.
    page.write(before.substitute(policy=policy, style=style).encode())
    for piece in json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).iterencode(data):
        # With `<` escaped, a note cannot close the element that holds the data.
        page.write(piece.replace("<", "\\u003c").encode(errors="replace"))
    page.write(after.substitute(script=script).encode())
    return page.getvalue()


def _asset(name: str) -> str:
    return (files("otto.viewer") / "page" / name).read_text("utf-8")


def _hash(source: str) -> str:
    """A source's hash, as a Content-Security-Policy spells it."""
    digest = hashlib.sha256(source.encode()).digest()
    return f"'sha256-{base64.b64encode(digest).decode()}'"
