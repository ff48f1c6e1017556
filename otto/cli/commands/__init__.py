"""The commands that connect a memory to a host.

They are no methods of `Memory`: they use `otto.hosts`, which itself uses `Memory`.
"""
