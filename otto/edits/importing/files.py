"""A file that is imported, and one that is not."""

from typing import NamedTuple

from otto.catalog.node import Node

IGNORED = "git ignores it; to import it, name it as the source"


class SourceFile(NamedTuple):
    """`raw` is the file as written, and `text` what it holds as memory. Secrets are masked."""

    node: Node
    raw: str
    text: str
    is_loaded: bool = False  # its host loaded it at every start
    is_monolith: bool = False  # it may hold many subjects, and is cut at its headings
    is_announced: bool = False  # its host loaded its description, for the model to choose by
    globs: tuple[str, ...] = ()  # its host loaded it for these paths
    is_trimmed: bool = False  # its rules were moved to the graph, and a line now points there


class LeftBehind(NamedTuple):
    """A file or a folder of the source that was not imported, and why."""

    path: str
    reason: str
