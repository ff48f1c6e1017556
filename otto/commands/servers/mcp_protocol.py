"""MCP's messages, free of I/O: a request in, its response out."""

import json
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

from otto import __version__
from otto.errors import OttoError, reason
from otto.text.secrets import mask

Json = dict[str, Any]

# In the older versions a session opens with `initialize`. The stateless one has no session:
# each request carries its version in `_meta`.
HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
STATELESS_VERSION = "2026-07-28"
META = "io.modelcontextprotocol/"
MAX_MESSAGE_BYTES = 4 * 1024 * 1024

# The error codes of JSON-RPC, and then those that MCP adds.
PARSE_ERROR = -32700
BAD_REQUEST = -32600
NO_METHOD = -32601
BAD_PARAMS = -32602
INTERNAL = -32603
NO_RESOURCE = -32002
HEADER_MISMATCH = -32020
NO_VERSION = -32022

_MARKDOWN = "text/markdown"
_TYPES = {"string": str, "integer": int, "boolean": bool, "array": list, "object": dict}


class Tool(NamedTuple):
    """A tool. `run` gets arguments that fit `properties`, and the request's `_meta`.

    It returns text or a JSON object. `listed` has the properties that a listing shows, if they are
    others. With `is_listed` false the tool is not shown at all, but can still be called.
    """

    name: str
    description: str
    properties: Json
    required: list[str]
    annotations: Json
    run: Callable[[Json, Json], str | Json]
    listed: Json | None = None
    is_listed: bool = True


class Text(NamedTuple):
    """A resource or a prompt."""

    name: str
    description: str
    read: Callable[[], str]


class Response(NamedTuple):
    """What to send back: a JSON-RPC reply, or None if none is expected, and its HTTP status."""

    reply: object
    status: int = 200


class Refusal(Exception):
    """A JSON-RPC error, and the status that it has over HTTP."""

    def __init__(
        self, code: int, message: str, status: int = 200, data: Json | None = None
    ) -> None:
        self.status = status
        self.error: Json = {"code": code, "message": message}
        if data:
            self.error["data"] = data

    def response(self, request_id: object = None) -> Response:
        """The reply. Where no id is known it has none, since MCP's schemas reject a null."""
        addressed = {} if request_id is None else {"id": request_id}
        return Response({"jsonrpc": "2.0", **addressed, "error": self.error}, self.status)


def unsupported_version(version: object, supported: list[str]) -> Refusal:
    data = {"supported": supported, "requested": version}
    return Refusal(NO_VERSION, "that protocol version is not supported", 400, data)


def target_name(method: str, params: Json) -> object:
    """The tool, prompt or resource that a request names."""
    return params.get("uri" if method == "resources/read" else "name")


def stateless_version(message: object) -> object:
    """The version that a stateless request carries, or None."""
    params = message.get("params") if isinstance(message, dict) else None
    meta = params.get("_meta") if isinstance(params, dict) else None
    return meta.get(f"{META}protocolVersion") if isinstance(meta, dict) else None


def parse(data: bytes) -> object:
    try:
        return json.loads(data, parse_float=_parse_float)
    except (ValueError, RecursionError):
        raise Refusal(PARSE_ERROR, "the message is not JSON", 400) from None


def _parse_float(text: str) -> int | float:
    """Parse a JSON float. A whole one gives an int, since to JSON Schema `5.0` is an integer."""
    number = float(text)
    return int(number) if number.is_integer() else number


class Server:
    """Answers MCP requests, one at a time. `resources` is keyed by URI.

    `instructions` gives the text for the model, from the name of the client that is greeted.
    """

    def __init__(
        self,
        name: str,
        instructions: Callable[[str], str],
        tools: list[Tool],
        resources: dict[str, Text],
        prompts: list[Text],
    ) -> None:
        self._info = {"name": name, "version": __version__}
        self.tools = {tool.name: tool for tool in tools}
        self._resources = resources
        self._prompts = {prompt.name: prompt for prompt in prompts}
        served = {"tools": tools, "resources": resources, "prompts": prompts}
        self._capabilities: Json = {kind: {} for kind in served if served[kind]}
        self._instructions = instructions
        self._lock = threading.Lock()

    def handle(self, message: object) -> Response:
        """Answer one message, or a batch of them as version 2025-03-26 allows."""
        if not isinstance(message, list) or not message:
            return self._handle_one(message)
        responses = [self._handle_one(item) for item in message]
        replies = [response.reply for response in responses if response.reply]
        return Response(replies or None)

    def _handle_one(self, message: object) -> Response:
        if not isinstance(message, dict) or message.get("jsonrpc") != "2.0":
            return Refusal(BAD_REQUEST, "this is not a JSON-RPC 2.0 message", 400).response()
        has_method = isinstance(message.get("method"), str)
        is_reply = "method" not in message and ("result" in message or "error" in message)
        is_notification = has_method and "id" not in message
        if is_reply or is_notification:
            return Response(None, 202)
        request_id = message.get("id") if type(message.get("id")) in (str, int) else None
        if request_id is None or not has_method:
            cause = "a request needs a method, and a string or integer id"
            return Refusal(BAD_REQUEST, cause, 400).response(request_id)
        try:
            with self._lock:
                result = self._result(message)
        except Refusal as refusal:
            return refusal.response(request_id)
        except Exception as error:  # no request ends the server
            return Refusal(INTERNAL, mask(f"{type(error).__name__}: {error}")).response(request_id)
        return Response({"jsonrpc": "2.0", "id": request_id, "result": result})

    def _result(self, message: Json) -> Json:
        """A request's result, in the stateless protocol if its `_meta` names a version."""
        method = message["method"]
        params = message.get("params")
        if params is None:
            params = {}
        if not isinstance(params, dict):
            raise Refusal(BAD_PARAMS, "params must be an object", 400)
        version = stateless_version(message)
        if version is None:
            return self._handshake_result(method, params)
        if version != STATELESS_VERSION:
            raise unsupported_version(version, [STATELESS_VERSION])
        return self._stateless_result(method, params)

    def _handshake_result(self, method: str, params: Json) -> Json:
        if method == "initialize":
            asked = params.get("protocolVersion")
            agreed = asked if asked in HANDSHAKE_VERSIONS else HANDSHAKE_VERSIONS[-1]
            greeting = {"protocolVersion": agreed, "serverInfo": self._info}
            return {**greeting, **self._offer_to(params.get("clientInfo"))}
        if method == "ping":
            return {}
        return self._shared_result(method, params, is_stateless=False)

    def _stateless_result(self, method: str, params: Json) -> Json:
        if not isinstance(params["_meta"].get(f"{META}clientCapabilities"), dict):
            raise Refusal(BAD_PARAMS, "_meta lacks clientCapabilities", 400)
        if method == "server/discover":
            result: Json = {"supportedVersions": [STATELESS_VERSION]}
            result |= self._offer_to(params["_meta"].get(f"{META}clientInfo"))
        else:
            result = self._shared_result(method, params, is_stateless=True)
        if method not in ("tools/call", "prompts/get"):  # every other result has cache hints
            result |= {"ttlMs": 0, "cacheScope": "private"}
        return result | {"resultType": "complete", "_meta": {f"{META}serverInfo": self._info}}

    def _offer_to(self, client: object) -> Json:
        """The capabilities and the instructions, for a client that has described itself."""
        name = str(client.get("name")) if isinstance(client, dict) else ""
        return {"capabilities": self._capabilities, "instructions": self._instructions(name)}

    def _shared_result(self, method: str, params: Json, is_stateless: bool) -> Json:
        """The result of a method that all versions of the protocol have."""
        name = str(target_name(method, params))
        if method == "tools/list":
            return {"tools": [_tool_entry(tool) for tool in self.tools.values() if tool.is_listed]}
        if method == "tools/call":
            tool = _find(self.tools, name, "tool", BAD_PARAMS)
            meta = params.get("_meta")
            return _call_tool(tool, params.get("arguments"), meta if isinstance(meta, dict) else {})
        if method == "resources/list":
            resources = self._resources.items()
            return {"resources": [_resource_entry(uri, resource) for uri, resource in resources]}
        if method == "resources/templates/list":
            return {"resourceTemplates": []}
        if method == "resources/read":
            code = BAD_PARAMS if is_stateless else NO_RESOURCE
            text = _find(self._resources, name, "resource", code).read()
            return {"contents": [{"uri": name, "mimeType": _MARKDOWN, "text": text}]}
        if method == "prompts/list":
            return {"prompts": [_entry(prompt) for prompt in self._prompts.values()]}
        if method == "prompts/get":
            text = _find(self._prompts, name, "prompt", BAD_PARAMS).read()
            return {"messages": [{"role": "user", "content": _text_block(text)}]}
        status = 404 if is_stateless else 200
        raise Refusal(NO_METHOD, f"there is no method {method[:80]!r}", status)


def _find(table: Json, name: str, kind: str, code: int) -> Any:
    """The tool, resource or prompt of this name. If there is none, refuse with `code`."""
    if name not in table:
        raise Refusal(code, f"there is no {kind} {name[:80]!r}; there are: {', '.join(table)}")
    return table[name]


def _entry(item: Tool | Text) -> Json:
    """The fields that a tool, a resource and a prompt all have in a listing."""
    return {"name": item.name, "description": item.description}


def _resource_entry(uri: str, resource: Text) -> Json:
    return {"uri": uri, **_entry(resource), "mimeType": _MARKDOWN}


def _tool_entry(tool: Tool) -> Json:
    properties = tool.listed or tool.properties
    schema = {"type": "object", "properties": properties, "required": tool.required}
    return {**_entry(tool), "inputSchema": schema, "annotations": tool.annotations}


def _call_tool(tool: Tool, arguments: object, meta: Json) -> Json:
    """Run a tool. Its failure is a result too, so that the model can read it and try again."""
    try:
        value = tool.run(checked_arguments(tool, {} if arguments is None else arguments), meta)
    except (OttoError, OSError) as error:
        return {"content": [_text_block(reason(error))], "isError": True}
    if isinstance(value, str):
        return {"content": [_text_block(value)], "isError": False}
    text = json.dumps(value, ensure_ascii=False)
    return {"content": [_text_block(text)], "structuredContent": value, "isError": False}


def _text_block(text: str) -> Json:
    return {"type": "text", "text": text}


def checked_arguments(tool: Tool, arguments: object) -> Json:
    """The arguments without any nulls. Raises `OttoError` unless they fit the tool's schema."""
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
        schema = tool.properties[key]
        if not _fits(value, schema):
            wanted = {name: rule for name, rule in schema.items() if name != "description"}
            raise OttoError(f"{key} has the wrong type or value", f"give {json.dumps(wanted)}")
    return given


def _fits(value: Any, schema: Json) -> bool:
    """Whether a value fits the subset of JSON Schema that Otto's tools use."""
    if type(value) is not _TYPES[schema["type"]]:
        return False
    if "enum" in schema:
        return value in schema["enum"]
    if not isinstance(value, list):
        return True
    if "minItems" in schema and not schema["minItems"] <= len(value) <= schema["maxItems"]:
        return False
    return all(isinstance(item, str) for item in value)
