"""The MCP server, with no SDK. tests/interop drives it with the official one."""

import http.client
import json
import re
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from otto.commands.mcp import MemoryFinder, server_of
from otto.commands.servers import mcp_transports
from otto.commands.servers.mcp_protocol import META
from otto.hosts.call_folders import save_call_folder
from otto.hosts.known import READ_TOOLS, WRITE_TOOLS

from mcp_client import call, request
from support import Folder, otto, settle

STATELESS = {f"{META}protocolVersion": "2026-07-28", f"{META}clientCapabilities": {}}


def test_without_allow_writes_only_use_is_written_and_hand_edits_are_seen(graph):
    server = server_of(MemoryFinder(graph.add("a.md", "Tide").memory.dir), allow_writes=False)
    tools = server.handle(request("tools/list"))[0]["result"]["tools"]
    assert all(tool["annotations"]["readOnlyHint"] for tool in tools)
    assert server.handle(request("tools/call", name="log"))[0]["error"]["code"] == -32602
    settle()
    for _ in range(3):
        assert "a.md:5" in call(server, "search", query="tide")["content"][0]["text"]
    graph.add("a.md", "Ramp")
    assert call(server, "search", query="tide")["content"][0]["text"] == "nothing matches\n"
    assert not call(server, "read", node="a")["isError"] and not call(server, "validate")["isError"]
    assert list(graph.files()) == ["_CORE.md", "a.md", "access-log.jsonl"]


@pytest.mark.parametrize(
    ("tool", "arguments", "words"),
    [
        ("search", {}, "query is missing"),
        ("search", {"query": 7}, "wrong type"),
        ("search", {"query": "a", "limit": True}, "wrong type"),
        ("validate", {"fix": True}, "not an argument"),
        ("read", {"node": "cor"}, "did you mean core"),
        ("edit", {"node": "core", "replace": ["a"]}, "wrong type"),
        ("review", {"node": "core", "answer": "maybe"}, "stand-down"),
    ],
)
def test_a_bad_argument_is_a_result_that_the_model_can_read(graph, tool, arguments, words):
    result = call(server_of(MemoryFinder(graph.memory.dir), allow_writes=True), tool, **arguments)
    assert result["isError"] and words in result["content"][0]["text"]


def test_no_bad_request_ends_the_server(graph):
    lines = [
        ("{", -32700),
        ("[" * 100_000, -32700),
        ("[]", -32600),
        ('{"jsonrpc": "2.0", "id": true, "method": "ping"}', -32600),
        ('"' + "x" * 5_000_000 + '"', -32600),
        ('{"jsonrpc": "2.0", "method": "notifications/initialized"}', None),
        (json.dumps(request("nope")), -32601),
        (json.dumps(request("ping", _meta=STATELESS)), -32601),
        (json.dumps(request("resources/read", uri="x")), -32002),
        (json.dumps(request("resources/read", uri="x", _meta=STATELESS)), -32602),
        (json.dumps(request("tools/list", _meta={f"{META}protocolVersion": "2099-01-01"})), -32022),
    ]
    last = json.dumps([request("initialize", protocolVersion="1999")])
    done = otto("mcp", "--dir", graph, input="".join(f"{line}\n" for line, _ in lines) + last)
    *errors, (opening,) = map(json.loads, done.stdout.splitlines())
    assert [error["error"]["code"] for error in errors] == [code for _, code in lines if code]
    assert (opening["result"]["protocolVersion"], done.returncode) == ("2025-11-25", 0)


@pytest.mark.slow
def test_eight_clients_writing_at_once_lose_nothing(graph):
    def client(me):
        calls = [("log", {"text": f"Logged {me}-{n}."}) for n in range(5)]
        calls += [("edit", {"node": "core", "append": f"Added {me}-{n}."}) for n in range(5)]
        lines = [
            json.dumps(request("tools/call", name=name, arguments=given)) for name, given in calls
        ]
        return otto("mcp", "--allow-writes", "--dir", graph, input="\n".join(lines)).stdout

    with ThreadPoolExecutor(8) as pool:
        assert "".join(pool.map(client, range(8))).count('"isError": false') == 80
    text = b"".join(graph.nodes().values()).decode()
    counts = {
        text.count(f"\n{verb} {me}-{n}.\n")
        for verb in ("Logged", "Added")
        for me in range(8)
        for n in range(5)
    }
    assert counts == {1}


@pytest.fixture
def port(graph):
    with mcp_transports.Listener(
        server_of(MemoryFinder(graph.memory.dir), False), 0, "token"
    ) as listener:
        threading.Thread(target=listener.serve_forever, args=[0.01]).start()
        assert listener.server_address[0] == "127.0.0.1"
        yield listener.server_port
        listener.shutdown()


NEW_ERA = {"MCP-Protocol-Version": "2026-07-28", "Mcp-Method": "tools/list"}


@pytest.mark.parametrize(
    ("headers", "message", "status"),
    [
        ({}, request("ping"), 200),
        ({"Origin": "http://localhost:3000"}, request("ping"), 200),
        ({}, {"jsonrpc": "2.0", "method": "notifications/initialized"}, 202),
        ({"Authorization": "Bearer wrong"}, request("ping"), 401),
        ({"Authorization": ""}, request("ping"), 401),
        ({"Origin": "http://localhost.example.com"}, request("ping"), 403),
        ({"Origin": "null"}, request("ping"), 403),
        ({"Host": "example.com"}, request("ping"), 403),
        ({"Content-Length": "99999999"}, request("ping"), 413),
        ({"Content-Length": "-1"}, request("ping"), 411),
        ({"MCP-Protocol-Version": "1999"}, request("ping"), 400),
        (NEW_ERA, request("tools/list", _meta=STATELESS), 200),
        (NEW_ERA, request("prompts/list", _meta=STATELESS), 400),
        (NEW_ERA, request("tools/list"), 400),
        ({**NEW_ERA, "Mcp-Method": "nope"}, request("nope", _meta=STATELESS), 404),
    ],
)
def test_http(port, headers, message, status):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=5)
    connection.request(
        "POST", "/mcp", json.dumps(message).encode(), {"Authorization": "Bearer token", **headers}
    )
    assert connection.getresponse().status == status
    connection.close()


def test_an_idle_connection_is_closed(port, monkeypatch):
    monkeypatch.setattr(mcp_transports, "IDLE_SECONDS", 0.05)
    with socket.create_connection(("127.0.0.1", port), timeout=5) as idle:
        assert idle.recv(1) == b""


def test_a_reply_has_no_null_id_and_five_point_zero_is_an_integer(graph):
    calls = [
        request("tools/call", name="search", arguments={"query": "core", "limit": limit})
        for limit in (5.0, 5.5)
    ]
    done = otto("mcp", "--dir", graph, input="\n".join(["{", *map(json.dumps, calls)]))
    unparsed, whole, fraction = map(json.loads, done.stdout.splitlines())
    assert sorted(unparsed) == ["error", "jsonrpc"]
    assert (whole["result"]["isError"], fraction["result"]["isError"]) == (False, True)


@pytest.mark.parametrize(("allow_writes", "most_chars"), [(False, 800), (True, 3050)])
def test_few_tools_are_listed_and_their_definitions_are_short(graph, allow_writes, most_chars):
    server = server_of(MemoryFinder(graph.memory.dir), allow_writes)
    tools = server.handle(request("tools/list"))[0]["result"]["tools"]
    assert {tool["name"] for tool in tools} == {*READ_TOOLS, *WRITE_TOOLS * allow_writes}
    for tool in tools:
        del tool["annotations"]  # which no host sends to its model
        assert set(tool["inputSchema"]["required"]) <= set(tool["inputSchema"]["properties"])
    assert len(json.dumps(tools)) < most_chars


def test_run_calls_the_tools_that_are_not_listed(graph):
    graph.add("a.md", "Tide")
    reader, writer = (server_of(MemoryFinder(graph.memory.dir), flag) for flag in (False, True))
    move = {"command": "mv", "arguments": {"node": "a", "new_name": "b"}}
    assert call(reader, "run", **move)["isError"] and not call(writer, "run", **move)["isError"]
    assert call(reader, "run", command="validate") == call(reader, "validate")
    assert "mv takes: node" in call(writer, "run", command="mv")["content"][0]["text"]
    assert "b.md" in graph.files()


def test_no_tool_takes_a_folder_a_file_or_an_address(graph):
    """That is what makes it safe for `install` to allow them all."""
    tools = server_of(MemoryFinder(graph.memory.dir), allow_writes=True).tools.values()
    names = {name for tool in tools for name in tool.properties}
    names.remove("paths")  # globs that are only written into a note
    assert [name for name in names if re.search("dir|repo|url|model|output|path|file", name)] == []


def test_a_call_goes_to_the_graph_of_the_worktree_that_the_agent_has_entered(
    project, graph, monkeypatch
):
    monkeypatch.chdir(project)
    tree = Folder(project / ".claude/worktrees/w/memory").with_core()
    save_call_folder("toolu_1", str(tree.root.parent))
    server = server_of(MemoryFinder("memory"), allow_writes=True)
    for call_id, text in (("toolu_1", "Inside"), ("toolu_2", "Outside")):
        meta = {"claudecode/toolUseId": call_id}
        server.handle(request("tools/call", name="log", arguments={"text": text}, _meta=meta))
    found = [bool(folder.memory.search("Inside")) for folder in (tree, graph)]
    assert found == [True, False] and graph.memory.search("Outside")


@pytest.mark.parametrize(
    ("client", "has_boot"), [("gemini-cli-mcp-client", True), ("other", False)]
)
def test_gemini_gets_the_boot_as_the_servers_instructions(graph, client, has_boot):
    server = server_of(MemoryFinder(graph.memory.dir), allow_writes=False)
    greeting = server.handle(request("initialize", clientInfo={"name": client}))[0]["result"]
    assert (greeting["instructions"] == graph.memory.boot().text) == has_boot
