"""Consolidation: logs roll up, and dreams list what may need settling.

Both start from `logs`, split into `statements`. `rollup` has `digest` choose among those. `dream`
compares them and the graph's `notes` by `similarity`, and gathers `proposals` from `corrections`,
`facts`, `twins` and `standing`. `adviser` asks a model, if the user has configured one.
"""
