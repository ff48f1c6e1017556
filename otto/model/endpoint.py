"""Which model to ask, and where. Only arguments and OTTO_ variables can say."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from typing import NamedTuple

from otto.errors import OttoError
from otto.text.display import quoted

_URL = r"https?://(?:[A-Za-z0-9._-]+|\[[0-9A-Fa-f:.]+\])(?::\d{1,5})?(?:/[\w./~%:@+-]*)?"
Settings = Mapping[str, "str | None"]


class Endpoint(NamedTuple):
    """It names the variable that holds its key, and never holds the key."""

    url: str
    model: str
    key_variable: str


def chat_endpoint(given: Settings) -> Endpoint | None:
    model = _setting(given, "model")
    if not model and given.get("model_url") and not _setting(given, "embedding_model"):
        raise OttoError("--model-url is given, but no model", "add --model NAME")
    return Endpoint(_url(given, "model_url"), model, "OTTO_API_KEY") if model else None


def embedding_endpoint(given: Settings) -> Endpoint | None:
    model = _setting(given, "embedding_model")
    if not model and given.get("embedding_url"):
        raise OttoError("--embedding-url is given, but no model", "add --embedding-model NAME")
    if model and _setting(given, "embedding_url"):  # one server is never sent another's key
        return Endpoint(_url(given, "embedding_url"), model, "OTTO_EMBEDDING_KEY")
    return Endpoint(_url(given, "model_url"), model, "OTTO_API_KEY") if model else None


def _setting(given: Settings, name: str) -> str:
    value = given.get(name)
    return (os.environ.get(f"OTTO_{name.upper()}", "") if value is None else value).strip()


def _url(given: Settings, name: str) -> str:
    url, ways = _setting(given, name), f"--{name.replace('_', '-')} or OTTO_{name.upper()}"
    cure = f"set {ways} to one such as http://localhost:11434/v1"
    if not url:
        raise OttoError("a model is named, but no address", cure)
    if not re.fullmatch(_URL, url, re.ASCII):
        shown = "it holds a login or a query" if re.search("[@?]", url) else quoted(url)
        raise OttoError(f"the model's address is not a plain http or https one: {shown}", cure)
    return re.sub(r"(?:/chat/completions|/embeddings)?/*$", "", url)
