"""Embeddings, kept in the user's cache folder so that each text is sent once."""

from __future__ import annotations

import hashlib
import marshal
from array import array
from collections.abc import Sequence
from contextlib import suppress
from operator import mul

from otto.catalog.cache import load_checked, save_checked
from otto.catalog.stamps import cache_file
from otto.model.client import embed
from otto.model.endpoint import Endpoint
from otto.model.transport import BadReply
from otto.progress import Progress

Vector = Sequence[float]
LONGEST = 1000  # characters, which small models can take
_BATCH = 64
_FLOAT_BYTES = 4
# A vector depends only on its model and its text, so the cache outlives any version of Otto.
_CACHE_KEY = ""


def nearness(first: Vector, second: Vector) -> float:
    """The cosine of two vectors of length 1."""
    return float(sum(map(mul, first, second)))


class Vectors:
    """The vectors of one graph for one purpose. Only those that were last asked for are kept."""

    def __init__(self, endpoint: Endpoint, root: str, purpose: str) -> None:
        self._endpoint = endpoint
        self._file = cache_file(root, f"{purpose}.vectors")

    def of(self, texts: list[str], progress: Progress | None, size: int = 0) -> list[Vector]:
        """A vector for each text. `size` is the model's number of dimensions, if that is known."""
        keys = [self._key(text) for text in texts]
        cached = self._load()
        packed = {key: cached[key] for key in keys if key in cached}
        if size:  # another model may have been put behind the same name
            packed = {key: data for key, data in packed.items() if _size_of(data) == size}
        missing = {key: text for key, text in zip(keys, texts, strict=True) if key not in packed}
        try:
            self._embed_into(packed, missing, progress)
        finally:  # what was fetched before a failure is kept too
            is_one_size = _is_one_size(packed, size)
            if packed != cached:
                save_checked(self._file, _CACHE_KEY, marshal.dumps(packed if is_one_size else {}))
        if not is_one_size:
            raise BadReply("its vectors have changed in size")
        return [memoryview(packed[key]).cast("f") for key in keys]

    def _embed_into(
        self, packed: dict[bytes, bytes], texts: dict[bytes, str], progress: Progress | None
    ) -> None:
        """Ask the model for the vector of each text, and add it to `packed` under the same key."""
        keys = list(texts)
        for start in range(0, len(keys), _BATCH):
            batch = keys[start : start + _BATCH]
            vectors = embed(self._endpoint, [texts[key][:LONGEST] for key in batch])
            for key, vector in zip(batch, vectors, strict=True):
                packed[key] = array("f", vector).tobytes()
            if progress:
                progress("embedding passages", start + len(batch), len(keys))

    def _key(self, text: str) -> bytes:
        identity = f"{self._endpoint.url}\0{self._endpoint.model}\0{text}"
        return hashlib.sha256(identity.encode(errors="replace")).digest()[:16]

    def _load(self) -> dict[bytes, bytes]:
        """The cached vectors, packed as bytes, by key."""
        if data := load_checked(self._file, _CACHE_KEY):
            with suppress(ValueError, EOFError, TypeError):
                return dict(marshal.loads(data))
        return {}


def _size_of(packed_vector: bytes) -> int:
    return len(packed_vector) // _FLOAT_BYTES


def _is_one_size(packed: dict[bytes, bytes], size: int) -> bool:
    """Whether all the vectors have the same number of dimensions, and `size` if that is not 0."""
    sizes = set(map(_size_of, packed.values()))
    if size:
        sizes.add(size)
    return len(sizes) <= 1
