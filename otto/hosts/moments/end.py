"""At the end of a session: validate the graph and run the librarian, in the time there is."""

from __future__ import annotations

import threading
from functools import cache

from otto.cli.output import notify
from otto.commands.librarian import librarian
from otto.commands.validate import validate
from otto.errors import OttoError
from otto.graph.loader import GraphLoader
from otto.hosts.call import Call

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
        root, layout = call.place
        load_once = cache(GraphLoader(call.folder, call.layout_name).graph)
        validation = validate(root, load_once, write=layout.is_ours)
        if not validation.ok:
            notify([f"the memory has {len(validation.findings)} findings; run `otto validate`"])
        librarian(load_once())
    except (OttoError, OSError) as error:
        notify([f"the hook did nothing: {error}"])
