"""Telling the agent how to write to its memory."""

from otto.graph import files
from otto.graph.discovery import find_memory
from otto.hosts.call import Call


def how_to_save(call: Call) -> str:
    """The end of a sentence that says how to write to this memory."""
    main = call.main
    if not main.layout.is_editable:
        return f"save it in {files.portable(main.root)}\n"
    text = (
        "save it: a standing rule with `otto edit _CORE.md --append`, a mistake with"
        " `otto new gotcha`, anything else with `otto new note`."
    )
    if main.is_personal:
        return f"{text} This project has no memory, so add `--personal`.\n"
    if find_memory(call.cwd, None) != main.folder:  # a bare `otto` would not find this graph
        text += f" Run the command with --dir {files.portable(main.root)}."
    else:
        text += " Prefer the otto MCP tools of those names."
    if len(call.scopes) > 1:  # there is a personal graph too
        text += " Add `--personal` if it is about the user, and holds in every project."
    return text + "\n"
