"""Every command, with its arguments and examples."""

from __future__ import annotations

from otto.cli import connect, findings, recall, reports, sleep, writes
from otto.cli.arguments import SomeOrAll, argument, assignment, repeated, several, switch, text
from otto.cli.command import Command, View

DRY_RUN = switch("--dry-run", "print a diff, and write nothing")
NODE = argument("node", "a name, alias or path", metavar="NODE")
QUERY = text("query", "plain text, with no syntax", "QUERY")
MODEL_URL = argument("--model-url", "an OpenAI-compatible API; else $OTTO_MODEL_URL", metavar="URL")
CHAT = argument("--model", "a chat model there; else $OTTO_MODEL", metavar="NAME")
EMBEDDING = (
    MODEL_URL,
    argument("--embedding-model", "else $OTTO_EMBEDDING_MODEL", metavar="NAME"),
    argument("--embedding-url", "if it has another address", metavar="URL"),
)
WRITTEN: dict[str, View] = {"text": writes.written}

KEEP = (
    Command(
        "init",
        "start a sound graph, by default in ./memory, overwriting nothing",
        ("otto init", "otto init docs/memory"),
        {"text": reports.started},
        (DRY_RUN,),
        takes_dir=True,
    ),
    Command(
        "validate",
        "regenerate the index and tripwires, and enforce the laws",
        (
            "otto validate memory",
            "otto validate memory --fix --dry-run",
            "otto validate memory --check --base origin/main --format github",
        ),
        {"text": findings.text, "github": findings.github, "sarif": findings.sarif},
        (
            switch("--check", "write nothing, and fail if the index is out of date"),
            switch("--strict", "fail on warnings too"),
            switch("--fix", "add missing frontmatter and quote loose YAML"),
            argument("--base", "also judge what changed since this git ref", metavar="REF"),
            DRY_RUN,
        ),
        takes_dir=True,
        fails=lambda result: not result.ok,
    ),
    Command(
        "boot",
        "print what an agent reads as it wakes",
        ("otto boot memory > prompt.md", "otto boot memory --budget 2000 --top 5"),
        {"text": reports.text_alone},
        (
            argument("--budget", "leave out whole files to fit", type=int, metavar="TOKENS"),
            argument("--top", "add pointers to the N hottest nodes", type=int, metavar="N"),
            switch("--rollups", "add today's log, and the rollups of this week and month"),
        ),
        takes_dir=True,
    ),
    Command(
        "librarian",
        "rank the shelf by last access, and write the review queue",
        ("otto librarian memory", "otto librarian memory --json"),
        {"text": reports.shelf},
        takes_dir=True,
    ),
    Command(
        "status",
        "show what boot costs, file by file, and what needs doing",
        ("otto status memory",),
        {"text": reports.status},
        takes_dir=True,
    ),
)

RECALL = (
    Command(
        "search",
        "find the best passages for a symptom, a question or an error",
        (
            'otto search "QueuePool limit reached"',
            "otto search deploy --tier episode --since 2026-12-01",
        ),
        {"text": recall.hits},
        (
            QUERY,
            argument("--limit", "the number of hits; 10 by default", type=int, metavar="N"),
            argument("--tier", "only this tier", metavar="T"),
            argument("--scope", "only under this path of the graph", metavar="PATH"),
            argument("--since", "only nodes of this date or later", metavar="DATE"),
            *EMBEDDING,
        ),
    ),
    Command(
        "read",
        "print a node with its links and backlinks, and record the read",
        ("otto read pool-exhausted --depth 1", 'otto read "core#At wrap"'),
        {"text": recall.reading},
        (
            argument("node", "a name, alias or path", metavar="NODE[#HEADING]"),
            argument("--depth", "also print the nodes within N links", type=int, metavar="N"),
        ),
    ),
    Command(
        "recent",
        "list what changed lately",
        ("otto recent --days 30",),
        {"text": recall.recent},
        (argument("--days", "how far back; 7 by default", type=int, metavar="N"),),
    ),
    Command(
        "context",
        "pack the best passages into a budget, for a prompt",
        ('otto context "why do bookings hang?" --budget 1500',),
        {"text": reports.text_alone},
        (
            QUERY,
            argument("--budget", "6000 by default", type=int, metavar="TOKENS"),
            switch("--clear", "only clear matches, and none that boot loads"),
            *EMBEDDING,
        ),
    ),
    Command(
        "trip",
        "name the gotchas that a command, a path or an intent arms; exit 1 if any",
        ('otto trip "cd api && alembic upgrade head"', "otto trip migrations/0042_deck.py"),
        {"text": recall.tripped},
        (text("action", "what you are about to do", "ACTION"),),
        fails=lambda result: bool(result.fired),
    ),
)

WRITE = (
    Command(
        "new",
        "add a lawful node",
        (
            'otto new gotcha pool-exhausted --description "Requests hang after a migration" \\',
            '    --trigger "about to run a migration" --match "*alembic upgrade*" --body -',
        ),
        WRITTEN,
        (
            argument(
                "tier", "note (or unfiled), state, gotcha, episode or archive", metavar="TIER"
            ),
            argument("name", "its name, and its file's", metavar="NAME"),
            argument(
                "--description", "the problem as it will look next time", required=True, metavar="D"
            ),
            argument("--trigger", "the coming action that arms a gotcha, or none", metavar="T"),
            repeated("--match", "a glob over a command or a path that arms a gotcha", "GLOB"),
            text("--body", "the body"),
            repeated("--supersedes", "a node that this one retires", "NODE"),
            DRY_RUN,
        ),
    ),
    Command(
        "edit",
        "change a node in place, and restamp it if it is state",
        (
            'otto edit now --replace "on staging" "in production"',
            'otto edit pool --set "match=[a*, b*]"',
        ),
        WRITTEN,
        (
            NODE,
            repeated(
                "--set",
                "set a key of the frontmatter; [a, b] is a list",
                "KEY=VALUE",
                type=assignment,
            ),
            repeated("--unset", "remove a key", "KEY"),
            text("--body", "replace the whole body"),
            text("--append", "add lines to the body"),
            argument(
                "--replace",
                "replace text that the body holds once",
                nargs=2,
                metavar=("OLD", "NEW"),
            ),
            DRY_RUN,
        ),
    ),
    Command(
        "log",
        "add an entry to today's episode",
        ('otto log "Chose metres over vehicles, since a tractor takes three car lengths"',),
        WRITTEN,
        (text("text", "what happened"), DRY_RUN),
    ),
    Command(
        "mv",
        "rename a node or change its tier; links follow",
        ("otto mv pool pool-exhausted", "otto mv house-rules --tier core"),
        WRITTEN,
        (
            NODE,
            argument("new_name", "its new name", nargs="?", metavar="NEW-NAME"),
            argument("--tier", "its new tier; core and state load at every boot", metavar="T"),
            DRY_RUN,
        ),
    ),
    Command(
        "rm",
        "delete a node, and list what links to it",
        ("otto rm old-plan",),
        WRITTEN,
        (NODE, DRY_RUN),
    ),
    Command(
        "cut",
        "move a section to the archive, and leave a pointer",
        ('otto cut core --section "Old deploy steps"',),
        WRITTEN,
        (NODE, argument("--section", "its heading", required=True, metavar="HEADING"), DRY_RUN),
    ),
    Command(
        "review",
        "answer the librarian: keep a node, demote it, or stand its tripwire down",
        ("otto review tide-tables keep", "otto review pool-exhausted stand-down"),
        WRITTEN,
        (NODE, argument("answer", "the answer", choices=("keep", "demote", "stand-down")), DRY_RUN),
    ),
    Command(
        "wrap",
        "end a session: log the episode, then validate and run the librarian",
        ('otto wrap --gist "Shipped the deck check" --credit pool-exhausted',),
        {"text": writes.wrapped},
        (
            text("--gist", "what happened, and what was decided"),
            several("--credit", "the nodes that changed what you did", "NODE"),
            several("--misled", "the nodes that did harm", "NODE"),
            DRY_RUN,
        ),
        fails=lambda result: not result.ok,
    ),
    Command(
        "handoff",
        "write and print a dated brief for the next agent",
        ("otto handoff", "otto handoff tide-tables"),
        {"text": recall.handoff},
        (argument("node", "the node that it is about", nargs="?", metavar="NODE"), DRY_RUN),
    ),
    Command(
        "ledger add",
        "seal a claim that must survive an audit",
        ('otto ledger add p95-latency "p95 is 120 ms at 200 requests a second"',),
        WRITTEN,
        (argument("name", "the block's name", metavar="NAME"), text("text", "the claim"), DRY_RUN),
    ),
    Command(
        "ledger correct",
        "seal a correction to a claim",
        ('otto ledger correct p95-latency "That run had a warm cache; cold, p95 is 310 ms"',),
        WRITTEN,
        (
            argument("block", "the block to correct", metavar="BLOCK"),
            text("text", "the correction"),
            argument("--name", "the erratum's name; by default erratum-N"),
            DRY_RUN,
        ),
    ),
    Command(
        "ledger show",
        "list the claims, or show one with its corrections",
        ("otto ledger show", "otto ledger show p95-latency"),
        {"text": writes.claims},
        (argument("block", "a block", nargs="?", metavar="BLOCK"),),
        fails=lambda result: not result.ok,
    ),
    Command(
        "import",
        "copy another tool's memory, or one big file, into a graph",
        (
            "otto import ~/.openclaw/workspace --dir memory",
            "otto import CLAUDE.md --dir memory --arm --dry-run",
        ),
        {"text": writes.imported},
        (
            argument("source", "a folder in any layout, or a file", metavar="SOURCE", type=str),
            switch("--arm", "give a `match` to each note that plainly forbids a command"),
            DRY_RUN,
        ),
    ),
    Command(
        "undo",
        "reverse the last write",
        ("otto undo --list", "otto undo"),
        {"text": writes.undone},
        (switch("--list", "list the writes that can be undone, newest first"), DRY_RUN),
    ),
)

SLEEP = (
    Command(
        "rollup",
        "sum up the logs by week, month and year",
        ("otto rollup", "otto rollup --model qwen3 --model-url http://localhost:11434/v1"),
        WRITTEN,
        (DRY_RUN, CHAT, MODEL_URL),
    ),
    Command(
        "dream",
        "propose facts, corrections, merges and demotions; then apply or decline them",
        ("otto dream", "otto dream --apply fact-3fa9c1d2 --decline merge-77b0e415"),
        {"text": sleep.dream},
        (
            argument(
                "--apply",
                "apply these proposals, or all",
                nargs="*",
                action=SomeOrAll,
                metavar="ID",
            ),
            several("--decline", "never propose these again", "ID"),
            text("--text", "your own words for the one proposal that is applied"),
            DRY_RUN,
            CHAT,
            *EMBEDDING,
        ),
    ),
)

HOST = argument("host", "the agent's harness", choices=("claude-code", "codex", "gemini"))
CONNECT = (
    Command(
        "install",
        "add Otto's hooks and MCP server to the project's settings",
        ("otto install claude-code --recall", "otto install codex --remove"),
        {"text": writes.installed},
        (
            HOST,
            switch("--recall", "also give each prompt the memory that clearly matches it"),
            switch("--allow-writes", "let the MCP server write"),
            switch("--remove", "take out what Otto added"),
            DRY_RUN,
        ),
        run=connect.install,
    ),
    Command(
        "hook",
        "answer one of a host's events, from standard input; `install` sets it up",
        ("otto hook claude-code --dir memory < event.json",),
        {},
        (
            HOST,
            switch("--recall", "answer prompts too"),
            argument(
                "--room", "how much context the host takes, if not its default", metavar="SIZE"
            ),
        ),
    ),
    Command(
        "mcp",
        "serve the memory over MCP, on stdio or HTTP",
        ("otto mcp --allow-writes", "OTTO_TOKEN=... otto mcp --http 8765"),
        {},
        (
            switch("--allow-writes", "offer the tools that write"),
            argument(
                "--http", "serve on 127.0.0.1 at this port; 0 takes any", type=int, metavar="PORT"
            ),
        ),
        run=connect.mcp,
    ),
    Command(
        "view",
        "write the memory as one HTML page that needs no network",
        ("otto view", "otto view --output ~/memory.html"),
        {"text": reports.page},
        (argument("--output", "by default in your cache folder", metavar="FILE", type=str),),
    ),
)

GROUPS = {"keep": KEEP, "recall": RECALL, "write": WRITE, "sleep": SLEEP, "connect": CONNECT}
COMMANDS = {command.name: command for group in GROUPS.values() for command in group}
