"""Letting one hook answer an event that a host sends to several.

Payloads have no id that every host gives. But each hook is sent each event once. So the third time
that one of them sees an event is the third time for all, and whoever gets there first answers.
"""

from __future__ import annotations

import os
import time
import zlib
from collections import Counter
from contextlib import suppress

from otto.store import disk

# After so long a pause, the count starts again. A host may run its hooks one after another.
_PAUSE_SECONDS = 30
_LARGEST_BYTES = 100_000


def claim(file: str, event: str, claimant: str) -> bool:
    """Append a claim to the file. True if no other claimant had made more for this event."""
    checksum = f"{zlib.crc32(event.encode()):08x}"
    own_line = f"{checksum} {claimant} {time.time()!r} {os.getpid()}"
    disk.append(file, f"{own_line}\n".encode(), is_durable=False)
    earlier = ""  # stays so if another hook has just started the file anew
    with suppress(FileNotFoundError), open(file, "rb", buffering=0) as stream:
        earlier = stream.readall().decode(errors="replace").partition(own_line)[0]
    if len(earlier) > _LARGEST_BYTES:
        disk.discard(file)
    counts: Counter[str] = Counter()
    last_time = 0.0
    for line in [*earlier.splitlines(), own_line]:
        if line.startswith(checksum) and len(line.split()) == 4:
            _, name, claimed, _ = line.split()
            if float(claimed) - last_time > _PAUSE_SECONDS:
                counts.clear()
            last_time = float(claimed)
            counts[name] += 1
    return counts.pop(claimant) > max(counts.values(), default=0)
