"""At the end of a session: validate the graph and run the librarian, in the time there is."""

from __future__ import annotations

import threading

from otto.cli.output import notify
from otto.errors import OttoError
from otto.hosts.call import Call
from otto.memory import Memory

_SHARE_OF_TIMEOUT = 0.8


def answer(call: Call) -> str:
    """Nothing, since the model is gone. Each file is written whole, so the work may be cut off."""
    worker = threading.Thread(target=_tend, args=[call], daemon=True)
    worker.start()
    worker.join(call.host.end_seconds * _SHARE_OF_TIMEOUT)
    if worker.is_alive():
        notify(["there was no time to finish; run `otto wrap`"])
    return ""


def _tend(call: Call) -> None:
    try:
        memory = Memory(call.folder, layout=call.layout_name)
        validation = memory.validate()
        if not validation.ok:
            notify([f"the memory has {len(validation.findings)} findings; run `otto validate`"])
        memory.librarian()
    except (OttoError, OSError) as error:
        notify([f"the hook did nothing: {error}"])
