"""Asking a model for JSON or for embeddings."""

from __future__ import annotations

import json
import math
from typing import Any

from otto.model.endpoint import Endpoint
from otto.model.transport import BadReply, Refused, holds_key, post


class Chat:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        # No limit on tokens and no temperature are sent, since no one spelling suits every server.
        self._options = {"response_format": {"type": "json_object"}}

    def ask(self, instruction: str, material: object) -> dict[str, Any]:
        """The object that the model replies with. A memory's text goes to it only as JSON."""
        messages = [
            {"role": "system", "content": instruction},
            {"role": "user", "content": json.dumps(material, ensure_ascii=False)},
        ]
        try:
            reply = post(
                self._endpoint, "chat/completions", {"messages": messages, **self._options}
            )
        except Refused as refusal:
            if refusal.status not in (400, 422) or refusal.is_about_size or not self._options:
                raise
            self._options = {}
            return self.ask(instruction, material)
        if holds_key(content := _content(reply), self._endpoint):
            raise BadReply("it quotes the key")
        return _object_in(content)


def _content(reply: Any) -> str:
    try:
        choice = reply["choices"][0]
        content, ending = choice["message"]["content"], choice.get("finish_reason")
    except (TypeError, LookupError, AttributeError):
        raise BadReply("it is not a chat completion") from None
    if ending in ("length", "content_filter"):
        raise BadReply(f"it was cut short ({ending})")
    answer = content.rpartition("</think>")[2] if isinstance(content, str) else ""
    if not answer.strip():
        raise BadReply("it is empty, or a refusal")
    return answer


def _object_in(content: str) -> dict[str, Any]:
    try:
        return dict(json.loads(content[content.index("{") : content.rindex("}") + 1]))
    except (ValueError, RecursionError):
        raise BadReply("it is not JSON") from None


def embed(endpoint: Endpoint, texts: list[str]) -> list[list[float]]:
    """A vector of length 1 for each text. A server that refuses their size is asked for less."""
    try:
        reply = post(endpoint, "embeddings", {"input": texts, "encoding_format": "float"})
    except Refused as refusal:
        if not refusal.is_about_size or (len(texts) == 1 and len(texts[0]) < 100):
            raise
        if len(texts) == 1:
            return embed(endpoint, [texts[0][: len(texts[0]) // 2]])
        half = len(texts) // 2
        return embed(endpoint, texts[:half]) + embed(endpoint, texts[half:])
    try:
        by_index = {item["index"]: _unit(item["embedding"]) for item in reply["data"]}
        return [by_index[index] for index in range(len(texts))]
    except (TypeError, LookupError, ValueError, OverflowError):
        raise BadReply("it does not hold a vector for each text") from None


def _unit(vector: list[float]) -> list[float]:
    length = math.hypot(*vector)
    if not 0 < length < math.inf:
        raise ValueError("no direction")
    return [number / length for number in vector]
