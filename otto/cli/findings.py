"""A validation as text, as GitHub annotations and as SARIF."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from otto import __version__
from otto.cli.output import from_here, palette
from otto.files import relative, upward
from otto.graph.findings import ERROR
from otto.text.display import counted, listed, printable

if TYPE_CHECKING:
    from otto import Finding, Memory, Validation, Wrapped


def text(result: Validation, memory: Memory) -> Iterator[str]:
    yield result.diff
    yield from lines(result.findings, memory)
    yield summary(result)


def lines(findings: list[Finding], memory: Memory) -> Iterator[str]:
    prefix, levels = from_here(memory.dir), palette()
    for law, level, path, line, message, cure in findings:
        yield f"{printable(prefix + path)}:{line}: {levels[level]} {law}: {message}; {cure}\n"


def summary(result: Validation | Wrapped) -> str:
    errors = sum(finding.level == ERROR for finding in result.findings)
    verdict = f"{counted(errors, 'error')}, {counted(len(result.findings) - errors, 'warning')}"
    size = f"{counted(result.nodes, 'node')} ({result.layout}), boot ≈{result.boot.tokens:,} tokens"
    if base := getattr(result, "base_boot", None):
        size += f" ({result.boot.tokens - base.tokens:+,} since the base)"
    wrote = (
        f"; {'would write' if result.diff else 'wrote'} {listed(result.written)}"
        if result.written
        else ""
    )
    return f"{size}: {verdict if result.findings else 'sound'}{wrote}\n"


def github(result: Validation, memory: Memory) -> Iterator[str]:
    prefix = _from_repository(memory.dir)
    for law, level, path, line, message, cure in result.findings:
        file = _escape(prefix + path).replace(":", "%3A").replace(",", "%2C")
        yield f"::{level} file={file},line={line},title={law}::{_escape(f'{message}; {cure}')}\n"
    yield summary(result)


def _escape(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def sarif(result: Validation, memory: Memory) -> Iterator[str]:
    """One run, whose results are written one by one so that they are never all held as JSON."""
    import json
    from urllib.parse import quote

    prefix = _from_repository(memory.dir)
    driver = {"name": "otto", "version": __version__, "rules": _rules()}
    yield '{"version": "2.1.0", "$schema": "https://json.schemastore.org/sarif-2.1.0.json",\n'
    yield f' "runs": [{{"tool": {json.dumps({"driver": driver})},\n  "results": ['
    for index, (law, level, path, line, message, cure) in enumerate(result.findings):
        uri = quote(prefix + path, errors="surrogateescape")
        place = {"artifactLocation": {"uri": uri}, "region": {"startLine": line}}
        # In a SARIF message, square brackets make a link.
        words = f"{message}; {cure}".replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]")
        entry = {"ruleId": law, "level": level, "message": {"text": words}}
        entry_with_place = {**entry, "locations": [{"physicalLocation": place}]}
        yield f"{',' if index else ''}\n   {json.dumps(entry_with_place)}"
    yield "]}]}\n"


def _rules() -> list[dict[str, object]]:
    from otto.laws import LAWS

    return [
        {
            "id": law.id,
            "shortDescription": {"text": law.manual[0]},
            "fullDescription": {"text": " ".join(law.manual)},
            "help": {"text": " ".join(law.manual)},
            "defaultConfiguration": {"level": law.level},
        }
        for law in LAWS.values()
    ]


def _from_repository(root: str) -> str:
    """The prefix that makes a path of the graph relative to its repository, as GitHub wants."""
    for folder in upward(root):
        if os.path.exists(os.path.join(folder, ".git")):
            path = relative(root, folder)
            return "" if path == "." else path + "/"
    return from_here(root)
