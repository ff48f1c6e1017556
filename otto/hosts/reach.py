"""Which graphs bear on a tool call, and what of the call falls to each."""

from __future__ import annotations

import os

from otto.hosts.call import Call
from otto.hosts.scope import Scope

TYPE_CHECKING = False  # the hooks around each tool call cannot afford to import the shell's reader
if TYPE_CHECKING:
    from otto.shell.command import Command


def scopes_near(call: Call) -> list[Scope]:
    """The graphs that apply everywhere, and the lobes that the call may reach."""
    return call.scopes + lobes_near(call)


def lobes_near(call: Call) -> list[Scope]:
    """The lobes that a call may reach. For `services/api`, it must have both of those words.

    This needs no reading of the shell's syntax, and most calls end here.
    """
    if call.home.is_personal or not call.tool_kind or not call.home.watch.lobes:
        return []
    paths = call.files or [call.cwd]
    text = " ".join([call.command, *paths, *map(os.path.realpath, paths)]).lower()
    return [
        lobe
        for lobe in call.home.lobes
        if any(_is_named(cover, text) for cover in lobe.covers or ())
    ]


def is_reached(call: Call, scope: Scope) -> bool:
    """Whether the call runs a command or touches a file where a graph applies."""
    if scope.covers is None:
        return True
    return bool(commands_for(call, scope) if call.command else files_for(call, scope))


def files_for(call: Call, scope: Scope) -> list[str]:
    """The files of a read or an edit that are where a graph applies."""
    return call.files if scope.covers is None else [*filter(scope.area.holds, call.files)]


def commands_for(call: Call, scope: Scope) -> list[Command] | None:
    """The commands of a shell call that are where a lobe applies. None stands for all."""
    if scope.covers is None or not call.command:
        return None
    return scope.area.commands_in(call.command, call.is_powershell, call.cwd)


def _is_named(cover: str, text: str) -> bool:
    names = cover.lower().replace("\\", "/").split("/")
    return all(name in text for name in names if name.strip("."))
