"""When a host loads a rule file: always, for some paths, or when the model asks for it."""

from __future__ import annotations

import re
from collections import deque
from typing import NamedTuple

from otto.catalog.node import Node
from otto.text.frontmatter import body_offset

_MOST_GLOBS = 1000  # as in Claude Code
_EVERY_FILE = {"**", "**/*"}


class RuleFolder(NamedTuple):
    path: str
    suffix: str  # of the files that the host reads there
    key: str  # the frontmatter key that holds the globs
    loads_unscoped: bool  # whether a rule with no globs is always loaded


RULE_FOLDERS = (
    RuleFolder(".claude/rules", ".md", "paths", loads_unscoped=True),
    RuleFolder(".cursor/rules", ".mdc", "globs", loads_unscoped=False),
    # Copilot does not say what a file with no `applyTo` does. Keeping it loaded loses nothing.
    RuleFolder(".github/instructions", ".instructions.md", "applyTo", loads_unscoped=True),
)


def scope_of(folder: RuleFolder, node: Node, text: str) -> tuple[bool, list[str]]:
    """Whether the rule is always loaded, and if not, the globs of the files that it is for."""
    written = node.list_of(folder.key) or _unparsed(folder.key, text)
    globs = [glob for item in written for part in _split(item) for glob in _expanded(part)]
    if node.text_of("alwaysApply").lower() == "true" or _EVERY_FILE.intersection(globs):
        return True, []
    return folder.loads_unscoped and not globs, list(dict.fromkeys(globs))


def _unparsed(key: str, text: str) -> list[str]:
    """The values of a key that is not valid YAML, as `globs: **/*.sql` is not."""
    entry = re.search(rf"(?m)^{key}:(.*(?:\n *- .*)*)", text[: body_offset(text)])
    if not entry:
        return []
    values = [value.strip() for value in re.split(r"\n *- ", entry[1])]
    values = [re.sub(r"^\[(.*)\]$", r"\1", value) for value in values]
    return [value for value in values if value not in ("null", "~")]


def _split(globs: str) -> list[str]:
    """Split at the commas that are outside braces."""
    parts, depth = [""], 0
    for char in globs:
        depth += (char == "{") - (char == "}")
        if char == "," and depth <= 0:
            parts.append("")
        else:
            parts[-1] += char
    bare = [part.strip().strip("\"'").removeprefix("./").lstrip("/") for part in parts]
    wanted = [glob for glob in bare if glob and not glob.startswith("!")]  # `match` cannot exclude
    return [f"{glob}**" if glob.endswith("/") else glob for glob in wanted]


def _expanded(glob: str) -> list[str]:
    """`*.{py,sql}` gives `*.py` and `*.sql`. With too many choices, `*` stands for them."""
    globs: list[str] = []
    waiting = deque([glob])
    while waiting:
        if len(globs) + len(waiting) > _MOST_GLOBS:
            return [re.sub(r"\{.*\}", "*", glob)]
        pattern = waiting.popleft()
        if braces := re.search(r"\{([^{}]*,[^{}]*)\}", pattern):
            before, after = pattern[: braces.start()], pattern[braces.end() :]
            waiting += [before + choice.strip() + after for choice in braces[1].split(",")]
        else:
            globs.append(pattern)
    return globs
