"""Laws on graph.config.json."""

from __future__ import annotations

from collections.abc import Iterator

from otto.graph.nearest import nearest
from otto.graph.text import quoted
from otto.laws.law import Breach, Case


def config(case: Case) -> Iterator[Breach]:
    """`graph.config.json` is a JSON object whose settings have the right types.

    `"false"` in quotes is not false. A setting that cannot be understood keeps its default. A
    folder in `externalLinkDirs` that is not there is only a warning.
    """
    yield from case.met_in_reading("config")
    for folder in case.config.external_link_dirs:
        if not case.graph.web.external_folder(folder):
            message = f"externalLinkDirs names {quoted(folder)}, which is not a folder"
            cure = "give its path from the graph's folder"
            yield case.at_setting("externalLinkDirs", message, cure)._replace(lenient=True)


def unknown_setting(case: Case) -> Iterator[Breach]:
    """Every setting, and every law named in `laws`, exists.

    A mistyped one does nothing. Keys that start with `$`, `_` or `//` are taken for comments.
    """
    from otto.laws import LAWS  # which lists this law too

    yield from case.met_in_reading("unknown-setting")
    for law in case.config.laws:
        if law not in LAWS:
            near = nearest(law, LAWS)
            cure = f'did you mean "{near}"?' if near else "remove it"
            yield case.at_setting(law, f"{quoted(law)} is not a law", cure)
