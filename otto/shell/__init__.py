"""Reading a command line: which words run, and which are only text. Nothing is run or expanded.

The hooks import this around tool calls, so it does without `typing`.
"""
