"""What the output of a shell call shows: that it failed, why, and what then mended it.

The hook runs some of this after every shell call, so those files do without `typing`.
"""
