"""When a host loads a rule file: always, for some paths, or when the model asks for it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from otto.catalog.node import Node
from otto.text.frontmatter import body_offset
from otto.text.globs import expand_braces, split_at_commas

_EVERY_FILE = {"**", "**/*"}


class RuleFolder(NamedTuple):
    """A folder of a project in which one host looks for rule files."""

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


def rule_folder_of(path: str) -> tuple[str, RuleFolder] | None:
    """For a rule file: the prefix of the folder that it is for, such as `api/`, and its kind."""
    for folder in RULE_FOLDERS:
        outer, is_inside, _ = f"/{path}".partition(f"/{folder.path}/")
        if is_inside and path.endswith(folder.suffix):
            return f"{outer}/"[1:], folder
    return None


def scope_of(folder: RuleFolder, node: Node, text: str) -> tuple[bool, list[str]]:
    """Whether the rule is always loaded, and if not, the globs of the files that it is for."""
    globs = []
    for glob in written_globs(folder, node, text):
        globs += expand_braces(f"{glob}**" if glob.endswith("/") else glob)
    if node.text_of("alwaysApply").lower() == "true" or _EVERY_FILE.intersection(globs):
        return True, []
    return folder.loads_unscoped and not globs, list(dict.fromkeys(globs))


def written_globs(folder: RuleFolder, node: Node, text: str) -> list[str]:
    """A rule's globs, with their braces: `./src/, "*.{py,sql}"` gives `src/` and `*.{py,sql}`."""
    return [glob for glob in _items(folder, node, text) if not glob.startswith("!")]


def exclusions(folder: RuleFolder, node: Node, text: str) -> list[str]:
    """A rule's globs that start with `!`, which name the files that it is not for."""
    globs = [glob for glob in _items(folder, node, text) if glob.startswith("!")]
    return [f"{glob}**" if glob.endswith("/") else glob for glob in globs]


def _items(folder: RuleFolder, node: Node, text: str) -> Iterator[str]:
    for value in node.list_of(folder.key) or _unparsed_values(folder.key, text):
        for item in split_at_commas(value):
            if glob := item.strip().strip("\"'").removeprefix("./").lstrip("/"):
                yield glob


def _unparsed_values(key: str, text: str) -> list[str]:
    """The values of a key that is not valid YAML, as `globs: **/*.sql` is not."""
    entry = re.search(rf"(?m)^{key}:(.*(?:\n *- .*)*)", text[: body_offset(text)])
    if not entry:
        return []
    values = [value.strip() for value in re.split(r"\n *- ", entry[1])]
    values = [re.sub(r"^\[(.*)\]$", r"\1", value) for value in values]
    return [value for value in values if value not in ("null", "~")]
