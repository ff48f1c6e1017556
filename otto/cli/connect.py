"""The commands that connect a memory to a host, and so are no methods of it."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from otto import Memory, Written


def install(
    memory: Memory,
    host: str,
    recall: bool,
    allow_writes: bool,
    remove: bool,
    dry_run: bool,
    layout: str | None = None,
) -> Written:
    from otto.hosts.install import install

    root = None if remove else memory.dir
    return install(root, layout, host, recall, allow_writes, dry_run)


def mcp(memory: Memory, allow_writes: bool, http: int | None = None) -> None:
    from otto.hosts.mcp.tools import serve

    memory.recent()  # a wrong folder is better said now than at every call
    serve(memory, allow_writes, http)
