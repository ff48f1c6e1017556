"""MCP's messages, free of I/O: a request in, its response out."""

from __future__ import annotations

import json
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

from otto import __version__
from otto.errors import OttoError, reason
from otto.text.secrets import mask

Json = dict[str, Any]

HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
STATELESS_VERSION = "2026-07-28"
META = "io.modelcontextprotocol/"
MESSAGE_LIMIT = 4 * 1024 * 1024
PARSE_ERROR, BAD_REQUEST, NO_METHOD, BAD_PARAMS, INTERNAL = -32700, -32600, -32601, -32602, -32603
NO_RESOURCE, HEADER_MISMATCH, NO_VERSION = -32002, -32020, -32022
_MARKDOWN = "text/markdown"
_TYPES = {"string": str, "integer": int, "boolean": bool, "array": list, "object": dict}


class Tool(NamedTuple):
    """`run` takes checked arguments. It gives text, or an object for a client that reads one."""

    name: str
    description: str
    properties: Json
    required: list[str]
    annotations: Json
    run: Callable[[Json], str | Json]


class Text(NamedTuple):
    """A resource or a prompt."""

    name: str
    description: str
    read: Callable[[], str]


class Refusal(Exception):
    """A JSON-RPC error. `status` is what it travels with over HTTP in the stateless era."""

    def __init__(
        self, code: int, message: str, status: int = 200, data: Json | None = None
    ) -> None:
        self.status = status
        self.error = {"code": code, "message": message, **({"data": data} if data else {})}

    def reply(self, request_id: object) -> Json:
        return {"jsonrpc": "2.0", "id": request_id, "error": self.error}


def unsupported(version: object, supported: list[str]) -> Refusal:
    data = {"supported": supported, "requested": version}
    return Refusal(NO_VERSION, "that protocol version is not supported", 400, data)


def subject_of(method: str, params: Json) -> object:
    """The tool, prompt or resource that a request names."""
    return params.get("uri" if method == "resources/read" else "name")


def stateless_version(message: object) -> object:
    """The version that a request of the stateless era carries, or None."""
    params = message.get("params") if isinstance(message, dict) else None
    meta = params.get("_meta") if isinstance(params, dict) else None
    return meta.get(f"{META}protocolVersion") if isinstance(meta, dict) else None


def parse(data: bytes) -> object:
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        raise Refusal(PARSE_ERROR, "the message is not JSON", 400) from None


class Server:
    def __init__(
        self,
        name: str,
        instructions: str,
        tools: list[Tool],
        resources: dict[str, Text],
        prompts: list[Text],
    ) -> None:
        self._info = {"name": name, "version": __version__}
        self._tools, self._resources = {tool.name: tool for tool in tools}, resources
        self._prompts = {prompt.name: prompt for prompt in prompts}
        served = {"tools": tools, "resources": resources, "prompts": prompts}
        self._about = {
            "capabilities": {kind: {} for kind in served if served[kind]},
            "instructions": instructions,
        }
        self._one_at_a_time = threading.Lock()

    def handle(self, message: object) -> tuple[object, int]:
        """The response, or None if none is due, and its HTTP status."""
        if isinstance(message, list) and message:  # a batch, as 2025-03-26 allows
            return [reply for one in message if (reply := self._handle(one)[0])] or None, 200
        return self._handle(message)

    def _handle(self, message: object) -> tuple[Json | None, int]:
        if not isinstance(message, dict) or message.get("jsonrpc") != "2.0":
            return Refusal(BAD_REQUEST, "this is not a JSON-RPC 2.0 message").reply(None), 400
        is_answer = "method" not in message and ("result" in message or "error" in message)
        if is_answer or ("id" not in message and isinstance(message.get("method"), str)):
            return None, 202
        request_id = message.get("id") if type(message.get("id")) in (str, int) else None
        try:
            if request_id is None or not isinstance(message.get("method"), str):
                cause = "a request needs a method, and a string or integer id"
                raise Refusal(BAD_REQUEST, cause, 400)
            with self._one_at_a_time:
                return {"jsonrpc": "2.0", "id": request_id, "result": self._result(message)}, 200
        except Refusal as refusal:
            return refusal.reply(request_id), refusal.status
        except Exception as error:  # no request ends the server
            cause = mask(f"{type(error).__name__}: {error}")
            return Refusal(INTERNAL, cause).reply(request_id), 200

    def _result(self, message: Json) -> Json:
        method, params = message["method"], message.get("params")
        params = {} if params is None else params
        if not isinstance(params, dict):
            raise Refusal(BAD_PARAMS, "params must be an object", 400)
        version = stateless_version(message)
        if version is None:
            return self._with_handshake(method, params)
        if version != STATELESS_VERSION:
            raise unsupported(version, [STATELESS_VERSION])
        return self._stateless(method, params)

    def _with_handshake(self, method: str, params: Json) -> Json:
        if method == "initialize":
            asked = params.get("protocolVersion")
            agreed = asked if asked in HANDSHAKE_VERSIONS else HANDSHAKE_VERSIONS[-1]
            return {"protocolVersion": agreed, "serverInfo": self._info, **self._about}
        return {} if method == "ping" else self._common(method, params, is_stateless=False)

    def _stateless(self, method: str, params: Json) -> Json:
        if not isinstance(params["_meta"].get(f"{META}clientCapabilities"), dict):
            raise Refusal(BAD_PARAMS, "_meta lacks clientCapabilities", 400)
        if method == "server/discover":
            result: Json = {"supportedVersions": [STATELESS_VERSION], **self._about}
        else:
            result = self._common(method, params, is_stateless=True)
        if method not in ("tools/call", "prompts/get"):
            result |= {"ttlMs": 0, "cacheScope": "private"}
        return result | {"resultType": "complete", "_meta": {f"{META}serverInfo": self._info}}

    def _common(self, method: str, params: Json, is_stateless: bool) -> Json:
        name = str(subject_of(method, params))
        if method == "tools/list":
            return {"tools": list(map(_listing, self._tools.values()))}
        if method == "tools/call":
            return _call(_find(self._tools, name, "tool", BAD_PARAMS), params.get("arguments"))
        if method == "resources/list":
            return {"resources": [_resource(*one) for one in self._resources.items()]}
        if method == "resources/templates/list":
            return {"resourceTemplates": []}
        if method == "resources/read":
            code = BAD_PARAMS if is_stateless else NO_RESOURCE
            text = _find(self._resources, name, "resource", code).read()
            return {"contents": [{"uri": name, "mimeType": _MARKDOWN, "text": text}]}
        if method == "prompts/list":
            return {"prompts": list(map(_described, self._prompts.values()))}
        if method == "prompts/get":
            text = _find(self._prompts, name, "prompt", BAD_PARAMS).read()
            return {"messages": [{"role": "user", "content": {"type": "text", "text": text}}]}
        status = 404 if is_stateless else 200
        raise Refusal(NO_METHOD, f"there is no method {method[:80]!r}", status)


def _find(table: Json, name: str, kind: str, code: int) -> Any:
    if name not in table:
        raise Refusal(code, f"there is no {kind} {name[:80]!r}; there are: {', '.join(table)}")
    return table[name]


def _described(one: Tool | Text) -> Json:
    return {"name": one.name, "description": one.description}


def _resource(uri: str, resource: Text) -> Json:
    return {"uri": uri, **_described(resource), "mimeType": _MARKDOWN}


def _listing(tool: Tool) -> Json:
    schema = {"type": "object", "properties": tool.properties, "required": tool.required}
    return {**_described(tool), "inputSchema": schema, "annotations": tool.annotations}


def _call(tool: Tool, arguments: object) -> Json:
    """A failure is a result, so that the model can read it and try again."""
    try:
        value = tool.run(_checked(tool, {} if arguments is None else arguments))
    except (OttoError, OSError) as error:
        return {**_content(reason(error)), "isError": True}
    if isinstance(value, str):
        return {**_content(value), "isError": False}
    text = json.dumps(value, ensure_ascii=False)
    return {**_content(text), "structuredContent": value, "isError": False}


def _content(text: str) -> Json:
    return {"content": [{"type": "text", "text": text}]}


def _checked(tool: Tool, arguments: object) -> Json:
    cure = f"{tool.name} takes: {', '.join(tool.properties) or 'nothing'}"
    if not isinstance(arguments, dict):
        raise OttoError("the arguments are not an object", cure)
    given = {key: value for key, value in arguments.items() if value is not None}
    for key in tool.required:
        if key not in given:
            raise OttoError(f"{key} is missing", cure)
    for key, value in given.items():
        if key not in tool.properties:
            raise OttoError(f"{key[:80]!r} is not an argument", cure)
        if not _fits(value, schema := tool.properties[key]):
            wanted = {key: item for key, item in schema.items() if key != "description"}
            raise OttoError(f"{key} has the wrong type or value", f"give {json.dumps(wanted)}")
    return given


def _fits(value: Any, schema: Json) -> bool:
    if type(value) is not _TYPES[schema["type"]] or value not in schema.get("enum", [value]):
        return False
    if isinstance(value, list):
        has_its_length = len(value) == schema.get("minItems", len(value))
        return has_its_length and all(isinstance(item, str) for item in value)
    return True
