"""`import`: another tool's memory as one write.

`pieces` cuts the source up and proposes tiers, `placing` names each piece, `relinking` points its
links at the new names, and `rendering` makes its files.
"""
