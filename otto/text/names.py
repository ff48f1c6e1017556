"""When two names count as the same."""

from __future__ import annotations

import unicodedata


def fold(name: str) -> str:
    """A name with case, Unicode form and the choice of space, `_` or `-` taken out.

    `Café au_Lait` and `CAFÉ-AU-LAIT` both give `café-au-lait`.
    """
    if not name.isascii():
        name = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).casefold())
    return name.lower().replace(" ", "-").replace("_", "-")
