"""Running a command line: its result is printed, and any failure becomes one message."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable
from typing import Any

from otto import output
from otto.cli.parser import Call, Help, parse
from otto.errors import OttoError, reason
from otto.layouts.finder import personal_folder
from otto.memory import Memory

FINE, FOUND, FAILED, INTERRUPTED = 0, 1, 2, 130
_STARTING_COMMANDS = ("init", "import")


def dispatch(argv: list[str]) -> int:
    """Run the command that the words name, and return the exit code."""
    try:
        return _run(argv)
    except OttoError as error:
        failure = error
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        failure = OttoError(place + reason(error), "fix that, then try again")
    except KeyboardInterrupt:
        return INTERRUPTED
    _report(failure, as_json="--json" in argv)
    return FAILED


def _run(argv: list[str]) -> int:
    try:
        call = parse(argv)
    except Help as request:
        output.emit([request.text])
        return FINE
    folder = _folder_of(call)
    memory = Memory(folder, progress=output.ProgressReporter(), with_personal=True, **call.settings)
    result = call.command.call(memory, call.options)
    if result is None:
        return FINE
    output.notify(result.notices)
    if call.format == "json":
        output.emit(_as_json(result._asdict()))
    else:
        output.emit(call.command.formats[call.format](result, memory))
    return FOUND if call.command.fails(result) else FINE


def _folder_of(call: Call) -> str | None:
    """The graph's folder, or None if it is to be looked for."""
    if not call.is_personal:
        return call.command.find_folder(call.folder) if call.command.find_folder else call.folder
    folder = personal_folder()
    if not folder:
        raise OttoError("OTTO_PERSONAL is empty, which turns your own graph off", "unset it")
    if not os.path.isdir(folder) and call.command.name not in _STARTING_COMMANDS:
        raise OttoError("you have no personal graph", "start one with `otto init --personal`")
    return folder


def _report(error: OttoError, as_json: bool) -> None:
    if as_json:
        try:
            output.write(sys.stdout, _as_json({"error": error.message, "cure": error.cure}))
            return
        except OSError:
            pass  # stderr may still be open
    output.notify([str(error)])


def _as_json(fields: dict[str, Any]) -> Iterable[str]:
    from otto.cli.json_output import json_of  # `json` is slow to import

    return [json_of(fields), "\n"]
