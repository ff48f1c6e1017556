"""An MCP server, for the versions with a handshake and the stateless one, over stdio or HTTP."""
