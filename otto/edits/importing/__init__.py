"""`import`: another tool's memory as one write.

`source` reads it, with `instructions` and `scopes` for a project's CLAUDE.md and rule files.
`pieces` cuts it up and proposes tiers, `earlier` tells what is new, and `placing` names each piece.
`booting` chooses what stays in boot, and `pointers` lists the rest there. `relinking` points links
at the new names, `rendering` makes the files, and `guards` finds the commands that they forbid.
`plan` runs these in order.
"""
