"""Otto's commands as MCP tools. Their arguments and their text are those of the command line."""

from __future__ import annotations

import gc
import re
from functools import partial

from otto.cli.arguments import MODEL_SETTINGS
from otto.cli.command import Command
from otto.cli.table import COMMANDS
from otto.hosts.mcp.protocol import Json, Server, Text, Tool
from otto.hosts.mcp.transports import serve_http, serve_stdio
from otto.memory import Memory

_READING = {
    "search": (
        "Search your memory. Use it when something fails, with the error text, and before you "
        "decide what may have been decided before. Gives each node's best passage."
    ),
    "read": "Read one node of your memory, or one section, with its links and backlinks.",
    "context": "Get the best passages of your memory on a question, within a token budget.",
    "trip": (
        "Ask whether your memory has a warning about a command, a file or a plan, before you act."
    ),
    "validate": "Check your memory against its laws. Each finding gives its place and its cure.",
}
_WRITING = {
    "log": "Add to today's episode: what happened, what was decided, and why.",
    "new": (
        "Add a node. For a trap use the tier gotcha, with the symptom as its description, the "
        "coming action as its trigger, and the exact error and cure in its body. When a decision "
        "replaces an earlier one, name that in supersedes."
    ),
    "edit": "Change a node in place. Use it to keep state true, and to correct a claim at once.",
    "mv": "Rename a node, or move it to another tier. Links follow.",
    "rm": "Delete a node. It can be undone.",
    "cut": "Move a section of an oversized node to the archive, and leave a pointer.",
    "review": "Answer for a node that is due for review.",
    "wrap": "End a session: log its gist, credit the nodes that helped, and validate.",
    "rollup": "Bring the weekly, monthly and yearly summaries of your logs up to date.",
    "dream": (
        "With no arguments, get proposals for your memory: facts to file, values that changed, "
        "twins to merge, nodes to retire. Weigh each against its quotes, then call again to apply "
        "or decline it by id. Advice is not certain: judge it, and apply it alone with your own "
        "text, or do what its command says."
    ),
    "undo": "Reverse the last write to this memory, whoever made it.",
}
_ADDING = ("log", "new", "wrap", "rollup")
_HIDDEN = ("dry_run", "check", "strict", "fix", "base", "clear", *MODEL_SETTINGS)
_INSTRUCTIONS = (
    "This is your memory across sessions. Read the resource otto://boot before any work, unless "
    "you have been given it already. Search it when something fails."
)
_WRAP = """\
Wrap this session.
1. Log the episode first: what happened, what was decided, and why.
2. Edit state so that it is true now, and delete what is over.
3. Add a gotcha for each trap that cost you time.
4. Call wrap, crediting each node that changed what you did.
5. Mend what it finds, and review what is due.
If you have no tools to write with, run these as `otto` commands."""
_MOST_CHARACTERS = 80_000  # hosts cut a result at about 25,000 tokens


def serve(memory: Memory, allow_writes: bool, http: int | None) -> None:
    gc.enable()  # the command line turns it off, which suits only a short run
    server = server_of(memory, allow_writes)
    if http is None:
        serve_stdio(server)
    else:
        serve_http(server, http)


def server_of(memory: Memory, allow_writes: bool) -> Server:
    described = _READING | _WRITING if allow_writes else _READING
    tools = [_tool(memory, COMMANDS[name], description) for name, description in described.items()]
    boot = Text(
        "boot",
        "What you need to know as you wake: core, state and tripwires",
        lambda: memory.boot().text,
    )
    wrap = Text("wrap", "End the session so that the next one can go on", lambda: _WRAP)
    return Server("otto", _INSTRUCTIONS, tools, {"otto://boot": boot}, [wrap])


def _tool(memory: Memory, command: Command, description: str) -> Tool:
    properties, required = {}, []
    for flag, details in command.arguments:
        if (name := flag.lstrip("-").replace("-", "_")) not in _HIDDEN:
            properties[name] = _schema(name, details)
            if details.get("required", flag[0] != "-" and "nargs" not in details):
                required.append(name)
    is_reading = command.name in _READING
    hints = {
        "readOnlyHint": is_reading,
        "destructiveHint": not (is_reading or command.name in _ADDING),
        "idempotentHint": is_reading,
        "openWorldHint": False,
    }
    run = partial(_run, memory, command)
    return Tool(command.name, description, properties, required, hints, run)


def _schema(name: str, details: Json) -> Json:
    about = re.sub(r"; - reads.*| \(may be repeated\)$|, or all$", "", details["help"])
    texts = {"type": "array", "items": {"type": "string"}}
    if name == "set":
        return {"type": "object", "description": "keys of the frontmatter, with their new values"}
    if details.get("nargs") == 2:
        return {**texts, "minItems": 2, "maxItems": 2, "description": f"[old, new]: {about}"}
    if details.get("action") == "append" or details.get("nargs") in ("*", "+"):
        return {**texts, "description": about}
    kind = "boolean" if "action" in details else "integer" if details["type"] is int else "string"
    choices = {"enum": list(details["choices"])} if "choices" in details else {}
    return {"type": kind, **choices, "description": about}


def _run(memory: Memory, command: Command, arguments: Json) -> str:
    fixed = {"dry_run": True} if command.name == "validate" else {}
    result = getattr(memory, command.method)(**arguments, **fixed)
    notices = [f"note: {notice}\n" for notice in result.notices]
    text = "".join([*command.show(result, "text", memory), *notices]) or "no gotcha fires\n"
    if len(text) > _MOST_CHARACTERS:
        return f"{text[:_MOST_CHARACTERS]}\n(cut short of {len(text):,} characters; ask for less)\n"
    return text
