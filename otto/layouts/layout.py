"""What Otto needs to know of one way of keeping a memory."""

from __future__ import annotations

import os
import posixpath
import re

from otto.layouts.paths import MARKDOWN

TYPE_CHECKING = False  # the hooks around each tool call cannot afford `typing` or `datetime`
if TYPE_CHECKING:
    from datetime import date


class Layout:
    """The defaults are those of a plain folder of notes. Each layout overrides what differs."""

    name = "notes"
    # Only Otto's own layout is held to its conventions, gets generated files, and can be edited.
    is_ours = False
    # Whether the folder is a whole project, with the memory's files scattered among its code.
    is_project = False
    # Whether the notes may come from an editor with `%% comments %%` and `$maths$`.
    is_vault = False
    # The subfolder that holds the memory, if it is not the folder itself.
    home = ""
    # The laws that apply here, besides those that apply to any folder.
    laws: tuple[str, ...] = ("duplicate-name",)
    # Those of the laws for any folder that do not apply here.
    waived_laws: tuple[str, ...] = ()
    # How much of MEMORY.md the host loads, each as an amount and a unit of `text.lines.measure`.
    limits: tuple[tuple[int, str], ...] = ()
    # A host that cuts from the middle of a file gives this share of its limit to the file's end.
    tail_share = 0.0
    # The size of the notice that the host puts where it cuts, which counts against the limit.
    cut_marker_size = 0
    # Whether the host takes frontmatter and block comments out of MEMORY.md before it counts.
    strips_markup = False
    # If a node is a folder: the stems of the files that make it up, in reading order.
    node_parts: tuple[str, ...] = ()

    # The folders for what Otto writes. `logs` is used until the memory has a log of its own.
    logs = ""
    handoffs = "handoffs"
    rollups = "rollups"
    dreams = "archive/dreams"
    facts = "notes"
    log_time_format = "%H:%M"

    # For `import`. If the folder could be a project's instead: a name for its memory files.
    memory_in_project = "*.md"
    # Files that the host loads by itself, and that so stay with it.
    host_prompts: tuple[str, ...] = ()
    # The starts of the paths at which the host writes its own summaries of the memory.
    host_dreams: tuple[str, ...] = ()
    # Whether markdown is imported with the parts that `memory_text` leaves out.
    imports_whole_text = False
    import_notice = ""

    def recognises(self, root: str) -> bool:
        """Whether a folder is in this layout. Any folder could pass for notes, so none does."""
        return False

    def enters(self, folder: str) -> bool:
        """Whether a subfolder can hold memory."""
        return True

    def is_memory(self, path: str) -> bool:
        return path.endswith(MARKDOWN)

    def tier_of(self, path: str) -> str:
        if re.match(r"(?i)_?(?:archive[sd]?|handoffs)/", path):
            return "archive"
        if path.startswith("rollups/"):
            return "rollup"
        return "episode" if is_named_by_day(path) else "unfiled"

    def memory_text(self, text: str) -> str:
        """A file's text without what the host generated in it. Every line keeps its number."""
        return text

    def folder_node(self, path: str) -> str | None:
        """The folder, if the file at `path` is one of the `node_parts` of a node."""
        folder, _, name = path.rpartition("/")
        stem, _, suffix = name.rpartition(".")
        if folder and stem in self.node_parts and suffix in ("md", "html"):
            return folder
        return None

    def log_path(self, today: date, logs: list[str]) -> str:
        """The file that takes today's entries. `logs` are the paths of the logs so far."""
        folder = self.logs
        if logs:
            latest = max(logs, key=lambda path: posixpath.basename(path)[: -len(".md")])
            folder = posixpath.dirname(latest)
        return posixpath.join(folder, f"{today}.md")


def is_named_by_day(path: str) -> bool:
    """Whether a file's name starts with a date, as `2026-03-04-deploy.md` does."""
    start = posixpath.basename(path)[:10]
    if not start[:4].isdigit():
        return False
    from otto.text.dates import day_in  # too slow to import before every tool call

    return day_in(start) is not None


def names_in(folder: str) -> list[str]:
    """The exact names in a folder. Where case is ignored, `exists` would take any spelling."""
    try:
        return os.listdir(folder)
    except OSError:
        return []


def without_blocks(pattern: str, text: str) -> str:
    """The text with only the line ends left of each match."""
    return re.sub(pattern, lambda block: "\n" * block[0].count("\n"), text)
