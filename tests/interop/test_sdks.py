"""The official MCP and Anthropic SDKs, against servers on this machine's loopback."""

import asyncio
import json
import os
import re
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from otto import MemoryTool

from support import PROJECT

mcp = pytest.importorskip("mcp")
anthropic = pytest.importorskip("anthropic")
httpx = pytest.importorskip("httpx2")

ERAS = {"legacy": "2025-11-25", "2026-07-28": "2026-07-28", "auto": "2026-07-28"}
CALLS = [
    ("rollup", {}, "no episodes"),
    ("dream", {}, "no proposal"),
    (
        "new",
        {
            "tier": "gotcha",
            "name": "a",
            "description": "Hangs",
            "match": ["make *"],
            "body": "## H\nTide",
        },
        "wrote",
    ),
    (
        "edit",
        {"node": "a", "set": {"trigger": "about to make"}, "replace": ["Tide", "Tides"]},
        "wrote",
    ),
    ("search", {"query": "tide", "limit": 1}, "[[a]]"),
    ("context", {"query": "tide"}, "Tides"),
    ("read", {"node": "a#H"}, "Tides"),
    ("trip", {"action": "make all"}, "Hangs"),
    ("log", {"text": "Met [[a]]"}, "episodes/"),
    ("mv", {"node": "a", "new_name": "b"}, "gotchas/b.md"),
    ("cut", {"node": "b", "section": "H"}, "archive/b-h.md"),
    ("review", {"node": "b", "answer": "keep"}, "wrote"),
    ("rm", {"node": "b"}, "removed"),
    ("undo", {}, "undid"),
    ("wrap", {"gist": "Done", "credit": ["b"]}, "sound"),
    ("validate", {}, "sound"),
]


def environment(**more):
    return {"PYTHONPATH": str(PROJECT), "OTTO_CACHE_DIR": os.environ["OTTO_CACHE_DIR"], **more}


@contextmanager
def over_stdio(graph):
    args = ["-m", "otto", "mcp", "--allow-writes", "--dir", str(graph.root)]
    yield mcp.StdioServerParameters(command=sys.executable, args=args, env=environment())


@contextmanager
def over_http(graph):
    from mcp.client.streamable_http import streamable_http_client

    command = [sys.executable, "-m", "otto", "mcp", "--allow-writes", "--http", "0", "--dir", graph]
    with subprocess.Popen(command, env=environment(), stderr=subprocess.PIPE, text=True) as server:
        try:
            url, token = re.search(
                r"(http://127\.0\.0\.1\S+);.* (\S+)", server.stderr.readline()
            ).groups()
            client = httpx.AsyncClient(
                headers={"Authorization": f"Bearer {token}"}, trust_env=False
            )
            yield streamable_http_client(url, http_client=client)
        finally:
            server.kill()


@pytest.mark.parametrize("mode", ERAS)
@pytest.mark.parametrize("transport", [over_stdio, over_http])
def test_every_tool_in_both_eras(graph, transport, mode):
    async def drive(server):
        async with mcp.Client(server, mode=mode) as client:
            assert client.protocol_version == ERAS[mode]
            listed = {tool.name for tool in (await client.list_tools()).tools}
            assert listed == {"search", "read", "run", "new", "edit", "log", "wrap"}
            for name, arguments, words in CALLS:  # those that are not listed too
                result = await client.call_tool(name, arguments)
                assert not result.is_error and words in result.content[0].text, result
            assert (await client.call_tool("read", {"node": "absent"})).is_error
            (resource,) = (await client.list_resources()).resources
            boot = await client.read_resource(resource.uri)
            assert boot.contents[0].text == graph.memory.boot().text
            (prompt,) = (await client.list_prompts()).prompts
            wrap = await client.get_prompt(prompt.name)
            assert "Call wrap once" in wrap.messages[0].content.text

    with transport(graph) as server:
        asyncio.run(drive(server))


@pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])
def test_every_tool_of_the_fractalmem_stand_in(graph, tmp_path, mode):
    env = environment(FRACTALMEM_REPOSITORY_ROOT=str(tmp_path))
    server = mcp.StdioServerParameters(
        command=sys.executable, args=["-m", "otto.commands.servers.fractalmem"], env=env
    )
    calls = {
        "search": ({"query": "tide", "limit": 3}, "items"),
        "recent": ({"days": 14, "limit": 1}, "items"),
        "open": ({"path": "a.md", "depth": "Deep", "view": "State"}, "currentState"),
        "export": ({"path": "a.md", "mode": "Compact"}, "currentState"),
        "validate": ({}, "issues"),
        "index_refresh": ({}, "hasErrors"),
        "handoff_create": ({"path": "a.md"}, "handoffFilePath"),
    }

    async def drive():
        async with mcp.Client(server, mode=mode) as client:
            assert [tool.name for tool in (await client.list_tools()).tools] == [
                f"memory_{name}" for name in calls
            ]
            for name, (arguments, field) in calls.items():
                assert (await client.call_tool(f"memory_{name}", arguments)).structured_content[
                    field
                ]

    graph.add("a.md", "Tide [[gone]]")
    asyncio.run(drive())


def test_anthropics_tool_runner_drives_the_memory_tool(graph):
    path, moved = "/memories/a.md", "/memories/notes/b.md"
    script = [
        {"command": "view", "path": "/memories"},
        {"command": "create", "path": path, "file_text": "One\n"},
        {"command": "str_replace", "path": path, "old_str": "\nOne", "new_str": "\nTwo"},
        {"command": "insert", "path": path, "insert_line": 5, "insert_text": "Three"},
        {"command": "rename", "old_path": path, "new_path": moved},
        {"command": "view", "path": moved},
        {"command": "delete", "path": moved},
        {"command": "view", "path": "/etc/passwd"},
    ]
    requests = []

    class Scripted(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            turn, uses = len(requests), []
            if turn <= len(script):
                use = {"type": "tool_use", "id": f"t{turn}", "name": "memory"}
                uses.append(use | {"input": script[turn - 1]})
            message = {
                "id": "m",
                "type": "message",
                "role": "assistant",
                "model": "scripted",
                "usage": {"input_tokens": 1, "output_tokens": 1},
            }
            message |= {
                "content": uses or [{"type": "text", "text": "Done"}],
                "stop_reason": "tool_use" if uses else "end_turn",
            }
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(message).encode())

    with HTTPServer(("127.0.0.1", 0), Scripted) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        client = anthropic.Anthropic(
            base_url=f"http://127.0.0.1:{server.server_port}",
            api_key="dummy",
            max_retries=0,
            http_client=httpx.Client(trust_env=False),
        )
        tool, messages = MemoryTool(graph), [{"role": "user", "content": "Go"}]
        client.beta.messages.tool_runner(
            model="scripted", max_tokens=10, tools=[tool], messages=messages
        ).until_done()
        server.shutdown()
    results = [request["messages"][-1]["content"][0] for request in requests[1:]]
    assert requests[0]["tools"] == [{"type": "memory_20250818", "name": "memory"}]
    assert [result.get("is_error", False) for result in results] == [False] * 7 + [True]
    assert "frontmatter was added" in str(results[1]["content"]) and "Three" in str(
        results[5]["content"]
    )
