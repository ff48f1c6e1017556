"""At the end of a session: validate the graph and run the librarian, in the time there is."""

from __future__ import annotations

import threading

from otto.errors import OttoError
from otto.git import compare_files
from otto.graph.graph import Graph
from otto.graph.loader import GraphLoader
from otto.hosts.call import Call
from otto.laws import USUAL
from otto.operations.checking import all_findings, count_errors
from otto.operations.indexing import load_and_regenerate
from otto.operations.reviewing import ShelfReview
from otto.output import notify
from otto.store.checkout import git_folder

_SHARE_OF_TIMEOUT = 0.8


def answer(call: Call) -> str:
    """Nothing, since the model is gone. Each file is written whole, so the work may be cut off."""
    if call.home.is_personal or call.is_echo:
        return ""
    worker = threading.Thread(target=_validate_and_rank, args=[call], daemon=True)
    worker.start()
    worker.join(call.host.end_seconds * _SHARE_OF_TIMEOUT)
    if worker.is_alive():
        notify(["there was no time to finish; run `otto wrap`"])
    return ""


def _validate_and_rank(call: Call) -> None:
    """In a git checkout the review queue is left to `wrap`, so that a clean tree stays clean."""
    try:
        loader = GraphLoader(call.home.folder, call.flags.get("--layout"))
        graph, _ = load_and_regenerate(loader, only_if=_may_index)
        findings = all_findings(graph, USUAL)
        if count_errors(findings):
            notify([f"the memory has {len(findings)} findings; run `otto validate`"])
        ShelfReview(graph).save(held=True, with_queue=not git_folder(graph.root))
    except (OttoError, OSError) as error:
        notify([f"the hook did nothing: {error}"])


def _may_index(graph: Graph) -> bool:
    """In a git checkout, only an outdated index is renewed, and only beside other changes."""
    if not git_folder(graph.root):
        return True
    if not all_findings(graph, ["outdated-index"]):
        return False
    return bool(compare_files(graph.root, "status", "--porcelain", "--ignore-submodules", "."))
