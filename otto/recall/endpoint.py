"""Which model to ask, and where. Only arguments and OTTO_ variables choose it, never a graph."""

import os
import re
from collections.abc import Mapping
from typing import NamedTuple

from otto.errors import OttoError
from otto.text.display import quoted

# http or https, a host name or IPv6 address, and an optional port and path. No login or query.
_URL = r"https?://(?:[A-Za-z0-9._-]+|\[[0-9A-Fa-f:.]+\])(?::\d{1,5})?(?:/[\w./~%:@+-]*)?"
Settings = Mapping[str, "str | None"]  # the caller's arguments, such as `model_url`


class Endpoint(NamedTuple):
    """A model and its server. `key_variable` names the environment variable with the API key."""

    url: str
    model: str
    key_variable: str


def chat_endpoint(given: Settings) -> Endpoint | None:
    """The chat model, or None if none is named. Raises if an address is given for no model."""
    if model := _setting(given, "model"):
        return Endpoint(_url(given, "model_url"), model, "OTTO_API_KEY")
    if given.get("model_url") and not _setting(given, "embedding_model"):
        raise OttoError("--model-url is given, but no model", "add --model NAME")
    return None


def embedding_endpoint(given: Settings) -> Endpoint | None:
    """The embedding model, if one is named. Without its own address it uses the chat model's."""
    model = _setting(given, "embedding_model")
    if not model:
        if given.get("embedding_url"):
            raise OttoError("--embedding-url is given, but no model", "add --embedding-model NAME")
        return None
    if _setting(given, "embedding_url"):  # one server is never sent another's key
        return Endpoint(_url(given, "embedding_url"), model, "OTTO_EMBEDDING_KEY")
    return Endpoint(_url(given, "model_url"), model, "OTTO_API_KEY")


def _setting(given: Settings, name: str) -> str:
    """The argument of this name, or else its OTTO_ variable, or else an empty string."""
    value = given.get(name)
    if value is None:
        value = os.environ.get(f"OTTO_{name.upper()}", "")
    return value.strip()


def _url(given: Settings, name: str) -> str:
    """The address in a setting, checked, and without a route such as `/embeddings` at its end."""
    url = _setting(given, name)
    flag = "--" + name.replace("_", "-")
    cure = f"set {flag} or OTTO_{name.upper()} to one such as http://localhost:11434/v1"
    if not url:
        raise OttoError("a model is named, but no address", cure)
    if not re.fullmatch(_URL, url, re.ASCII):
        # A login or a query may hold a secret, so such an address is not shown.
        shown = "it holds a login or a query" if re.search("[@?]", url) else quoted(url)
        raise OttoError(f"the model's address is not a plain http or https one: {shown}", cure)
    return re.sub(r"(?:/chat/completions|/embeddings)?/*$", "", url)
