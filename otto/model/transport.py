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
    """The model gave nothing usable. The caller reports that, and goes on without a model."""


class BadReply(ModelError):
    """The server answered, but not with what was asked for. Its argument says how."""

    def __str__(self) -> str:
        return f"the model's reply was not used, as {self.args[0]}"


class Refused(ModelError):
    """The server answered with an error status."""

    def __init__(self, status: int, headers: Message, body: str, endpoint: Endpoint) -> None:
        super().__init__(
            f"the model's server answered {status}: {_explain(status, body, endpoint)}"
        )
        self.status = status
        self.headers = headers
        self._body = body

    @property
    def is_about_size(self) -> bool:
        """Whether the request was too large. Most servers say so only in words."""
        if self.status in (400, 422, 500):
            return bool(re.search(_TOO_LARGE, self._body))
        return self.status == 413

    @property
    def is_worth_retrying(self) -> bool:
        advice = self.headers.get("x-should-retry")
        if advice in ("true", "false"):
            return advice == "true"
        if self.is_about_size or "insufficient_quota" in self._body:
            return False
        return self.status in (408, 409, 429) or self.status >= 500


class _Unreachable(ModelError):
    """The server gave no HTTP answer."""


def post(endpoint: Endpoint, route: str, fields: dict[str, Any]) -> Any:
    """Send fields as JSON and return the parsed reply. A failure that may pass is tried again."""
    for attempt in range(_RETRIES):
        wait = 0.5 * 2**attempt * random.uniform(0.75, 1)
        try:
            return _post_once(endpoint, route, fields)
        except Refused as refusal:
            wait = _wait_asked(refusal.headers, otherwise=wait)
            if not refusal.is_worth_retrying or wait > _LONGEST_WAIT:
                raise
        except _Unreachable:
            pass
        time.sleep(wait)
    return _post_once(endpoint, route, fields)


def _post_once(endpoint: Endpoint, route: str, fields: dict[str, Any]) -> Any:
    headers = {"Content-Type": "application/json", "User-Agent": "otto"}
    if key := _key(endpoint):
        headers["Authorization"] = f"Bearer {key}"
    timeout = _timeout()
    data = json.dumps({"model": endpoint.model, **fields}).encode()
    try:
        request = urllib.request.Request(f"{endpoint.url}/{route}", data, headers)
        with _opener(endpoint.url).open(request, timeout=timeout) as response:
            body = _read_body(response, deadline=time.monotonic() + timeout)
    except (OSError, HTTPException, OverflowError, UnicodeError) as error:
        cause = error.reason if isinstance(error, urllib.error.URLError) else error
        why = reason(cause) if isinstance(cause, OSError) else "it does not speak HTTP"
        raise _Unreachable(f"the model at {endpoint.url} did not answer ({why})") from None
    if response.status != 200:
        raise Refused(response.status, response.headers, body, endpoint)
    try:
        reply = json.loads(body)
    except (ValueError, RecursionError):
        raise BadReply("it is not JSON") from None
    if re.search(r'"base_resp"[^}]*"status_code": ?[1-9]', body):  # MiniMax fails with a 200
        raise ModelError(f"the model's server answered {_error_message(body, endpoint)}")
    return reply


def _key(endpoint: Endpoint) -> str:
    """The endpoint's API key from the environment, or nothing."""
    key = os.environ.get(endpoint.key_variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise OttoError(
            f"{endpoint.key_variable} holds a character that an API key cannot have", "set it again"
        )
    return key


def holds_key(text: str, endpoint: Endpoint) -> bool:
    """Whether a text quotes the endpoint's API key."""
    key = _key(endpoint)
    return len(key) >= _SHORTEST_KEY and key in text


def _opener(url: str) -> urllib.request.OpenerDirector:
    """An opener that follows no redirect, and uses a proxy only for https, which it cannot read."""
    opener = urllib.request.OpenerDirector()
    opener.add_handler(urllib.request.HTTPHandler())
    if url.startswith("https:"):
        opener.add_handler(urllib.request.ProxyHandler())
        opener.add_handler(urllib.request.HTTPSHandler())
    return opener


def _read_body(response: Any, deadline: float) -> str:
    """Read in chunks, so that neither an endless nor a trickling reply can hold Otto up."""
    data = bytearray()
    while chunk := response.read1(1 << 16):
        data += chunk
        if len(data) > _MOST_BYTES:
            raise BadReply("it is over the limit of 32 MiB")
        if time.monotonic() > deadline:
            raise TimeoutError("timed out")
    return data.decode(errors="replace")


def _timeout() -> float:
    """The seconds to wait for a reply."""
    setting = os.environ.get("OTTO_MODEL_TIMEOUT", "").strip() or "120"
    if not re.fullmatch(r"[0-9]{1,5}(?:\.[0-9]+)?", setting) or not float(setting):
        raise OttoError(f"OTTO_MODEL_TIMEOUT is {quoted(setting)}", "set it to a number of seconds")
    return float(setting)


def _wait_asked(headers: Message, otherwise: float) -> float:
    """The seconds that a server asks to be left alone for, as a number or until a date."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(ValueError):
            return max(0.0, float(headers.get(name, "")) * unit)
    with suppress(ValueError, TypeError):
        until = parsedate_to_datetime(headers.get("retry-after", ""))
        return max(0.0, until.timestamp() - time.time())
    return otherwise


def _explain(status: int, body: str, endpoint: Endpoint) -> str:
    """What went wrong, with what to check if the status tells."""
    if 300 <= status < 400:
        return "a redirect, which is never followed"
    message = _error_message(body, endpoint)
    if status == 401:
        return f"{message}; check {endpoint.key_variable}"
    if status == 404:
        return f"{message}; check its address and the model's name"
    return message


def _error_message(body: str, endpoint: Endpoint) -> str:
    """The server's own words for an error, with the key masked in case they quote it."""
    message = body
    if found := re.search(r'"(?:message|error|status_msg)": ?("(?:[^"\\]|\\.){1,5000}")', body):
        with suppress(ValueError):
            message = json.loads(found[1])
    if key := _key(endpoint):
        pattern = r"\\?".join(map(re.escape, key))  # JSON may escape any character of it
        if len(key) < _SHORTEST_KEY:
            pattern = rf"(?<!\w){pattern}(?!\w)"
        message = re.sub(pattern, MASK, message)
    return quoted(message)
