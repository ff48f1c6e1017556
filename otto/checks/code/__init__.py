"""Checking a memory against the repository that it describes.

1. `references` finds the paths, names, scripts and globs in a node. `retired` drops those that the
   node itself says are gone.
2. `suspects` picks those that are missing from the `worktree`. `paths` says what files a reference
   names, `terms` what names a file holds, and `term_index` which file holds a name now.
3. `evidence` asks git's `log` about each. `dating` finds when it was written, `file_removals` or
   `term_removals` the later commit that removed the thing, and `file_renames` or `term_renames` its
   new name. `excuses` drops the removals that do no harm.
4. `check` joins these steps, and keeps their `verdicts`.
"""
