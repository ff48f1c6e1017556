"""What is wrong with a graph, as values."""

from typing import NamedTuple

ERROR = "error"
WARNING = "warning"


class Finding(NamedTuple):
    """One broken law. `path` is relative to the graph, and `line` counts from 1."""

    law: str
    level: str
    path: str
    line: int
    message: str
    cure: str
