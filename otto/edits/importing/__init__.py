"""`import`: copying another tool's memory into a graph, as one write.

`source` opens the memory, using `instructions` for a project's CLAUDE.md and rule files. Then
`plan` runs these steps, which pass along the types in `pieces`:

1. `cutting` makes a `Piece` of each file or section.
2. `earlier` recognises the pieces that an earlier import brought.
3. `placing` names the new pieces.
4. `booting` chooses which of them stay in boot.
5. `placing` points their links at the new names, and `rendering` makes their files.
6. `bans` finds the commands that they forbid.
7. `booting` says whether the source's files may be emptied.
"""
