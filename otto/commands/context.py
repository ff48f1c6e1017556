"""`otto context`: the best passages, within a budget, for a prompt."""

from otto.checks.code_check import CodeCheck
from otto.commands.common.command import EMBEDDING, QUERY, Command, McpTool, argument, switch
from otto.commands.common.formatting import format_text_field
from otto.commands.common.memory import Memory
from otto.recall.context import Context, context
from otto.recall.endpoint import embedding_endpoint
from otto.recall.search import SearchOptions


def run(memory: Memory, query: str, *, budget: int = 6000, clear: bool = False) -> Context:
    """The best passages and their linked nodes, within `budget` tokens, for a prompt.

    `clear` keeps only strong matches, and leaves out the nodes that boot loads.
    """
    embedding = None if clear else embedding_endpoint(memory.models)
    options = SearchOptions(memory.progress, embedding)
    return context(memory.loader.for_recall(), query, budget, clear, options, CodeCheck())


COMMAND = Command(
    name="context",
    run=run,
    summary="print the passages that best match a query, sized to go in a prompt",
    examples=('otto context "why do bookings hang?" --budget 1500',),
    arguments=(
        QUERY,
        argument(
            "--budget", "the most tokens to print; 6000 by default", type=int, metavar="TOKENS"
        ),
        switch("--clear", "only strong matches, and none that every session loads anyway"),
        *EMBEDDING,
    ),
    formats={"text": format_text_field},
    mcp=McpTool("reads", hidden=("--clear",)),
)
