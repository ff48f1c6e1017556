"""The short hash behind proposal ids and rollup fingerprints."""

from __future__ import annotations

import hashlib


def hash_of(*texts: str) -> str:
    """16 hex digits for these texts. Users' files hold such hashes, so this must never change."""
    return hashlib.sha256("\0".join(texts).encode(errors="replace")).hexdigest()[:16]
