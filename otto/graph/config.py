"""graph.config.json: the settings, their defaults, and what is wrong with a user's file."""

import re
from typing import Any, NamedTuple

from otto.errors import reason
from otto.graph.files import read_optional
from otto.graph.layouts import CONFIG
from otto.text.decoding import NotText, decode
from otto.text.display import quoted
from otto.text.lines import line_at
from otto.text.names import nearest
from otto.text.problems import Problem, encoding_problems, parse_problem

LEVELS = ("off", "warning", "error")
SIGNALS = ("auto", "atime", "ledger")
_COMMENT_KEY_STARTS = ("$", "_", "//")


class Config(NamedTuple):
    """The settings of one graph. In the file, each name is in camelCase."""

    core_token_cap: int = 2800
    core_line_cap: int = 200
    core_byte_cap: int = 12288
    node_byte_cap: int = 24576
    desc_byte_cap: int = 400
    tripwire_token_cap: int = 600
    note_list_token_cap: int = 1200
    file_note_token_cap: int = 2700
    boot_byte_cap: int = 40000
    state_stale_days: float = 7.0
    allow_forward_links: bool = False
    external_link_dirs: tuple[str, ...] = ()
    exclude_dirs: tuple[str, ...] = ()
    review_after_days: float = 90.0
    review_queue_max: int = 10
    hot_days: float = 7.0
    half_life_days: float = 14.0
    broken_promise_min_fires: int = 3
    rollup_week_share: float = 0.18
    rollup_month_share: float = 0.07
    rollup_year_share: float = 0.02
    rollup_min_bytes: int = 400
    dream_min_days: int = 3
    dream_min_credits: int = 3
    dream_max_proposals: int = 20
    signal: str = "auto"
    laws: dict[str, str] = {}  # noqa: RUF012 (never changed)
    check_code: bool = False
    ask_at_turn_end: bool = True


DEFAULTS = Config()


def load_config(root: str) -> tuple[Config, list[Problem]]:
    """The graph's settings and their problems. An invalid setting keeps its default."""
    try:
        data = read_optional(root, CONFIG) or b""
        config, problems = _parse_config(decode(data))
    except (OSError, NotText) as error:
        return _defaults_because(1, reason(error), "save it as UTF-8, readable by this user")
    return config, problems + encoding_problems(data)


def setting_name(field: str) -> str:
    """A field's name in the file: `core_line_cap` gives `coreLineCap`."""
    first, *rest = field.split("_")
    return first + "".join(map(str.title, rest))


def line_of_setting(text: str, key: str) -> int:
    """The first line of a JSON text that has this key, or 1."""
    found = re.search(rf'"{re.escape(key)}"\s*:', text)
    return line_at(text, found.start()) if found else 1


def _parse_config(text: str) -> tuple[Config, list[Problem]]:
    if not text.strip():
        return DEFAULTS, []
    import json  # it takes 1.5 ms, and many graphs have no settings

    try:
        given = json.loads(text, object_pairs_hook=_reject_duplicate_keys)
    except json.JSONDecodeError as error:
        cure = "write plain JSON: double quotes, no comments, no comma after the last item"
        return _defaults_because(error.lineno, f"it is not JSON ({error.msg})", cure)
    except _DuplicateKey as error:
        key = error.args[0]
        line = line_of_setting(text, key)
        return _defaults_because(line, f"{quoted(key)} is given twice", "keep one")
    except (RecursionError, ValueError):
        return _defaults_because(1, "a value is too deeply nested or too long", "simplify it")
    if not isinstance(given, dict):
        return _defaults_because(1, "it is not a JSON object", 'write it as {"nodeByteCap": 24576}')
    return _config_from(given, text)


def _config_from(given: dict[str, Any], text: str) -> tuple[Config, list[Problem]]:
    """The settings in a parsed file, and a problem for each unknown key or invalid value."""
    fields = {setting_name(field): field for field in Config._fields}
    values: dict[str, Any] = {}
    problems: list[Problem] = []
    for key, value in given.items():
        if key in fields:
            field = fields[key]
            requirement, is_met = _check_value(field, value)
            if is_met:
                kind = type(Config._field_defaults[field])
                values[field] = kind(value)  # a list becomes a tuple, and 7 may become 7.0
            else:
                message = f'"{key}" must be {requirement}, not {_describe(value)}'
                message += "; its default is used"
                cure = f"make it {requirement}"
                problems.append(parse_problem("config", line_of_setting(text, key), message, cure))
        elif not key.startswith(_COMMENT_KEY_STARTS):
            near = nearest(key, fields)
            cure = f'did you mean "{near}"?' if near else "remove it"
            message = f"{quoted(key)} is not a setting"
            line = line_of_setting(text, key)
            problems.append(parse_problem("unknown-setting", line, message, cure))
    return Config(**values), problems


def _check_value(field: str, value: Any) -> tuple[str, bool]:
    """What a setting must be, in words, and whether `value` meets that requirement."""
    kind = type(Config._field_defaults[field])
    is_number = type(value) in (int, float) and 0 <= value < 1e15  # so not NaN or infinity
    if field == "half_life_days":
        return "a number above 0", is_number and value > 0
    if field.endswith("_share"):
        return "a number from 0 to 1", is_number and value <= 1
    if kind is float:
        return "a number, 0 or more", is_number
    if kind is int:
        return "a whole number, 0 or more", is_number and value == int(value)
    if kind is bool:
        return "a boolean (true or false)", isinstance(value, bool)
    if kind is tuple:
        is_met = isinstance(value, list) and all(isinstance(item, str) for item in value)
        return "a list of strings", is_met
    if kind is dict:
        is_met = isinstance(value, dict) and all(level in LEVELS for level in value.values())
        return 'an object that maps law ids to "off", "warning" or "error"', is_met
    return '"auto", "atime" or "ledger"', value in SIGNALS  # `signal` is the only text setting


def _describe(value: Any) -> str:
    """A JSON value in words, for a message: `"a"` gives `the string "a"`."""
    if isinstance(value, str):
        return f"the string {quoted(value)}"
    if isinstance(value, list):
        return "this list"
    if isinstance(value, dict):
        return "this object"
    return "null" if value is None else str(value).lower()[:20]


class _DuplicateKey(Exception):
    """A key is given twice. `json` would silently keep the last value."""


def _reject_duplicate_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A JSON object's pairs as a dictionary. Raises if a key repeats, unless it is a comment."""
    entries: dict[str, Any] = {}
    for key, value in pairs:
        if key in entries and not key.startswith(_COMMENT_KEY_STARTS):
            raise _DuplicateKey(key)
        entries[key] = value
    return entries


def _defaults_because(line: int, cause: str, cure: str) -> tuple[Config, list[Problem]]:
    """The default settings, with a problem that says why the file's were not used."""
    message = f"{cause}; the default settings are used"
    return DEFAULTS, [parse_problem("config", line, message, cure)]
