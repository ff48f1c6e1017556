"""The client of the optional model, in OpenAI's protocol. Nothing else uses the network."""

import hashlib
import json
import marshal
import math
import os
import random
import re
import time
import urllib.error
import urllib.request
from array import array
from collections.abc import Sequence
from contextlib import suppress
from email.message import Message
from email.utils import parsedate_to_datetime
from http.client import HTTPException
from operator import mul
from typing import Any

from otto.errors import OttoError, Progress, reason
from otto.graph.cache import cache_file, load_checked, save_checked
from otto.recall.endpoint import Endpoint
from otto.text.display import quoted
from otto.text.secrets import MASK

Vector = Sequence[float]
MAX_EMBEDDED_CHARS = 1000  # of one text; even small models accept this many

_RETRIES = 2
_MAX_WAIT_SECONDS = 120.0
_MIN_KEY_LENGTH = 8  # a shorter API key may occur by chance, as a word or a part of one
_MAX_REPLY_BYTES = 32 * 1024 * 1024
_MIN_HALVED_CHARS = 100  # a shorter text cannot be what a server finds too large
_BATCH_SIZE = 64
_FLOAT_BYTES = 4
# A vector depends only on its model and its text, so the cache outlives any version of Otto.
_CACHE_KEY = ""
# The ways in which servers say that a request is too large.
_TOO_LARGE = r"(?i)too (?:large|long|many)|context (?:length|size)|maximum|exceed|batch size"


class ModelError(Exception):
    """The model gave nothing usable. The caller reports that, and goes on without a model."""


class BadReply(ModelError):
    """The server answered, but not with what was asked for. Its argument says how."""

    def __str__(self) -> str:
        return f"the model's reply was not used, as {self.args[0]}"


class HttpError(ModelError):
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
    def is_retryable(self) -> bool:
        advice = self.headers.get("x-should-retry")
        if advice in ("true", "false"):
            return advice == "true"
        if self.is_about_size or "insufficient_quota" in self._body:
            return False
        return self.status in (408, 409, 429) or self.status >= 500


class _Unreachable(ModelError):
    """The server gave no HTTP answer."""


class Chat:
    """A chat model. It is asked for JSON mode until its server refuses that."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._has_json_mode = True

    def ask(self, instruction: str, material: object) -> dict[str, Any]:
        """The JSON object that the model replies with. `material` is the data, sent as JSON."""
        messages = [
            {"role": "system", "content": instruction},
            {"role": "user", "content": json.dumps(material, ensure_ascii=False)},
        ]
        # No limit on tokens and no temperature are sent, since servers differ in what they accept.
        request: dict[str, Any] = {"messages": messages}
        if self._has_json_mode:
            request["response_format"] = {"type": "json_object"}
        try:
            reply = _post(self._endpoint, "chat/completions", request)
        except HttpError as refusal:
            if self._has_json_mode and refusal.status in (400, 422) and not refusal.is_about_size:
                self._has_json_mode = False
                return self.ask(instruction, material)
            raise
        answer = _completion_text(reply)
        key = _api_key(self._endpoint)
        if len(key) >= _MIN_KEY_LENGTH and key in answer:
            raise BadReply("it quotes the key")  # the answer may be stored, and would leak it
        try:  # the object may have prose or a code fence around it
            return dict(json.loads(answer[answer.index("{") : answer.rindex("}") + 1]))
        except (ValueError, RecursionError):
            raise BadReply("it is not JSON") from None


def _completion_text(reply: Any) -> str:
    """The text of a chat completion, without any reasoning that comes before it."""
    try:
        choice = reply["choices"][0]
        content = choice["message"]["content"]
        ending = choice.get("finish_reason")
    except (TypeError, LookupError, AttributeError):
        raise BadReply("it is not a chat completion") from None
    if ending in ("length", "content_filter"):
        raise BadReply(f"it was cut short ({ending})")
    if isinstance(content, list):  # Mistral gives parts, of which some may be its reasoning
        parts = [part for part in content if isinstance(part, dict) and part.get("type") == "text"]
        content = "".join(str(part.get("text", "")) for part in parts)
    answer = content.rpartition("</think>")[2] if isinstance(content, str) else ""
    if not answer.strip():
        raise BadReply("it is empty, or a refusal")
    return answer


def embed(endpoint: Endpoint, texts: list[str]) -> list[list[float]]:
    """A unit vector for each text. If the request is too large, the batch or the text is halved."""
    try:
        # Floats are every server's default, and Voyage refuses to be asked for them.
        reply = _post(endpoint, "embeddings", {"input": texts})
    except HttpError as refusal:
        if not refusal.is_about_size:
            raise
        if len(texts) > 1:
            half = len(texts) // 2
            return embed(endpoint, texts[:half]) + embed(endpoint, texts[half:])
        (text,) = texts
        if len(text) < _MIN_HALVED_CHARS:
            raise
        return embed(endpoint, [text[: len(text) // 2]])
    try:
        # Gemini leaves out an index of 0.
        by_index = {item.get("index", 0): _unit_vector(item["embedding"]) for item in reply["data"]}
        return [by_index[index] for index in range(len(texts))]
    except (TypeError, LookupError, AttributeError, ValueError, OverflowError):
        raise BadReply("it does not hold a vector for each text") from None


def _unit_vector(vector: list[float]) -> list[float]:
    length = math.hypot(*vector)
    if not 0 < length < math.inf:
        raise ValueError("a vector of this length has no direction")
    return [number / length for number in vector]


def cosine_similarity(first: Vector, second: Vector) -> float:
    """The cosine similarity of two unit vectors."""
    return float(sum(map(mul, first, second)))


class EmbeddingCache:
    """An on-disk cache of embeddings, one per graph and purpose, so that each text is sent once.

    Only the vectors of the latest call are kept.
    """

    def __init__(self, endpoint: Endpoint, root: str, purpose: str) -> None:
        self._endpoint = endpoint
        self._file = cache_file(root, f"{purpose}.vectors")

    def of(self, texts: list[str], progress: Progress | None, dimensions: int = 0) -> list[Vector]:
        """A vector for each text, fetched and cached if new. `dimensions` is 0 if unknown.

        If the vectors differ in length, the cache is emptied and BadReply is raised.
        """
        keys = [self._key(text) for text in texts]
        cached = self._load()
        packed = {key: cached[key] for key in keys if key in cached}
        if dimensions:  # another model may have been put behind the same name
            size = dimensions * _FLOAT_BYTES
            packed = {key: data for key, data in packed.items() if len(data) == size}
        missing = {key: text for key, text in zip(keys, texts, strict=True) if key not in packed}
        try:
            self._embed_into(packed, missing, progress)
        finally:  # what was fetched before a failure is kept too
            is_one_size = _is_one_size(packed, dimensions)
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
        for start in range(0, len(keys), _BATCH_SIZE):
            batch = keys[start : start + _BATCH_SIZE]
            vectors = embed(self._endpoint, [texts[key][:MAX_EMBEDDED_CHARS] for key in batch])
            for key, vector in zip(batch, vectors, strict=True):
                packed[key] = array("f", vector).tobytes()
            if progress:
                progress("embedding passages", start + len(batch), len(keys))

    def _key(self, text: str) -> bytes:
        identity = f"{self._endpoint.url}\0{self._endpoint.model}\0{text}"
        return hashlib.sha256(identity.encode(errors="replace")).digest()[:16]

    def _load(self) -> dict[bytes, bytes]:
        if data := load_checked(self._file, _CACHE_KEY):
            with suppress(ValueError, EOFError, TypeError):
                return dict(marshal.loads(data))
        return {}


def _is_one_size(packed: dict[bytes, bytes], dimensions: int) -> bool:
    """Whether all the vectors have the same length, which is `dimensions` unless that is 0."""
    sizes = {len(data) // _FLOAT_BYTES for data in packed.values()}
    if dimensions:
        sizes.add(dimensions)
    return len(sizes) <= 1


# HTTP


def _post(endpoint: Endpoint, route: str, fields: dict[str, Any]) -> Any:
    """Send fields as JSON and return the parsed reply. Transient errors retry with backoff."""
    for attempt in range(_RETRIES):
        wait = 0.5 * 2**attempt * random.uniform(0.75, 1)
        try:
            return _post_once(endpoint, route, fields)
        except HttpError as refusal:
            wait = _retry_after(refusal.headers, otherwise=wait)
            if not refusal.is_retryable or wait > _MAX_WAIT_SECONDS:
                raise
        except _Unreachable:
            pass
        time.sleep(wait)
    return _post_once(endpoint, route, fields)


def _post_once(endpoint: Endpoint, route: str, fields: dict[str, Any]) -> Any:
    headers = {"Content-Type": "application/json", "User-Agent": "otto"}
    if key := _api_key(endpoint):
        headers["Authorization"] = f"Bearer {key}"
    timeout = _timeout_seconds()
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
        raise HttpError(response.status, response.headers, body, endpoint)
    try:
        reply = json.loads(body)
    except (ValueError, RecursionError):
        raise BadReply("it is not JSON") from None
    if re.search(r'"base_resp"[^}]*"status_code": ?[1-9]', body):  # MiniMax fails with a 200
        raise ModelError(f"the model's server answered {_error_message(body, endpoint)}")
    return reply


def _api_key(endpoint: Endpoint) -> str:
    key = os.environ.get(endpoint.key_variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise OttoError(
            f"{endpoint.key_variable} holds a character that an API key cannot have", "set it again"
        )
    return key


def _opener(url: str) -> urllib.request.OpenerDirector:
    """An opener that follows no redirect. Only https may use a proxy, which cannot read that."""
    opener = urllib.request.OpenerDirector()
    opener.add_handler(urllib.request.HTTPHandler())
    if url.startswith("https:"):
        opener.add_handler(urllib.request.ProxyHandler())
        opener.add_handler(urllib.request.HTTPSHandler())
    return opener


def _read_body(response: Any, deadline: float) -> str:
    """Read in chunks, so that neither an endless nor a trickling reply can block Otto."""
    data = bytearray()
    while chunk := response.read1(1 << 16):
        data += chunk
        if len(data) > _MAX_REPLY_BYTES:
            raise BadReply("it is over the limit of 32 MiB")
        if time.monotonic() > deadline:
            raise TimeoutError("timed out")
    return data.decode(errors="replace")


def _timeout_seconds() -> float:
    setting = os.environ.get("OTTO_MODEL_TIMEOUT", "").strip() or "120"
    if not re.fullmatch(r"[0-9]{1,5}(?:\.[0-9]+)?", setting) or not float(setting):
        raise OttoError(f"OTTO_MODEL_TIMEOUT is {quoted(setting)}", "set it to a number of seconds")
    return float(setting)


def _retry_after(headers: Message, otherwise: float) -> float:
    """The seconds to wait by a Retry-After header, which holds a number or a date."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(ValueError):
            return max(0.0, float(headers.get(name, "")) * unit)
    with suppress(ValueError, TypeError):
        until = parsedate_to_datetime(headers.get("retry-after", ""))
        return max(0.0, until.timestamp() - time.time())
    return otherwise


def _explain(status: int, body: str, endpoint: Endpoint) -> str:
    """The message for an error status, with advice on what to check for 401 and 404."""
    if 300 <= status < 400:
        return "a redirect, which is never followed"
    message = _error_message(body, endpoint)
    if status == 401:
        return f"{message}; check {endpoint.key_variable}"
    if status == 404:
        return f"{message}; check its address and the model's name"
    return message


def _error_message(body: str, endpoint: Endpoint) -> str:
    """The error message in a JSON body, or else the body, quoted and with the API key masked."""
    message = body
    if found := re.search(r'"(?:message|error|status_msg)": ?("(?:[^"\\]|\\.){1,5000}")', body):
        with suppress(ValueError):
            message = json.loads(found[1])
    if key := _api_key(endpoint):
        pattern = r"\\?".join(map(re.escape, key))  # JSON may escape any character of it
        if len(key) < _MIN_KEY_LENGTH:  # mask a short key only where it is a whole word
            pattern = rf"(?<!\w){pattern}(?!\w)"
        message = re.sub(pattern, MASK, message)
    return quoted(message)
