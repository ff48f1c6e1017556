"""Otto's extensions to `fnmatch` globs: `{a,b}` choices, and literal brackets as in `[id]`."""

from __future__ import annotations

import re
from fnmatch import fnmatchcase

_MAX_CHOICES = 1000  # as in Claude Code


def fnmatch_patterns(glob: str) -> list[str]:
    """The `fnmatch` patterns that a glob expands to. It matches whatever any of them matches.

    Braces and brackets also match literally, since commands and paths contain them.

    >>> fnmatch_patterns("*.{key,pem}")
    ['*.{key,pem}', '*.key', '*.pem']
    >>> fnmatch_patterns("app/[id]/*")
    ['app/[id]/*', 'app/[[]id]/*']
    """
    globs = [glob, *expand_braces(glob)] if "{" in glob else [glob]
    if "[" in glob:
        # Every bracket may be literal, or just those that start a name, as in `[id]/v[12]`.
        # `[[]` is how `fnmatch` writes a literal `[`.
        for brackets in (r"\[", r"(?<![^/\s*\[])\["):
            globs += [re.sub(brackets, "[[]", plain) for plain in globs if "[[]" not in plain]
    return list(dict.fromkeys(globs))


def fits_branch(branch: str, globs: list[str]) -> bool:
    """Whether a branch fits one of the globs. "", which stands for no branch, fits none."""
    patterns = [pattern for glob in globs for pattern in fnmatch_patterns(glob)]
    return bool(branch) and any(fnmatchcase(branch, pattern) for pattern in patterns)


def fits_path(glob: str, path: str) -> bool:
    """Whether a glob fits a relative path, or a folder above it, as it would in a .gitignore.

    `*` stays within one name, and `**` stands for any folders. A glob with no slash before its end
    fits at any depth.

    >>> [fits_path(glob, "src/db/a.py") for glob in ("src/**/*.py", "*.py", "db/", "src/*.py")]
    [True, True, True, False]
    """
    names = path.split("/")
    for pattern in fnmatch_patterns(glob):
        parts = pattern.removeprefix("./").strip("/").split("/")
        matched = {0} if "/" in pattern.rstrip("/") else set(range(len(names)))  # counts of names
        for part in parts:
            if part == "**":
                matched = set(range(min(matched, default=len(names) + 1), len(names) + 1))
            else:
                matched = {n + 1 for n in matched if n < len(names) and fnmatchcase(names[n], part)}
        if matched:
            return True
    return False


def expand_braces(glob: str) -> list[str]:
    """`*.{py,sql}` gives `*.py` and `*.sql`. With too many choices, the braces become `*`."""
    globs: list[str] = []
    pending = [glob]
    while pending:
        if len(globs) + len(pending) > _MAX_CHOICES:
            return [re.sub(r"\{.*\}", "*", glob)]
        pattern = pending.pop(0)
        if braces := re.search(r"\{([^{},]*,[^{}]*)\}", pattern):
            before, after = pattern[: braces.start()], pattern[braces.end() :]
            pending += [before + choice + after for choice in _choices(braces[1])]
        else:
            globs.append(pattern)
    return globs


def _choices(listed: str) -> list[str]:
    """The choices between braces: `py, sql` gives `py` and `sql`.

    Spaces are kept if the first choice is empty or starts with one: `pytest{, *}` needs its space.
    """
    choices = listed.split(",")
    return [choice.lstrip() for choice in choices] if choices[0][:1].strip() else choices


def split_at_commas(text: str) -> list[str]:
    """Split outside braces and brackets: `*.{py,sql},docs` gives `*.{py,sql}` and `docs`."""
    items = [""]
    depth = 0
    for char in text:
        if char in "{[":
            depth += 1
        elif char in "}]":
            depth -= 1
        if char == "," and depth <= 0:
            items.append("")
        else:
            items[-1] += char
    return items
