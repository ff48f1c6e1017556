"""Requests to an MCP server that runs in this process."""


def request(method, **params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def call(server, tool, **arguments):
    return server.handle(request("tools/call", name=tool, arguments=arguments))[0]["result"]
