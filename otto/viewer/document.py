"""Joining the page's files and its data into one document."""

from __future__ import annotations

import base64
import hashlib
import json
from importlib.resources import files
from string import Template
from typing import Any

SIGNATURE = b'<meta name="generator" content="otto view">'
_SCRIPTS = ("dom", "placing", "map", "steering", "cards", "reader", "finder", "main")


def html_of(data: dict[str, Any]) -> bytes:
    """With no `<` in its JSON no note can end that element, and the policy lets no other run."""
    style, script = _asset("page.css"), "".join(_asset(f"{name}.js") for name in _SCRIPTS)
    encoded = json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    policy = f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}"
    page = Template(_asset("page.html"))
    text = page.substitute(policy=policy, style=style, script=script, data=encoded)
    return text.encode(errors="replace")


def _asset(name: str) -> str:
    return (files("otto.viewer") / "page" / name).read_text("utf-8")


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
