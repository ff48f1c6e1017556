"""Finding the folder that a command or a hook works on, and its layout."""

from __future__ import annotations

import os

from otto.errors import OttoError
from otto.files import portable, upward
from otto.layouts import LAYOUTS, NOTES
from otto.layouts.layout import Layout
from otto.layouts.native import OTTO
from otto.layouts.paths import CONFIG, CORE, INDEX


def find_place(given: str | None, chosen: str | None, otherwise: Layout) -> tuple[str, Layout]:
    """The real path and the layout of a memory.

    `given` and `chosen` are the folder and the layout that the user named, if any. `otherwise`
    is the layout of a folder that fits none.
    """
    if chosen is not None and chosen not in LAYOUTS:
        raise _unknown_layout(chosen)
    if given is None:
        given = os.environ.get("OTTO_DIR") or default_root(".", chosen)
    if given is None:
        cure = "name one with --dir or OTTO_DIR, or start one with `otto init`"
        raise OttoError("there is no graph here, in ./memory or in any folder above", cure)
    root = _real_folder(given)
    layout = LAYOUTS[chosen] if chosen else _detect_layout(root, otherwise)
    if layout.home and os.path.basename(root) != layout.home:
        root = _real_folder(os.path.join(root, layout.home))
    return root, layout


def default_root(start: str, chosen: str | None) -> str | None:
    """The memory that is meant in the folder `start` when none is named."""
    if chosen == NOTES.name:
        return start  # nothing marks a folder as notes, so there is nothing to look for
    return nearest_root(start)


def nearest_root(start: str) -> str | None:
    """The nearest memory at a folder or its `memory`, looking upward."""
    for folder in upward(os.path.realpath(start)):
        candidates = (folder, os.path.join(folder, "memory"))
        # After an import, the new graph is meant, and not the old memory beside it.
        for root in candidates:
            if OTTO.recognises(root):
                return root
        for root in candidates:
            if _foreign_layout(root):
                return root
    return None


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
