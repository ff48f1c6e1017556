"""Writing to the terminal, or to whatever stands in for it."""

from __future__ import annotations

import itertools
import os
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TextIO

from otto.errors import OttoError, reason
from otto.files import is_inside, portable
from otto.text.display import printable

_COLOURS = {"error": "31", "warning": "33"}


def emit(pieces: Iterable[str]) -> None:
    """Write results to stdout. A reader that has gone away is no error."""
    try:
        _write(sys.stdout, pieces)
    except BrokenPipeError:
        return
    except OSError as error:
        raise OttoError(f"cannot write the output: {reason(error)}", "send it elsewhere") from error


def notify(notices: Iterable[str]) -> None:
    try:
        _write(sys.stderr, (f"otto: {printable(notice)}\n" for notice in notices))
    except OSError:
        return  # there is nowhere left to say so


class Progress:
    """Says on stderr how a long job is going. A short one passes in silence."""

    def __init__(self) -> None:
        self._last = time.monotonic()
        self._has_spoken = False

    def __call__(self, job: str, done: int, total: int) -> None:
        is_due = done > 0 and time.monotonic() - self._last >= 1
        if self._has_spoken if done == total else is_due:
            self._last, self._has_spoken = time.monotonic(), True
            notify([f"{job}: {done:,} of {total:,}"])


def fail(error: OttoError, as_json: bool) -> None:
    if as_json:
        try:
            _write(sys.stdout, json_of({"error": error.message, "cure": error.cure}))
            return
        except OSError:
            pass  # stderr may still be open
    notify([str(error)])


def _write(stream: TextIO | None, pieces: Iterable[str]) -> None:
    """Write UTF-8 with LF, whatever the locale and the system."""
    if stream is None:
        return
    rest = iter(pieces)
    try:
        while batch := list(itertools.islice(rest, 200)):
            data = memoryview("".join(batch).encode(errors="backslashreplace"))
            while data:  # an unbuffered stream may take only part
                data = data[stream.buffer.write(data) :]
        stream.buffer.flush()
    except OSError:
        # Otherwise Python would try the same bytes again as it exits, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        raise


def palette() -> dict[str, str]:
    """Each of a few words, in its colour if this is a terminal that wants colour."""
    wanted = sys.stdout and sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    if not wanted or os.environ.get("TERM") == "dumb":
        return {word: word for word in _COLOURS}
    return {word: f"\x1b[{code}m{word}\x1b[0m" for word, code in _COLOURS.items()}


def from_here(root: str) -> str:
    """The prefix that makes a path of the graph one that opens from the working folder."""
    here = os.path.realpath(".")
    path = portable(os.path.relpath(root, here) if is_inside(here, root) else root)
    return "" if path == "." else path.replace(os.sep, "/") + "/"


def table(rows: Sequence[Sequence[str]], align: str) -> Iterator[str]:
    """Rows in columns, each aligned by `<` or `>`."""
    rows = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    forms = [f"{side}{width}" for side, width in zip(align, widths, strict=False)]
    for row in rows:
        yield f"  {'  '.join(map(format, row, forms)).rstrip()}\n"


def more_rows(count: int) -> Iterator[str]:
    """The line under a table that was cut short."""
    if count > 0:
        yield f"  and {count:,} more, which --json lists\n"


def json_of(result: Any) -> Iterator[str]:
    """A result as JSON, with a line for each field and for each item of a list of records."""
    import json

    encode = json.JSONEncoder(ensure_ascii=False).encode
    fields = result if isinstance(result, dict) else result._asdict()
    for index, (key, value) in enumerate(fields.items()):
        yield f"{',' if index else '{'}\n  {encode(key)}: "
        if isinstance(value, list) and value and hasattr(value[0], "_asdict"):
            for place, item in enumerate(value):
                yield f"{',' if place else '['}\n    {encode(_plain(item))}"
            yield "\n  ]"
        else:
            yield encode(_plain(value))
    yield "\n}\n"


def _plain(value: Any) -> Any:
    """The value, with a dictionary for each record in it."""
    if hasattr(value, "_asdict"):
        fields = value._asdict()
        return fields | {key: _plain(one) for key, one in fields.items() if type(one) is list}
    return list(map(_plain, value)) if isinstance(value, list) else value
