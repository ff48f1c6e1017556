"""Asking a model for JSON or for embeddings."""

from __future__ import annotations

import json
import math
from typing import Any

from otto.model.endpoint import Endpoint
from otto.model.transport import BadReply, Refused, holds_key, post

_SHORTEST_HALVED = 100  # characters; a shorter text is not what a server finds too large


class Chat:
    """A chat model. It is asked for JSON mode until its server refuses that."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._has_json_mode = True

    def ask(self, instruction: str, material: object) -> dict[str, Any]:
        """The object that the model replies with. A memory's text goes to it only as JSON."""
        messages = [
            {"role": "system", "content": instruction},
            {"role": "user", "content": json.dumps(material, ensure_ascii=False)},
        ]
        # No limit on tokens and no temperature are sent, since no one spelling suits every server.
        request: dict[str, Any] = {"messages": messages}
        if self._has_json_mode:
            request["response_format"] = {"type": "json_object"}
        try:
            reply = post(self._endpoint, "chat/completions", request)
        except Refused as refusal:
            if self._has_json_mode and refusal.status in (400, 422) and not refusal.is_about_size:
                self._has_json_mode = False
                return self.ask(instruction, material)
            raise
        answer = _answer_in(reply)
        if holds_key(answer, self._endpoint):
            raise BadReply("it quotes the key")
        return _object_in(answer)


def _answer_in(reply: Any) -> str:
    """The text of a chat completion, less any reasoning that comes before it."""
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


def _object_in(answer: str) -> dict[str, Any]:
    """The JSON object in an answer, which may have prose or a code fence around it."""
    try:
        return dict(json.loads(answer[answer.index("{") : answer.rindex("}") + 1]))
    except (ValueError, RecursionError):
        raise BadReply("it is not JSON") from None


def embed(endpoint: Endpoint, texts: list[str]) -> list[list[float]]:
    """A vector of length 1 for each text. A server that refuses their size is asked for less."""
    try:
        # Floats are every server's default, and Voyage refuses to be asked for them.
        reply = post(endpoint, "embeddings", {"input": texts})
    except Refused as refusal:
        if not refusal.is_about_size:
            raise
        if len(texts) > 1:
            half = len(texts) // 2
            return embed(endpoint, texts[:half]) + embed(endpoint, texts[half:])
        (text,) = texts
        if len(text) < _SHORTEST_HALVED:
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
