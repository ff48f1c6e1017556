"""Embeddings, kept in the user's cache folder so that each text is sent once."""

from __future__ import annotations

import hashlib
import marshal
import zlib
from array import array
from collections.abc import Sequence
from contextlib import suppress
from operator import mul

from otto.catalog.cache import save_cache
from otto.catalog.stamps import cache_file
from otto.model.client import embed
from otto.model.endpoint import Endpoint
from otto.model.transport import BadReply
from otto.progress import Progress

Vector = Sequence[float]
LONGEST = 1000  # characters, which small models can take
_BATCH = 64


def nearness(one: Vector, other: Vector) -> float:
    """The cosine of two vectors of length 1."""
    return float(sum(map(mul, one, other)))


class Vectors:
    """The vectors of one graph for one purpose. Those of texts that are gone are dropped."""

    def __init__(self, endpoint: Endpoint, root: str, purpose: str) -> None:
        self._endpoint, self._file = endpoint, cache_file(root, f"{purpose}.vectors")

    def of(self, texts: list[str], progress: Progress | None, size: int = 0) -> list[Vector]:
        """A vector for each text. `size` is that of the model's vectors, if it is known."""
        keys = [self._key(text) for text in texts]
        old = self._load()
        kept = {key: old[key] for key in keys if key in old and size in (0, len(old[key]) // 4)}
        missing = list({k: t for k, t in zip(keys, texts, strict=True) if k not in kept}.items())
        try:
            for start in range(0, len(missing), _BATCH):
                batch = missing[start : start + _BATCH]
                vectors = embed(self._endpoint, [text[:LONGEST] for _, text in batch])
                for (key, _), vector in zip(batch, vectors, strict=True):
                    kept[key] = array("f", vector).tobytes()
                if progress:
                    progress("embedding passages", start + len(batch), len(missing))
        finally:
            is_even = len({size, *(len(data) // 4 for data in kept.values())} - {0}) <= 1
            if kept != old:
                self._save(kept if is_even else {})
        if not is_even:
            raise BadReply("its vectors have changed in size")
        return [memoryview(kept[key]).cast("f") for key in keys]

    def _key(self, text: str) -> bytes:
        whose = f"{self._endpoint.url}\0{self._endpoint.model}\0{text}"
        return hashlib.sha256(whose.encode(errors="replace")).digest()[:16]

    def _load(self) -> dict[bytes, bytes]:
        with suppress(OSError, ValueError, EOFError, TypeError), open(self._file, "rb") as file:
            check, data = file.read(4), file.read()
            if check == zlib.crc32(data).to_bytes(4, "big"):
                return dict(marshal.loads(data))
        return {}

    def _save(self, kept: dict[bytes, bytes]) -> None:
        data = marshal.dumps(kept)
        save_cache(self._file, [zlib.crc32(data).to_bytes(4, "big"), data])
