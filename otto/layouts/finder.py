"""Finding the folder that a command works on, and its layout."""

from __future__ import annotations

import os

from otto.errors import OttoError
from otto.files import portable, upward
from otto.layouts import LAYOUTS, NOTES
from otto.layouts.layout import Layout
from otto.layouts.native import OTTO
from otto.layouts.paths import CONFIG, CORE, INDEX
from otto.text.display import printable, quoted


def find_place(given: str | None, chosen: str | None, otherwise: Layout) -> tuple[str, Layout]:
    """The real path and the layout of a memory. `otherwise` is for a folder that fits none."""
    if chosen is not None and chosen not in LAYOUTS:
        raise OttoError(f"{quoted(chosen)} is not a layout", f"use one of {', '.join(LAYOUTS)}")
    root = _root(given, chosen)
    layout = LAYOUTS[chosen] if chosen else _recognised(root) or otherwise
    if not chosen and otherwise is NOTES and _has_only_settings(root):
        layout = _recognised(root, but=OTTO) or NOTES
    if layout.home and os.path.basename(root) != layout.home:
        root = _root(os.path.join(root, layout.home), chosen)
    return root, layout


def _root(given: str | None, chosen: str | None) -> str:
    """The folder given, else OTTO_DIR, else the nearest one."""
    if given is None:
        given = os.environ.get("OTTO_DIR") or ("." if chosen == NOTES.name else nearest_root("."))
    if given is None:
        cure = "name one with --dir or OTTO_DIR, or start one with `otto init`"
        raise OttoError("there is no graph here, in ./memory or in any folder above", cure)
    if not os.path.isdir(given):
        cause = "is not a folder" if os.path.exists(given) else "does not exist"
        cure = "name the graph's folder, or start one with `otto init DIR`"
        raise OttoError(f'"{printable(portable(given))}" {cause}', cure)
    return os.path.realpath(given)


def nearest_root(start: str) -> str | None:
    """The nearest memory at a folder or its `memory`, looking upward."""
    for folder in upward(os.path.realpath(start)):
        roots = [root for root in (folder, os.path.join(folder, "memory")) if _recognised(root)]
        if roots:  # after an import, the new graph is meant, and not the old memory beside it
            return next((root for root in roots if OTTO.recognises(root)), roots[0])
    return None


def _recognised(root: str, but: Layout | None = None) -> Layout | None:
    layouts = (layout for layout in LAYOUTS.values() if layout is not but)
    return next((layout for layout in layouts if layout.recognises(root)), None)


def _has_only_settings(root: str) -> bool:
    """Whether nothing but graph.config.json makes the folder look like Otto's own."""
    marks = (CONFIG, CORE, INDEX, "gotchas", "state", "episodes")
    return [mark for mark in marks if os.path.lexists(f"{root}/{mark}")] == [CONFIG]
