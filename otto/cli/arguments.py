"""The kinds of argument that commands take."""

from __future__ import annotations

import argparse
import sys
from typing import Any

from otto.errors import OttoError
from otto.files import FILE_LIMIT, portable
from otto.text.decoding import NotText, decode
from otto.text.display import quoted
from otto.text.fields import LIST_KEYS, PROSE_KEYS, Value
from otto.text.frontmatter import read_frontmatter

Argument = tuple[str, dict[str, Any]]
# These go to `Memory` itself, and not to a command's method.
MODEL_SETTINGS = ("model", "model_url", "embedding_model", "embedding_url")


def argument(name: str, help: str, **details: Any) -> Argument:
    return name, {"help": help, "type": portable, **details}


def switch(name: str, help: str) -> Argument:
    return name, {"help": help, "action": "store_true"}


def repeated(name: str, help: str, metavar: str, **details: Any) -> Argument:
    return argument(name, f"{help} (may be repeated)", action="append", metavar=metavar, **details)


def several(name: str, help: str, metavar: str) -> Argument:
    return argument(name, help, nargs="+", action="extend", metavar=metavar)


class SomeOrAll(argparse.Action):
    """A flag that takes names, and with none means all."""

    def __call__(self, parser: Any, options: Any, values: Any, flag: Any = None) -> None:
        earlier = getattr(options, self.dest) or []
        setattr(options, self.dest, earlier is True or not values or earlier + values)


def text(name: str, help: str, metavar: str = "TEXT") -> Argument:
    return argument(name, f"{help}; - reads standard input", type=_text, metavar=metavar)


def _text(given: str) -> str:
    if given != "-":
        return portable(given)
    if sys.stdin is None or sys.stdin.closed:
        raise OttoError("standard input is closed, or was read already", "use - for one text only")
    with sys.stdin.buffer as stream:
        data = stream.read(FILE_LIMIT + 1)
    if len(data) > FILE_LIMIT:
        raise OttoError("standard input is over the limit of 64 MiB", "shorten it")
    try:
        return decode(data)[0]
    except NotText as error:
        raise OttoError(f"cannot read standard input: {error}", "give it as UTF-8") from None


def assignment(given: str) -> tuple[str, Value]:
    """`KEY=VALUE`. The value is text, unless it is a list in brackets and the key is not prose."""
    key, equals, value = portable(given).partition("=")
    if not equals:
        raise OttoError(f"--set {quoted(key)} has no value", "write --set KEY=VALUE")
    if key not in PROSE_KEYS and value.startswith("[") and not value.startswith("[["):
        fields, _, faults = read_frontmatter(f"---\nvalue: {value}\n---\n")
        if fields and not faults:
            return key, fields["value"]
        if key in LIST_KEYS and value.endswith("]"):
            raise OttoError(f"the list for {key} is not YAML", 'quote its items: ["*a*", "b"]')
    return key, value
