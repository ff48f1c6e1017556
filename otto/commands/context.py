"""`otto context`: the best passages for a prompt, or the notes about a file, within a budget."""

import os

from otto.checks.code_check import CodeCheck
from otto.commands.common.command import (
    EMBEDDING,
    OPTIONAL_QUERY,
    Command,
    McpTool,
    argument,
    switch,
)
from otto.commands.common.formatting import format_text_field
from otto.commands.common.memory import Memory
from otto.errors import OttoError
from otto.graph.files import portable
from otto.recall.context import context
from otto.recall.endpoint import embedding_endpoint
from otto.recall.file_index import indexes_of
from otto.recall.file_matches import History, matches_for
from otto.recall.file_notes import Giver
from otto.recall.frames import Context
from otto.recall.project_files import project_of
from otto.recall.search import SearchOptions
from otto.recall.warnings import unsearched_notices
from otto.text.display import printable

_MIN_FILE_BUDGET = 100


def run(
    memory: Memory,
    query: str | None = None,
    *,
    budget: int = 6000,
    clear: bool = False,
    file: str | os.PathLike[str] | None = None,
) -> Context:
    """The best passages and their linked nodes, within `budget` tokens, for a prompt.

    `clear` keeps only strong matches, and leaves out the nodes that boot loads. With `file` in
    place of a query, it is the notes that an agent is given when it first touches that file.
    """
    if query is not None and file is None:
        embedding = None if clear else embedding_endpoint(memory.models)
        options = SearchOptions(memory.progress, embedding)
        return context(memory.loader.for_recall(), query, budget, clear, options, CodeCheck())
    if query is not None or file is None:
        raise OttoError("context needs either a query or a file", "give QUERY, or --file PATH")
    return _notes_for(memory, os.fspath(file), budget)


def _notes_for(memory: Memory, file: str, budget: int) -> Context:
    if budget < _MIN_FILE_BUDGET:
        message = f"a budget of {budget} tokens is too small for a note"
        raise OttoError(message, f"give --budget {_MIN_FILE_BUDGET} or more")
    graphs = memory.loader.for_recall()
    indexes, project = indexes_of(graphs), project_of(graphs.main.root)
    if not os.path.lexists(file) and not os.path.isabs(file):
        file = os.path.join(project.root, file)  # as a note would name it
    shown = printable(project.shown(portable(file)))
    if os.path.isdir(file):
        raise OttoError(f'"{shown}" is a folder', "notes come with a file, so name one")
    giver = Giver(project, min(budget, graphs.main.config.file_note_token_cap), CodeCheck())
    found = giver.give(matches_for(indexes, project, [file]), History())
    missing = [] if os.path.lexists(file) else [f"there is no file {shown}"]
    nothing = [] if found.text else [f"no note comes with {shown}"]
    return found._replace(notices=missing + nothing + unsearched_notices(graphs))


COMMAND = Command(
    name="context",
    run=run,
    summary="print the passages that best match a query, or the notes about a file",
    examples=(
        'otto context "why do bookings hang?" --budget 1500',
        "otto context --file src/fares.py",
    ),
    arguments=(
        OPTIONAL_QUERY,
        argument(
            "--file", "the notes that an agent is given with this file", metavar="PATH", type=str
        ),
        argument(
            "--budget", "the most tokens to print; 6000 by default", type=int, metavar="TOKENS"
        ),
        switch("--clear", "only strong matches, and none that every session loads anyway"),
        *EMBEDDING,
    ),
    formats={"text": format_text_field},
    mcp=McpTool("reads", hidden=("--clear", "--file")),
)
