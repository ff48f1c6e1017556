"""Where the wikilinks of Dendron and Obsidian differ from Otto's."""

from __future__ import annotations

from collections.abc import Mapping

from otto.text.markdown import blank
from otto.text.patterns import lazy_pattern

_DENDRON_SCHEME = "dendron://"
# A comment, a block of maths, or maths in a line, whose dollar signs touch it and are not prices.
_COMMENT_OR_MATHS = lazy_pattern(r"""(?sx)
    %% .*? %%
  | (?<!\\) \$\$ (?: (?!\n\n) . )*? \$\$
  | (?<![\\\w]) \$ (?![\s\d]) [^$\n]{1,500} (?<![\s\\]) \$ (?!\w)
""")


def is_dendron_note(fields: Mapping[str, object]) -> bool:
    """Whether this is the frontmatter that Dendron gives to each of its notes."""
    updated = str(fields.get("updated"))
    is_in_milliseconds = updated.isdigit() and len(updated) == 13
    return "id" in fields and (is_in_milliseconds or {"title", "desc"} <= fields.keys())


def is_label_first(second_part: str, in_dendron_note: bool) -> bool:
    """Whether a wikilink is surely Dendron's `[[label|target]]`, given what follows its bar."""
    second_part = second_part.strip()
    return bool(second_part) and (in_dendron_note or second_part.startswith(_DENDRON_SCHEME))


def foreign_target(first_part: str, second_part: str, in_dendron_note: bool) -> str:
    """A wikilink's target in another tool's file. If either part could be it: `first|second`."""
    if is_label_first(second_part, in_dendron_note):
        return second_part.strip()
    return "|".join(filter(None, (first_part.strip(), second_part.strip())))


def split_vault(target: str) -> tuple[str, str]:
    """A target's vault, if it names one, and the rest: `dendron://main/a` gives `main` and `a`."""
    if not target.startswith(_DENDRON_SCHEME):
        return "", target
    vault, _, rest = target.removeprefix(_DENDRON_SCHEME).partition("/")
    return vault, rest


def without_comments_and_maths(prose: str) -> str:
    """The prose with `%% comments %%` and `$maths$` blanked out. Offsets and line ends stay."""
    if "%%" not in prose and "$" not in prose:
        return prose
    return _COMMENT_OR_MATHS.sub(lambda match: blank(match[0]), prose)
