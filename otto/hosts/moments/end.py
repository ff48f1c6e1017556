"""At the end of a session: validate the graph and run the librarian, in the time there is."""

from __future__ import annotations

import threading

from otto.errors import OttoError
from otto.graph.loader import GraphLoader
from otto.hosts.call import Call
from otto.laws import USUAL
from otto.operations.checking import all_findings, count_errors
from otto.operations.indexing import load_and_regenerate
from otto.operations.reviewing import ShelfReview
from otto.output import notify

_SHARE_OF_TIMEOUT = 0.8


def answer(call: Call) -> str:
    """Nothing, since the model is gone. Each file is written whole, so the work may be cut off."""
    worker = threading.Thread(target=_validate_and_rank, args=[call], daemon=True)
    worker.start()
    worker.join(call.host.end_seconds * _SHARE_OF_TIMEOUT)
    if worker.is_alive():
        notify(["there was no time to finish; run `otto wrap`"])
    return ""


def _validate_and_rank(call: Call) -> None:
    try:
        graph, _ = load_and_regenerate(GraphLoader(call.folder, call.layout_name))
        findings = all_findings(graph, USUAL)
        if count_errors(findings):
            notify([f"the memory has {len(findings)} findings; run `otto validate`"])
        ShelfReview(graph).save()
    except (OttoError, OSError) as error:
        notify([f"the hook did nothing: {error}"])
