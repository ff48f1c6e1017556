"""One POST to a model's server, with its retries."""

from __future__ import annotations

import json
import os
import random
import re
import time
import urllib.error
import urllib.request
from contextlib import suppress
from email.message import Message
from email.utils import parsedate_to_datetime
from http.client import HTTPException
from typing import Any

from otto.errors import OttoError, reason
from otto.model.endpoint import Endpoint
from otto.text.display import quoted
from otto.text.secrets import MASK

_RETRIES = 2
_LONGEST_WAIT = 120.0
_SHORTEST_KEY = 8  # a shorter one may be a word, or a part of one
_MOST_BYTES = 32 * 1024 * 1024
_TOO_LARGE = r"(?i)too (?:large|long|many)|context (?:length|size)|maximum|exceed|batch size"


class ModelError(Exception):
    """The model was of no use. Its caller says so, and uses its own method."""


class BadReply(ModelError):
    def __str__(self) -> str:
        return f"the model's reply was not used, as {self.args[0]}"


class Refused(ModelError):
    """The server answered with an error."""

    def __init__(self, status: int, headers: Message, said: str, endpoint: Endpoint) -> None:
        checks = {401: endpoint.key_variable, 404: "its address and the model's name"}
        advice = f"; check {checks[status]}" if status in checks else ""
        is_redirect = 300 <= status < 400
        what = "a redirect, which is never followed" if is_redirect else _message(said, endpoint)
        super().__init__(f"the model's server answered {status}: {what}{advice}")
        self.status, self.headers = status, headers
        self.is_about_size = status == 413 or (
            status in (400, 422, 500) and bool(re.search(_TOO_LARGE, said))
        )
        is_passing = (status in (408, 409, 429) or status >= 500) and not self.is_about_size
        self.may_pass = {"true": True, "false": False}.get(
            headers.get("x-should-retry", ""), is_passing and "insufficient_quota" not in said
        )


class _Unreachable(ModelError):
    pass


def post(endpoint: Endpoint, route: str, fields: dict[str, Any], attempt: int = 0) -> Any:
    wait = min(0.5 * 2**attempt, 8) * random.uniform(0.75, 1)
    try:
        return _post_once(endpoint, route, fields)
    except Refused as refusal:
        wait = _wait_asked(refusal.headers, wait)
        if attempt == _RETRIES or not refusal.may_pass or wait > _LONGEST_WAIT:
            raise
    except _Unreachable:
        if attempt == _RETRIES:
            raise
    time.sleep(wait)
    return post(endpoint, route, fields, attempt + 1)


def _post_once(endpoint: Endpoint, route: str, fields: dict[str, Any]) -> Any:
    key, seconds = _key(endpoint), _timeout()
    headers = {"Content-Type": "application/json", "User-Agent": "otto"}
    headers |= {"Authorization": f"Bearer {key}"} if key else {}
    data = json.dumps({"model": endpoint.model, **fields}).encode()
    try:
        request = urllib.request.Request(f"{endpoint.url}/{route}", data, headers)
        with _opener(endpoint.url).open(request, timeout=seconds) as response:
            said = _read(response, time.monotonic() + seconds)
    except (OSError, HTTPException, OverflowError, UnicodeError) as error:
        cause = error.reason if isinstance(error, urllib.error.URLError) else error
        why = reason(cause) if isinstance(cause, OSError) else "it does not speak HTTP"
        raise _Unreachable(f"the model at {endpoint.url} did not answer ({why})") from None
    if response.status != 200:
        raise Refused(response.status, response.headers, said, endpoint)
    try:
        reply = json.loads(said)
    except (ValueError, RecursionError):
        raise BadReply("it is not JSON") from None
    if re.search(r'"base_resp"[^}]*"status_code": ?[1-9]', said):  # MiniMax fails with a 200
        raise ModelError(f"the model's server answered {_message(said, endpoint)}")
    return reply


def _key(endpoint: Endpoint) -> str:
    key = os.environ.get(endpoint.key_variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise OttoError(f"{endpoint.key_variable} holds what no key does", "set it again")
    return key


def holds_key(text: str, endpoint: Endpoint) -> bool:
    return len(key := _key(endpoint)) >= _SHORTEST_KEY and key in text


def _opener(url: str) -> urllib.request.OpenerDirector:
    """It follows no redirect, and uses a proxy only for https, where the proxy reads nothing."""
    opener = urllib.request.OpenerDirector()
    opener.add_handler(urllib.request.HTTPHandler())
    if url.startswith("https:"):
        opener.add_handler(urllib.request.ProxyHandler())
        opener.add_handler(urllib.request.HTTPSHandler())
    return opener


def _read(response: Any, deadline: float) -> str:
    data = bytearray()
    while chunk := response.read1(1 << 16):
        data += chunk
        if len(data) > _MOST_BYTES:
            raise BadReply("it is over the limit of 32 MiB")
        if time.monotonic() > deadline:
            raise TimeoutError("timed out")
    return data.decode(errors="replace")


def _timeout() -> float:
    setting = os.environ.get("OTTO_MODEL_TIMEOUT", "").strip() or "120"
    if not re.fullmatch(r"[0-9]{1,5}(?:\.[0-9]+)?", setting) or not float(setting):
        raise OttoError(f"OTTO_MODEL_TIMEOUT is {quoted(setting)}", "set it to some seconds")
    return float(setting)


def _wait_asked(headers: Message, otherwise: float) -> float:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(ValueError):
            return max(0.0, float(headers.get(name, "")) * unit)
    with suppress(ValueError, TypeError):
        return max(
            0.0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time()
        )
    return otherwise


def _message(said: str, endpoint: Endpoint) -> str:
    """The server's own words for an error, less the key, which they may quote."""
    if found := re.search(r'"(?:message|error|status_msg)": ?("(?:[^"\\]|\\.){1,5000}")', said):
        with suppress(ValueError):
            said = json.loads(found[1])
    if key := _key(endpoint):
        pattern = r"\\?".join(map(re.escape, key))  # JSON may escape any character of it
        pattern = pattern if len(key) >= _SHORTEST_KEY else rf"(?<!\w){pattern}(?!\w)"
        said = re.sub(pattern, MASK, said)
    return quoted(said)
