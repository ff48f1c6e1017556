"""An MCP server, for both eras of the protocol, over stdio or HTTP."""
