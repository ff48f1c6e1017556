"""A command's result as JSON."""

from __future__ import annotations

import json
from typing import Any

# `json` is five times slower when it indents, and nobody reads a longer result by eye.
_MOST_ITEMS_TO_INDENT = 1000


def json_of(fields: dict[str, Any]) -> str:
    """The fields as a JSON object: indented, or on one line if its lists are very long."""
    items = sum(len(value) for value in fields.values() if isinstance(value, list))
    indent = 2 if items <= _MOST_ITEMS_TO_INDENT else None
    plain = {key: _without_records(value) for key, value in fields.items()}
    return json.dumps(plain, ensure_ascii=False, indent=indent)


def _without_records(value: Any) -> Any:
    """The value with a dict in place of each named tuple, which `json` would write as a list."""
    if isinstance(value, list):
        return [_without_records(item) for item in value]
    if not hasattr(value, "_asdict"):
        return value
    fields = value._asdict()
    for key, field in fields.items():
        if isinstance(field, (list, tuple)):
            fields[key] = _without_records(field)
    return fields
