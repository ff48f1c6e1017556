"""A model server that plays a script, in the protocols of Anthropic, OpenAI and Google.

A script is a list of turns. A turn is one action, or a list of actions for one model reply:
("sh", LINE), ("in_background", LINE), ("write", PATH, TEXT), ("edit", PATH, OLD, NEW),
("read", PATH), ("mcp", TOOL, ARGUMENTS), ("agent",), ("wait",), ("raw", TOOL, ARGUMENTS), or
("full",), which makes the reply claim a nearly full context window. An empty list ends the turn.
"""

import gzip
import itertools
import json
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler

SUMMARY = "<summary><state_snapshot>Some work was done.</state_snapshot></summary>"
_ids = itertools.count(1)


def text_of(value):
    """Every string in a JSON value, joined."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return "\n".join(filter(None, map(text_of, value)))
    return value if isinstance(value, str) else ""


def objects_in(value):
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from objects_in(item)


def anthropic_reply(calls, text, tokens):
    usage = {"input_tokens": tokens, "output_tokens": 5}
    message = {"id": f"msg_{next(_ids)}", "type": "message", "role": "assistant", "content": []}
    yield {"type": "message_start", "message": message | {"model": "scripted", "usage": usage}}
    blocks = [
        (
            {"type": "tool_use", "id": f"toolu_{next(_ids)}", "name": name, "input": {}},
            {"type": "input_json_delta", "partial_json": json.dumps(arguments)},
        )
        for name, arguments in calls
    ] or [({"type": "text", "text": ""}, {"type": "text_delta", "text": text})]
    for index, (block, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    reason = "tool_use" if calls else "end_turn"
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


def responses_reply(calls, text, tokens):
    response = {"id": f"resp_{next(_ids)}"}
    yield {"type": "response.created", "response": response}
    items = []
    for name, arguments in calls:
        namespace, _, name = name.rpartition(".")
        item = {"name": name, "call_id": f"call_{next(_ids)}"}
        item |= {"namespace": namespace} if namespace else {}
        if isinstance(arguments, str):
            items.append(item | {"type": "custom_tool_call", "input": arguments})
        else:
            items.append(item | {"type": "function_call", "arguments": json.dumps(arguments)})
    said = {"type": "message", "role": "assistant", "id": f"msg_{next(_ids)}"}
    for item in items or [said | {"content": [{"type": "output_text", "text": text}]}]:
        yield {"type": "response.output_item.done", "item": item}
    usage = {"input_tokens": tokens, "output_tokens": 5, "total_tokens": tokens + 5}
    yield {"type": "response.completed", "response": response | {"usage": usage}}


def gemini_reply(calls, text, tokens):
    parts = [{"functionCall": {"name": name, "args": arguments}} for name, arguments in calls]
    content = {"role": "model", "parts": parts or [{"text": text}]}
    usage = {"promptTokenCount": tokens, "candidatesTokenCount": 5, "totalTokenCount": tokens + 5}
    yield {"candidates": [{"content": content, "finishReason": "STOP"}], "usageMetadata": usage}


class Model(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers.get("Content-Encoding") == "gzip":
            raw = gzip.decompress(raw)
        if "count" in self.path.lower():
            self.send("application/json", '{"input_tokens": 50, "totalTokens": 50}')
            return
        body = json.loads(raw)
        events = list(self.server.session.answer(body))
        if body.get("stream") or "stream" in self.path:
            named = (f"event: {e['type']}\n" if "type" in e else "" for e in events)
            lines = (
                f"{name}data: {json.dumps(e)}\n\n" for name, e in zip(named, events, strict=True)
            )
            self.send("text/event-stream", "".join(lines))
            return
        first = events[0]
        if "message" in first:  # Anthropic, not streamed
            content = [{"type": "text", "text": SUMMARY}]
            first = first["message"] | {"content": content, "stop_reason": "end_turn"}
        self.send("application/json", json.dumps(first))

    def send(self, kind, text):
        with suppress(OSError):
            self.send_response(200)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(text.encode())))
            self.end_headers()
            self.wfile.write(text.encode())


class Session:
    """One run of a host. `main[n]` is the request that came after n turns of the script."""

    def __init__(self, host, script, sub_script):
        self.host = host
        self.scripts = {"main": list(script), "sub": list(sub_script), "aside": []}
        self.main, self.sub, self.aside, self.times = [], [], [], []
        self.printed, self.hooks = "", []

    def answer(self, body):
        kind = self.host.kind_of(body)
        getattr(self, kind).append(body)
        if kind == "main":
            self.times.append(time.monotonic())
        turn = self.scripts[kind].pop(0) if self.scripts[kind] else []
        actions = turn if isinstance(turn, list) else [turn]
        tokens = self.host.full if ("full",) in actions else 100
        calls = self.host.calls([action for action in actions if action != ("full",)])
        return self.host.reply(calls, SUMMARY if kind == "aside" else "Done.", tokens)

    def seen(self, n=-1, kind="main"):
        """All that the model was shown in a request."""
        requests = getattr(self, kind)
        return text_of(requests[n]) if -len(requests) <= n < len(requests) else ""

    def gained(self, word, n, kind="main"):
        """How many more times a word is in the request after turn n than in the one before."""
        return self.seen(n, kind).count(word) - self.seen(n - 1, kind).count(word)
