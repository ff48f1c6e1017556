"""A quick proof that no `match` glob can fire, from the words that each glob needs."""

from __future__ import annotations

import json
import os
import re

from otto.catalog.stamps import cache_file, folder_stamp


def cannot_fire(root: str, tool_input: object) -> bool:
    """True only if the graph is as it was when its globs were noted, and none is near."""
    try:
        with open(cache_file(root, "watch"), "rb") as file:
            noted = json.load(file)
        if noted["root"] != root or noted["stamp"] is None or noted["stamp"] != folder_stamp(root):
            return False
        values = tool_input.values() if isinstance(tool_input, dict) else [tool_input]
        text = _bare(" ".join(map(str, values)))
        return not any(all(word in text for word in words) for words in noted["globs"])
    except (OSError, ValueError, LookupError, TypeError):
        return False


def note_globs(root: str, stamp: int | None, globs: list[str]) -> None:
    """`stamp` is that of the folder from before the globs were read."""
    from otto.catalog.cache import save_cache

    words = [re.split(r"\[.*\]|[*?\s/]", _bare(glob)) for glob in globs]
    noted = json.dumps({"root": root, "stamp": stamp, "globs": words})
    save_cache(cache_file(root, "watch"), [noted.encode()])


def forget_globs(root: str) -> None:
    """Make the next hook read the gotchas again, as when one is found outside gotchas/."""
    try:  # noqa: SIM105 (contextlib is slow to import)
        os.unlink(cache_file(root, "watch"))
    except OSError:
        pass


def _bare(text: str) -> str:
    """Without what the shell would take out of the middle of a word."""
    return text.replace("\\", "").replace('"', "").replace("'", "")
