"""A reference that git shows to be out of date."""

from collections.abc import Iterable
from typing import NamedTuple

from otto.text.display import quoted

# `otto review NODE keep` lists references under this key, or in a comment that starts with it.
KNOWN_GONE = "known_gone"
_SHORT_ID = 9
_MAX_CHANGES = 3  # in one warning


class Stale(NamedTuple):
    """`text` stands at this `line` and `column` of the node at `path`.

    `commit` removed what it names; it is empty if the removal is not committed. `new_text` is what
    to write now, if that is known, and `is_sure` says that `--fix` may write it.
    """

    path: str
    line: int
    column: int
    text: str
    subject: str  # the text for a message, as in `the make target "test"`
    written_in: str | None  # the commit at which the node came to name it, if there was one
    commit: str
    new_text: str
    is_sure: bool

    @property
    def message(self) -> str:
        when = f"in {self.commit[:_SHORT_ID]}" if self.commit else "by an uncommitted change"
        if not self.new_text:
            return f"{self.subject} was removed {when}"
        verb = "was renamed" if self.is_sure else "was probably renamed"
        return f"{self.subject} {verb} to {quoted(self.new_text)} {when}"

    @property
    def cure(self) -> str:
        if self.is_sure:
            return "write the new name, or let `--fix` do so"
        if self.new_text:
            return "check what the line says against the code, and reword it"
        return "say what is true now, or that it was removed"


def distinct(references: Iterable[Stale]) -> list[Stale]:
    """One of each reference that a line has more than once, as a link's label and target may be."""
    return list({(stale.path, stale.line, stale.text): stale for stale in references}.values())


def stale_warning(references: list[Stale], near: int = 1) -> list[str]:
    """One warning if a node has stale references. It spells out those nearest to a line."""
    ordered = sorted(references, key=lambda stale: abs(stale.line - near))
    changes = list(dict.fromkeys(stale.message for stale in ordered))
    if len(changes) > _MAX_CHANGES:
        rest = len(changes) - _MAX_CHANGES
        changes[_MAX_CHANGES:] = [f"and {rest} more, which `otto validate` lists"]
    return [f"the code has changed since this was written: {'; '.join(changes)}"] if changes else []
