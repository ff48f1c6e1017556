"""Which hosts have Otto's hooks installed for a graph, for `otto status`."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from otto.errors import OttoError
from otto.graph import files
from otto.graph.checkout import checkout_root
from otto.graph.graph import Graph
from otto.hosts.hook_line import HookLine
from otto.hosts.json_settings import JsonFile
from otto.hosts.known import HOSTS, Host
from otto.text.dates import write_seconds
from otto.text.decoding import NotText
from otto.text.display import listed
from otto.text.lines import measure
from otto.tripwires.events import marker_owner, marker_owner_without_graph, run_marker, trace_folder


class WiredHost(NamedTuple):
    """A host that has hooks for the graph in the project's `files`, or has run one from elsewhere.

    `is_found` says whether the hooks' `command` exists, and `is_current` whether the hooks cover
    every event that `install` would write. `last_run` is ISO, in UTC.
    """

    name: str
    files: list[str]
    command: str
    is_found: bool
    is_current: bool
    last_run: str | None


def installed_hosts(graph: Graph | None, folder: str) -> list[WiredHost]:
    """The hosts that have hooks for the graph, or have run one.

    `folder` is the graph's folder with symlinks unresolved, or with no graph the working folder.
    """
    projects = _projects_around(os.path.abspath(folder))
    owner = marker_owner(graph.root, graph.layout) if graph else marker_owner_without_graph(folder)
    root = graph.root if graph else None
    hosts = [_host_status(host, root, projects, trace_folder(*owner)) for host in HOSTS.values()]
    return [host for host in hosts if host.files or host.last_run]


def overflow_notices(boot: str, names: Iterable[str] = HOSTS) -> list[str]:
    """A notice if the hooks of some of these hosts cannot deliver the whole boot text."""
    limits = []
    for name in names:
        host = HOSTS[name]
        size_limit = host.raised_size_limit or host.size_limit
        if measure(boot, host.size_unit) >= size_limit:
            limits.append(f"{name} ({size_limit:,} {host.size_unit})")
    if not limits:
        return []
    return [
        f"the boot text is too long for a hook of {listed(limits)}, so the agent gets a part and"
        " is told to read the rest; to make it fit, move a section of the core or the state"
        " to a note, and leave a [[link]] that says when to read it"
    ]


def _host_status(host: Host, root: str | None, projects: list[str], markers: str) -> WiredHost:
    """A host's hooks for the graph at `root`. Its last run is read from the folder `markers`."""
    hooks_by_file = dict(_hooks_for(host, root, projects))
    programs = [line.program for hooks in hooks_by_file.values() for line in hooks.values()]
    found = [program for program in programs if _can_run(program)]
    last_run = None
    with suppress(OSError):
        last_run = write_seconds(os.path.getmtime(f"{markers}/{run_marker(host.name)}"))
    return WiredHost(
        name=host.name,
        files=list(hooks_by_file),
        command=" ".join((found or programs)[0]) if programs else "",
        is_found=bool(found),
        is_current=all(hooks.keys() >= host.events.keys() for hooks in hooks_by_file.values()),
        last_run=last_run,
    )


def _hooks_for(
    host: Host, root: str | None, projects: list[str]
) -> Iterator[tuple[str, dict[str, HookLine]]]:
    """Each of a host's files with hooks for the graph at `root` (None: any), and its hooks."""
    for project in projects:
        for path in filter(None, (host.hooks_file, host.local_file)):
            try:
                data = files.read_bytes(files.locate(project, path))
                hooks = JsonFile(path, data, host.allows_comments).our_hooks()
            except (OSError, NotText, OttoError):  # the host cannot read it either
                continue
            graphs = [line.graph_from(project) for line in hooks.values()]
            if root in graphs or (graphs and root is None):
                yield path, hooks


def _projects_around(folder: str) -> list[str]:
    """Where settings may be: the working folder, and from `folder` up to the checkout's root."""
    top = checkout_root(folder) or os.path.dirname(folder)
    return list(dict.fromkeys(map(os.path.realpath, [".", *files.upward(folder, top)])))


def _can_run(program: list[str]) -> bool:
    """Whether a hook's executable is found, and so is Otto's package if it is run by Python."""
    paths = [word for word in program[1:] if os.path.isabs(word)]
    return shutil.which(program[0]) is not None and all(map(os.path.exists, paths))
