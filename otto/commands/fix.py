"""`otto validate --fix`: mend frontmatter in a graph and its lobes, each as one write."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from otto.commands.validate import Validation
from otto.commands.write import Load, write
from otto.edits.fix import fix
from otto.graph.graph import Graph


def fix_then(load: Load, validate: Callable[[], Validation], dry_run: bool) -> Validation:
    graph = load()
    written: list[str] = []
    notices: list[str] = []
    diff = ""
    for prefix, lobe in graph.with_lobes() if graph.tier("core") else ():
        if lobe.tier("core") and any(node.faults for node in lobe.nodes):
            reload = partial(Graph, lobe.root, lobe.now, lobe.layout)
            done = write(lobe.root, reload, "validate --fix", fix, dry_run, guarded=False)
            written += [prefix + path for path in done.written]
            notices += done.notices
            diff += done.diff
    result = validate()
    return result._replace(
        written=written + result.written, diff=diff, notices=notices + result.notices
    )
