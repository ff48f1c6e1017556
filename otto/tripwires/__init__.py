"""Matching gotchas to tool calls: which one stops a call, and which explains its failure."""
