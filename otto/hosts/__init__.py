"""The ways in for agents' hosts: hooks, MCP and Anthropic's memory tool."""
