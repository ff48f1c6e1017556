"""Laws on graph.config.json."""

from __future__ import annotations

from collections.abc import Iterator

from otto.laws.law import LAWS, Breach, LawContext
from otto.text.display import quoted
from otto.text.nearest import nearest


def config(context: LawContext) -> Iterator[Breach]:
    """`graph.config.json` is a JSON object whose settings have the right types.

    `"false"` in quotes is not false. A setting that cannot be understood keeps its default. A
    folder in `externalLinkDirs` that is not there is only a warning.
    """
    yield from context.met_in_reading("config")
    for folder in context.config.external_link_dirs:
        if not context.graph.external_folder(folder):
            message = f"externalLinkDirs names {quoted(folder)}, which is not a folder"
            cure = "give its path from the graph's folder"
            yield context.at_setting("externalLinkDirs", message, cure)._replace(lenient=True)


def unknown_setting(context: LawContext) -> Iterator[Breach]:
    """Every setting, and every law named in `laws`, exists.

    A mistyped one does nothing. Keys that start with `$`, `_` or `//` are taken for comments.
    """
    yield from context.met_in_reading("unknown-setting")
    for law in context.config.laws:
        if law not in LAWS:
            near = nearest(law, LAWS)
            cure = f'did you mean "{near}"?' if near else "remove it"
            yield context.at_setting(law, f"{quoted(law)} is not a law", cure)
