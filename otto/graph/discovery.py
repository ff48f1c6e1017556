"""Finding the folder that a command or a hook works on, and its layout."""

from __future__ import annotations

import os
from collections.abc import Collection
from itertools import chain

from otto.errors import OttoError
from otto.graph.checkout import checkout_root, main_checkout
from otto.graph.files import is_inside, portable, upward
from otto.graph.layouts import (
    CONFIG,
    CORE,
    INDEX,
    INSTRUCTIONS,
    LAYOUTS,
    NOTES,
    OTTO,
    Layout,
    instructions_hint,
)


def find_place(folder: str | None, chosen: str | None, otherwise: Layout) -> tuple[str, Layout]:
    """The real path and the layout of a memory.

    `folder` and `chosen` are the folder and the layout that the user named, if any. `otherwise` is
    the layout to use if none is named or detected.
    """
    if chosen is not None and chosen not in LAYOUTS:
        from otto.text.display import quoted  # too slow to import before every tool call

        raise OttoError(f"{quoted(chosen)} is not a layout", f"use one of {', '.join(LAYOUTS)}")
    if folder is None:
        folder = default_folder(chosen)
    if folder is None:
        cure = "name one with --dir or OTTO_DIR, or start one with `otto init`"
        if personal_root():
            cure += "; --personal names your own"
        if hint := instructions_hint(_project_root(".")):
            cure += f"; {hint}"
        raise OttoError("there is no graph here, in ./memory or in any folder above", cure)
    root = _real_folder(folder)
    layout = LAYOUTS[chosen] if chosen else _detect_layout(root, otherwise)
    if layout.subfolder and os.path.basename(root) != layout.subfolder:  # as `.fractal-memory`
        root = _real_folder(os.path.join(root, layout.subfolder))
    return root, layout


def default_folder(chosen: str | None) -> str | None:
    """The folder to use when none is given: OTTO_DIR, or the nearest. `chosen` names a layout."""
    # OTTO_DIR names a memory, whereas instruction files are looked for in the project.
    named = None if chosen == INSTRUCTIONS.name else os.environ.get("OTTO_DIR")
    return named or find_memory(".", chosen)


def find_memory(start: str, chosen: str | None) -> str | None:
    """The memory's folder for work in `start`, or None. `chosen` is the layout named, if any."""
    if chosen == NOTES.name:
        return start  # nothing marks a folder as notes, so there is nothing to look for
    if chosen == INSTRUCTIONS.name:
        return _project_root(start)
    for folder in _working_folders(start):
        # A core is a surer sign than a nearer MEMORY.md or `gotchas/`, which any package may have.
        if chosen in (None, OTTO.name) and (root := _nearest_core_in_checkout(folder)):
            return root
        if root := nearest_root(folder):
            return root
    return None


def find_named(name: str, starts: list[str], settings: Collection[str]) -> str:
    """Resolve a `--dir` that is relative to the project's root, by searching up from `starts`.

    `memory` could also match a source folder such as `src/memory`, so a match is preferred if it
    has a core or is beside one of the hosts' `settings` files. Failing that, the result is the
    nearest match, or else `name` itself.
    """
    nearest = None
    for working_folder in chain.from_iterable(map(_working_folders, starts)):
        for parent in upward(working_folder):
            folder = os.path.normpath(os.path.join(parent, name))
            if not os.path.isdir(folder):
                continue
            signs = [os.path.join(folder, CORE), *(os.path.join(parent, file) for file in settings)]
            if any(map(os.path.isfile, signs)):
                return folder
            nearest = nearest or folder
    return nearest or name


def agent_folders(cwd: str) -> list[str]:
    """The agent's working folder, and the project folder if the host names one."""
    project = os.environ.get("CLAUDE_PROJECT_DIR")
    return [cwd, project] if project else [cwd]


def personal_folder() -> str | None:
    """The path of the personal graph, which need not exist. None if OTTO_PERSONAL is empty."""
    folder = os.environ.get("OTTO_PERSONAL", "~/.config/otto/memory")
    return os.path.expanduser(folder) if folder else None


def is_personal(folder: str) -> bool:
    """Whether a folder is the personal graph's."""
    own = personal_folder()
    return own is not None and os.path.realpath(own) == os.path.realpath(folder)


def personal_root(beside: str | None = None) -> str | None:
    """The personal graph's real path, if it exists and is not inside the folder `beside`."""
    folder = personal_folder()
    if not folder or not os.path.isfile(os.path.join(folder, CORE)):
        return None
    if beside and is_inside(beside, folder):
        return None
    return os.path.realpath(folder)


def nearest_root(start: str) -> str | None:
    """The nearest memory in any layout, in `start` or a parent, or in the `memory/` of one."""
    for folder in upward(os.path.realpath(start)):
        # Otto's layout first: after an import, the old memory may lie beside the new graph.
        for root in _candidate_roots(folder):
            if OTTO.recognises(root):
                return root
        for root in _candidate_roots(folder):
            if _foreign_layout(root):
                return root
    return None


def _project_root(start: str) -> str:
    return checkout_root(os.path.realpath(start)) or start


def _working_folders(start: str) -> list[str]:
    """`start`, then the same folder in the main checkout, which may have an untracked memory."""
    folder = os.path.realpath(start)
    main = main_checkout(folder)
    return [folder, main] if main else [folder]


def _nearest_core_in_checkout(start: str) -> str | None:
    """The nearest graph with a core file, searching up from `start` to the top of the checkout."""
    top = checkout_root(start)
    if not top:
        return None
    for folder in upward(start, top):
        for root in _candidate_roots(folder):
            if os.path.lexists(f"{root}/{CORE}"):
                return root
    return None


def _candidate_roots(folder: str) -> tuple[str, str]:
    return folder, os.path.join(folder, "memory")


def _detect_layout(root: str, otherwise: Layout) -> Layout:
    """A folder's layout, or `otherwise`. If that is NOTES, a config file alone does not count."""
    if OTTO.recognises(root) and not (otherwise is NOTES and _has_only_settings(root)):
        return OTTO
    return _foreign_layout(root) or otherwise


def _foreign_layout(root: str) -> Layout | None:
    """The first layout other than Otto's own that recognises a folder."""
    for layout in LAYOUTS.values():
        if layout is not OTTO and layout.recognises(root):
            return layout
    return None


def _has_only_settings(root: str) -> bool:
    """Whether nothing but graph.config.json makes the folder look like Otto's own."""
    marks = (CONFIG, CORE, INDEX, "gotchas", "state", "episodes")
    return [mark for mark in marks if os.path.lexists(f"{root}/{mark}")] == [CONFIG]


def _real_folder(path: str) -> str:
    """The real path of a folder, which must exist."""
    if os.path.isdir(path):
        return os.path.realpath(path)
    from otto.text.display import printable  # too slow to import before every tool call

    cause = "is not a folder" if os.path.exists(path) else "does not exist"
    cure = "name the graph's folder, or start one with `otto init DIR`"
    raise OttoError(f'"{printable(portable(path))}" {cause}', cure)
