"""`import`: another tool's memory as one write. `plan` runs these steps in order.

1. `source` opens it, with `instructions` for a project's CLAUDE.md and rule files.
2. `cutting` makes a `Piece` of each file or section, at the places that `splitting` allows.
3. `earlier` finds what an earlier import brought, and `placing` names the rest.
4. `booting` chooses what stays in boot.
5. `relinking` points links at the new names, and `rendering` makes the files.
6. `guards` finds the bans in their `paragraphs`, and `judgment` says what is left to decide.
7. `trimming` says whether the source may now be emptied.
"""
