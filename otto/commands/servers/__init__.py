"""The ways in that are not the command line: MCP, Fractal Memory's tools and the memory tool."""
