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


def find_place(given: str | None, chosen: str | None, otherwise: Layout) -> tuple[str, Layout]:
    """The real path and the layout of a memory.

    `given` and `chosen` are the folder and the layout that the user named, if any. `otherwise`
    is the layout of a folder that fits none.
    """
    if chosen is not None and chosen not in LAYOUTS:
        raise _unknown_layout(chosen)
    if given is None:
        given = default_folder(chosen)
    if given is None:
        cure = "name one with --dir or OTTO_DIR, or start one with `otto init`"
        if personal_root(None):
            cure += "; --personal names your own"
        if hint := instructions_hint(_project_root(".")):
            cure += f"; {hint}"
        raise OttoError("there is no graph here, in ./memory or in any folder above", cure)
    root = _real_folder(given)
    layout = LAYOUTS[chosen] if chosen else _detect_layout(root, otherwise)
    if layout.subfolder and os.path.basename(root) != layout.subfolder:
        root = _real_folder(os.path.join(root, layout.subfolder))
    return root, layout


def default_folder(chosen: str | None) -> str | None:
    """The memory that a command means when none is named."""
    named = None if chosen == INSTRUCTIONS.name else os.environ.get("OTTO_DIR")
    return named or find_memory(".", chosen)


def find_memory(start: str, chosen: str | None) -> str | None:
    """The memory of whoever works in the folder `start`."""
    if chosen == NOTES.name:
        return start  # nothing marks a folder as notes, so there is nothing to look for
    if chosen == INSTRUCTIONS.name:
        return _project_root(start)
    for folder in _working_folders(start):
        # A core is a surer sign than a nearer MEMORY.md or `gotchas/`, which any package may have.
        with_core = _nearest_core_in_checkout(folder) if chosen in (None, OTTO.name) else None
        if found := with_core or nearest_root(folder):
            return found
    return None


def find_named(name: str, starts: list[str], settings: Collection[str]) -> str:
    """The folder that a host's settings name from the project's root, which is at or above a start.

    A source folder on the way up may have the same name, as `src/memory` does. So the folder must
    have a core, or be beside one of the `settings` files. Failing that, the nearest one is taken.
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
    """Where an agent is, and the project that its host names, which it may have stepped out of."""
    project = os.environ.get("CLAUDE_PROJECT_DIR")
    return [cwd, project] if project else [cwd]


def personal_folder() -> str | None:
    """Where the user's own graph is, or would be. None if it is turned off."""
    folder = os.environ.get("OTTO_PERSONAL", "~/.config/otto/memory")
    return os.path.expanduser(folder) if folder else None


def is_personal(folder: str) -> bool:
    """Whether a folder is the place of the user's own graph."""
    own = personal_folder()
    return own is not None and os.path.realpath(own) == os.path.realpath(folder)


def personal_root(beside: str | None) -> str | None:
    """The real path of the user's own graph, if there is one and it is no part of `beside`."""
    folder = personal_folder()
    if not folder or not os.path.isfile(os.path.join(folder, CORE)):
        return None
    if beside and is_inside(beside, folder):
        return None
    return os.path.realpath(folder)


def nearest_root(start: str) -> str | None:
    """The nearest memory at a folder or its `memory`, looking upward."""
    for folder in upward(os.path.realpath(start)):
        # After an import, the new graph is meant, and not the old memory beside it.
        for root in _candidates_at(folder):
            if OTTO.recognises(root):
                return root
        for root in _candidates_at(folder):
            if _foreign_layout(root):
                return root
    return None


def _project_root(start: str) -> str:
    return checkout_root(os.path.realpath(start)) or start


def _working_folders(start: str) -> list[str]:
    """The folders to look upward from. A worktree lacks a memory that is not committed."""
    folder = os.path.realpath(start)
    main = main_checkout(folder)
    return [folder, main] if main else [folder]


def _nearest_core_in_checkout(start: str) -> str | None:
    top = checkout_root(start)
    if not top:
        return None
    for folder in upward(start, top):
        for root in _candidates_at(folder):
            if os.path.lexists(f"{root}/{CORE}"):
                return root
    return None


def _candidates_at(folder: str) -> tuple[str, str]:
    return folder, os.path.join(folder, "memory")


def _detect_layout(root: str, otherwise: Layout) -> Layout:
    """The layout of a folder. Where notes will do, settings alone do not make it Otto's own."""
    if OTTO.recognises(root) and not (otherwise is NOTES and _has_only_settings(root)):
        return OTTO
    return _foreign_layout(root) or otherwise


def _foreign_layout(root: str) -> Layout | None:
    """The first layout of another tool that recognises a folder."""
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


def _unknown_layout(name: str) -> OttoError:
    from otto.text.display import quoted  # too slow to import before every tool call

    return OttoError(f"{quoted(name)} is not a layout", f"use one of {', '.join(LAYOUTS)}")
