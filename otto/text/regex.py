"""Regular expressions that cost nothing until they are used."""

from __future__ import annotations

import re
from typing import cast


def lazy_pattern(source: str) -> re.Pattern[str]:
    """Like `re.compile`, but the pattern is compiled when one of its methods is first used.

    Compiling at import would slow every command, and most commands parse no file. Call the
    result's methods: functions such as `re.sub` do not accept it.
    """
    return cast("re.Pattern[str]", _LazyPattern(source))


class _LazyPattern:
    def __init__(self, source: str) -> None:
        self._source = source

    def __getattr__(self, name: str) -> object:
        attribute = getattr(re.compile(self._source), name)
        setattr(self, name, attribute)  # so that the next use does not come here
        return attribute
