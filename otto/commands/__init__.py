"""One file a command: its flags, examples, result types, `run`, text output and MCP description.

`otto NAME` is found in `NAME.py`, so there is no list of commands. No command imports another:
the steps that they share are in `otto.operations`, and the parts to declare them are in `common`.
"""
