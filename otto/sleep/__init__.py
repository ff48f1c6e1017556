"""Consolidation: logs roll up, and dreams propose what to keep, merge and forget.

Both start from `logs`, split into `statements`. `rollup` has `digest` choose among those. `dream`
compares them with the graph's `beliefs`, and gathers `proposals` from `corrections`, `facts`,
`twins` and `standing`. `adviser` asks a model, if the user has configured one.
"""
