"""What a transcript says that an agent did, in terms that are the same for every host."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from otto.failures.result import UNFINISHED, Result

Record = dict[str, Any]
_SCRUBBED = "REDACTED"  # what tools that publish transcripts leave of an id


class Context:
    """What one agent has in view. A subagent has its own, and a compaction starts a new one."""

    def __init__(self, session: str) -> None:
        self.session = session
        self._told: set[str] = set()

    def first_time(self, occasion: str) -> bool:
        """True once for each occasion, as a warning is given."""
        is_new = occasion not in self._told
        self._told.add(occasion)
        return is_new


class Step:
    """A shell call, or an edit of files. `id` is the same in every file that repeats the step."""

    def __init__(
        self,
        id: str,
        context: Context,
        *,
        command: str = "",
        files: tuple[str, ...] = (),
        is_powershell: bool = False,
    ) -> None:
        self.id = id
        self.context = context
        self.command = command
        self.files = files
        self.is_powershell = is_powershell
        self.result = Result("", UNFINISHED)


class UnknownRecord(Exception):
    """The record is of no kind that this host is known to write."""


class TranscriptReader:
    """Turns the records of one file into steps. `session` stands until a record names one."""

    record_types: frozenset[str]  # every `type` that the host is known to write

    def __init__(self, session: str) -> None:
        self._context = Context(session)
        self._waiting: dict[str, Step] = {}  # for their results, by id

    @property
    def session(self) -> str:
        return self._context.session

    def read(self, record: Record) -> Iterator[Step]:
        """The steps that a record ends. Raises UnknownRecord."""
        raise NotImplementedError

    def unfinished(self) -> list[Step]:
        """At the end of the file, the steps that have no result."""
        return list(self._waiting.values())


def id_or(value: object, otherwise: str) -> str:
    """The value if it is an id that tells one thing from another, else `otherwise`."""
    return value if isinstance(value, str) and value not in ("", _SCRUBBED) else otherwise


def text_of(content: object) -> str:
    """A tool's output, which hosts give as a text or as a list of blocks."""
    if isinstance(content, list):
        return "\n".join(str(block.get("text", "")) for block in content)
    return content if isinstance(content, str) else ""
