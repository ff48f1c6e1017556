"""Adding an entry to today's episode, as `log` and `wrap --gist` do."""

from __future__ import annotations

from otto.edits.episodes import log
from otto.operations.writing import Writer, Written
from otto.store.local import branch_id
from otto.usage.log import agent_name


def log_entry(writer: Writer, text: str) -> Written:
    draft = writer.draft(f"log {text}")
    log(draft, text, branch_id(writer.graph.root, writer.dry_run), agent_name())
    return writer.commit(draft)
