"""`otto new`: add a node."""

from __future__ import annotations

import re
import shlex
from collections.abc import Sequence

from otto.commands.common.command import (
    DRY_RUN,
    Command,
    McpTool,
    argument,
    as_list,
    long_text,
    repeated,
)
from otto.commands.common.formatting import format_written
from otto.commands.common.memory import Memory
from otto.commands.common.rule_options import RULE_OPTIONS, rule_lists
from otto.edits.command_globs import SIMPLE_COMMAND, globs_for
from otto.edits.document import checked_text
from otto.edits.draft import Draft
from otto.edits.naming import FOLDERS, OPEN_TIERS, require_free_name, tier_named
from otto.edits.writer import Written, editing
from otto.errors import OttoError
from otto.graph.layouts import CORE, SHELF
from otto.graph.node import NodeInfo
from otto.graph.supersession import SUPERSEDES
from otto.recall.file_indexing import PATHS
from otto.recall.reach import Reach
from otto.sleep.nearest_passage import nearest_passage_notices
from otto.text.fields import Value, write_frontmatter
from otto.text.lines import ended

# A quoted command, and what it must not be run without: "`uv run` without `--frozen`".
_QUOTED_COMMAND = rf"""(?x)
    (?<!\w) (?P<quote>[`"']) (?P<command> (?-x:{SIMPLE_COMMAND}) ) (?P=quote)
    (?: [ ]without[ ] (?:the[ ])? [`"']? (?P<missing> --?\w[\w-]* | [A-Z_]{{2,}}=[\w./-]* ) )?
"""


def run(
    memory: Memory,
    tier: str,
    name: str,
    *,
    description: str,
    trigger: str | None = None,
    match: str | Sequence[str] = (),
    body: str = "",
    dry_run: bool = False,
    supersedes: str | Sequence[str] = (),
    unless: str | Sequence[str] = (),
    always: bool = False,
    symptom: str | Sequence[str] = (),
    paths: str | Sequence[str] | None = None,
    branch: str | Sequence[str] = (),
    needs: str | Sequence[str] = (),
    then: str | Sequence[str] = (),
    adds: str | Sequence[str] = (),
) -> Written:
    """Add a node to a tier: state, gotcha, episode, archive, or note (which is unfiled).

    `paths` are the files that it comes with, in place of those that it names. `[]` means none.
    """
    lists = rule_lists(match=match, unless=unless, branch=branch, needs=needs, then=then, adds=adds)
    lists["symptom"] = as_list(symptom)
    with editing(memory.loader, dry_run) as writer:
        draft = writer.draft(f"new {tier} {name}")
        tier = tier_named(tier, OPEN_TIERS)
        require_free_name(draft.graph, name)
        gotcha_keys = [key for key in lists if lists[key] and (tier, key) != ("state", "branch")]
        if tier != "gotcha" and (trigger or always or gotcha_keys):
            cause = "only a gotcha has a trigger, a match or a symptom"
            raise OttoError(cause, "use `otto new gotcha`")
        if paths is not None and tier not in SHELF:
            raise OttoError("only a note or a gotcha comes with files", "leave out --paths")

        fields = _fields(name, description, trigger, lists, always)
        if paths is not None:
            fields[PATHS] = [checked_text(glob, PATHS) for glob in as_list(paths) if glob != "[]"]
        if old_names := as_list(supersedes):
            fields[SUPERSEDES] = [_supersede(draft, draft.graph.node(old)) for old in old_names]
        if tier == "state":
            fields["updated"] = draft.today
        text = write_frontmatter(fields)
        if body:
            text += ended("\n" + checked_text(body, "body"))
        path = f"{FOLDERS[tier]}/{name}.md"
        draft.create(path, text.encode())

        if tier == "gotcha" and not any(lists["match"] + lists["symptom"]):
            draft.notices.append(_missing_match_notice(name, trigger or ""))
        reach = Reach(draft.after(), path)
        draft.notices += reach.notices()
        for older, notice in nearest_passage_notices(draft, path).items():
            advice = reach.advice_for(Reach(draft.graph, older), memory.loader.given)
            draft.notices += [notice, *advice]
        return writer.commit(draft)


def _fields(
    name: str, description: str, trigger: str | None, lists: dict[str, list[str]], always: bool
) -> dict[str, Value]:
    """The frontmatter for the options that were given. `lists` has the repeated ones, by key."""
    fields: dict[str, Value] = {
        "name": name,
        "description": checked_text(description, "description"),
    }
    if trigger is not None:
        fields["trigger"] = checked_text(trigger, "trigger")
    for key, texts in lists.items():
        if texts:
            fields[key] = [checked_text(text, key) for text in texts]
    if always:
        fields["always"] = "true"
    return fields


def _supersede(draft: Draft, node: NodeInfo) -> str:
    """The name to list in `supersedes`. Adds a notice if the node stops firing, or still loads."""
    if node.path == CORE:
        raise OttoError("the core cannot be superseded", "change it with `otto edit`")
    if node.tier == "gotcha" and (node.trigger or node.list_of("match") or node.list_of("symptom")):
        draft.notices.append(f"{node.name} no longer fires")
    elif node.tier in ("core", "state"):
        cure = f"`otto mv {node.name} --tier archive` takes it out"
        draft.notices.append(f"{node.name} still loads, marked as superseded; {cure}")
    return draft.graph.names.handle(node)


def _missing_match_notice(name: str, trigger: str) -> str:
    """The notice for a gotcha with no `match`. It offers globs if the trigger quotes a command."""
    found = re.search(_QUOTED_COMMAND, trigger)
    if not found:
        return (
            f"{name} has no `match`, so it stops no call; if a command or an edit does harm, "
            f"add one with `otto edit {shlex.quote(name)} --set match=GLOB`"
        )
    globs = ", ".join(f'"{text}"' for text in globs_for(found["command"]))
    words = ["otto", "edit", name, "--set", f"match=[{globs}]"]
    if found["missing"]:  # the `--frozen` of a trigger such as "`uv run` without `--frozen`"
        words += ["--set", f"unless=*{found['missing']}*"]
    return f"{name} has no `match`, so it stops no call; this gives it one: {shlex.join(words)}"


COMMAND = Command(
    name="new",
    run=run,
    summary="add a note, or a gotcha: a mistake that the agent should not repeat",
    details="""\
TIER is the kind of node:

  note     a fact or a decision, given with the files that it names (also called unfiled)
  gotcha   a mistake and its fix; with --match, the hooks stop the call and show the fix
  state    work in hand, loaded in every session; with --branch, only on that branch
  episode  a record of what happened; `otto log` is the usual way to write one
  archive  old material, still found by search""",
    examples=(
        'otto new gotcha pool-exhausted --description "Requests hang after a migration" \\',
        '    --trigger "about to run a migration" --match "*alembic upgrade*" --body -',
        'otto new gotcha frozen --description "uv run rewrites the lock file" \\',
        '    --match "uv run *" --unless "*--frozen*" --always',
        'otto new gotcha lint-first --description "CI rejects unlinted commits" \\',
        '    --match "git commit*" --needs "make lint"',
    ),
    arguments=(
        argument("tier", "note, gotcha, state, episode or archive", metavar="TIER"),
        argument("name", "its name, which also names its file", metavar="NAME"),
        argument(
            "--description",
            "one line on when to read it; for a gotcha, the problem as it will look next time",
            required=True,
            metavar="D",
        ),
        argument(
            "--trigger",
            "for a gotcha: the action to warn of in every session, in words, or none",
            metavar="T",
        ),
        repeated(
            "--match",
            "for a gotcha: stop a command, or the edit of a path, that fits this glob",
            "GLOB",
        ),
        *RULE_OPTIONS,
        repeated(
            "--symptom", "for a gotcha: show it when a command prints this exact text", "TEXT"
        ),
        repeated(
            "--paths",
            "give it with the files that fit this glob, and not those that it names; [] for none",
            "GLOB",
        ),
        long_text("--body", "its text; for a gotcha, the fix"),
        repeated("--supersedes", "an older node that this one replaces", "NODE"),
        DRY_RUN,
    ),
    formats={"text": format_written},
    mcp=McpTool(
        "adds",
        "Save a note, or a gotcha: a mistake and its fix.",
        {
            "tier": "note or gotcha",
            "name": "",
            "description": "when to read it",
            "body": "",
            "paths": "globs of its files, if it names none",
            "symptom": "exact error text",
            "match": "globs of commands to stop",
            "unless": "globs of their safe forms",
            "branch": "only on these",
            "needs": "must pass first",
            "then": "must follow",
            "adds": "only if this text is added",
            "trigger": "a warning for every session, or none",
            "supersedes": "",
        },
    ),
)
