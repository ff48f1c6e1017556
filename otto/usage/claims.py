"""Letting one hook answer an event that a host sends to several.

Payloads have no id that every host gives. But each hook is sent each event once. So the third time
that one of them sees an event is the third time for all, and whoever gets there first answers.
"""

from __future__ import annotations

import os
import time
import zlib
from collections import Counter

from otto.store import disk

_WINDOW_SECONDS = 30  # a host may run its hooks one after another, each until its timeout
_TAIL_BYTES = 20_000
_LARGEST_BYTES = 500_000


def claim(file: str, event: str, claimant: str) -> bool:
    """Append a claim to the file. True if no other claimant had made as many for this event."""
    now = time.time()
    checksum = f"{zlib.crc32(event.encode()):08x}"
    own_line = f"{checksum} {claimant} {now!r} {os.getpid()}"
    with open(file, "a+b", buffering=0) as stream:
        stream.write(f"{own_line}\n".encode())
        size = stream.tell()
        stream.seek(max(0, size - _TAIL_BYTES))
        earlier = stream.readall().decode(errors="replace").partition(own_line)[0]
    if size > _LARGEST_BYTES:
        disk.discard(file)
    counts: Counter[str] = Counter()
    for line in earlier.splitlines():
        if line.startswith(checksum):
            _, name, claimed, _ = line.split()
            counts[name] += now - float(claimed) < _WINDOW_SECONDS
    return counts[claimant] >= max(counts.values(), default=0)
