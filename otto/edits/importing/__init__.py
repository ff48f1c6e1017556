"""`import`: another tool's memory as one write. `plan` runs these steps in order.

1. `source` opens it, with `instructions` for a project's CLAUDE.md and rule files.
2. `cutting` makes a `Piece` of each file or subject, with `subjects`, `indexes` and `rules`.
3. `placing` names each piece, and `earlier` drops what an earlier import brought.
4. `booting` chooses what stays in boot, and `pointers` lists the rest there.
5. `relinking` points links at the new names, and `rendering` makes the files.
6. `guards` finds the commands that they forbid, and `judgment` says what is left to decide.
"""
