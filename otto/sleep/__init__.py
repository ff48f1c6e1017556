"""Consolidation: logs roll up, and dreams list what may need a decision.

Both start from logs and nodes that `statements` splits into sentences.

- `rollup` plans the summaries of weeks, months and years. `digest` picks the lines of each.
- `dream` collects `proposals` from `corrections`, `facts` and `duplicates`, which compare texts by
  `similarity`. `applying` turns the accepted proposals into edits.
- `adviser` asks a model for help with either, if the user has configured one.
- `nearest_passage` warns of a duplicate at the time of writing.
"""
