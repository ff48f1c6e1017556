"""The file names and tiers that all layouts share."""

CONFIG = "graph.config.json"
CORE = "_CORE.md"
INDEX = "GRAPH.md"
TRIPWIRES = "_TRIPWIRES.md"
REVIEW = "_REVIEW.md"
GENERATED = (INDEX, TRIPWIRES, REVIEW)
MEMORY = "MEMORY.md"
PERSONAL = "personal:"  # what the paths of the user's own graph start with, beside a project's
MARKDOWN = (".md", ".MD", ".Md")

TIERS = ("core", "state", "gotcha", "episode", "archive", "unfiled", "rollup", "ledger")
SHELF = ("gotcha", "unfiled")
# The past, whose text is never rewritten. Every other node is living.
RECORD = ("episode", "archive", "rollup", "ledger")
UNCAPPED = ("archive", "ledger")
FOLDER_TIERS = {
    "state": "state",
    "gotchas": "gotcha",
    "episodes": "episode",
    "rollups": "rollup",
    "ledger": "ledger",
}
TEMPORARY = ".otto-tmp-"  # starts the name of a file that is still being written
