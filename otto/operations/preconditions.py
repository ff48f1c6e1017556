"""What must hold before a command can work on a graph."""

from __future__ import annotations

from otto.errors import OttoError
from otto.graph.graph import Graph


def require_core(graph: Graph) -> None:
    """Refuse a graph in Otto's own layout that has no core: it is probably the wrong folder."""
    if graph.lacks_core:
        raise OttoError(*graph.missing_core())
