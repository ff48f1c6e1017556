"""The part of a project in which a lobe applies."""

from __future__ import annotations

import os

from otto.files import is_inside
from otto.layouts.project import covered_folder, main_checkout

TYPE_CHECKING = False  # the hooks around each tool call cannot afford to import the shell's reader
if TYPE_CHECKING:
    from otto.shell.command import Command


class Area:
    """The folders that a lobe of the graph at `memory` `covers`, in any worktree."""

    def __init__(self, memory: str, covers: list[str]) -> None:
        folders = (covered_folder(memory, cover) for cover in covers)
        self.folders = [main_checkout(folder) or folder for folder in folders if folder]

    def holds(self, path: str) -> bool:
        path = os.path.realpath(path)
        path = main_checkout(path) or path
        return any(is_inside(folder, path) for folder in self.folders)

    def commands_in(self, line: str, is_powershell: bool, cwd: str) -> list[Command]:
        """The commands of a line that run in the area, or name something in it."""
        from otto.shell.places import places_of
        from otto.shell.reader import commands_in

        places = places_of(commands_in(line, is_powershell), cwd)
        return [command for command, paths in places if any(map(self.holds, paths))]
