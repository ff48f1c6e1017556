"""A file that is imported, and one that is not."""

import re
from typing import NamedTuple

from otto.catalog.node import Node
from otto.text.markdown import without_comments

IGNORED = "git ignores it; to import it, name it as the source"
# The ends of the line that takes the place of imported rules in the file that a host still loads.
REPLACEMENT_OPENING = "If the rules were not loaded, read"
REPLACEMENT_ENDING = "lists the other notes."
_REPLACEMENT = rf"(?s){REPLACEMENT_OPENING} .{{1,2000}}?{re.escape(REPLACEMENT_ENDING)}"


class SourceFile(NamedTuple):
    """`raw` is the file as written, and `text` what it holds as memory. Secrets are masked."""

    node: Node
    raw: str
    text: str
    is_loaded: bool = False  # its host loaded it at every start
    is_monolith: bool = False  # it may hold many subjects, and is cut at its headings
    is_announced: bool = False  # its host loaded its description, for the model to choose by
    lacks_include: bool = False  # a file that it includes was left behind
    globs: tuple[str, ...] = ()  # its host loaded it for these paths
    is_trimmed: bool = False  # its rules were moved to the graph, and a line now points there

    def with_rules_only(self) -> "SourceFile":
        """The file without HTML comments, and without the line that replaces trimmed rules."""
        text, count = re.subn(_REPLACEMENT, "", without_comments(self.text))
        return self._replace(text=text, is_trimmed=count > 0)


class LeftBehind(NamedTuple):
    """A file or a folder of the source that was not imported, and why."""

    path: str
    reason: str
