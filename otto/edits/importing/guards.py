"""Finding the commands that imported text plainly forbids, and the globs that would stop them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from otto.catalog.node import Node
from otto.edits.arming import SIMPLE_COMMAND, globs_for
from otto.edits.draft import Draft
from otto.edits.importing.placing import Namer
from otto.edits.importing.source import ImportSource
from otto.edits.keys import set_key
from otto.graph.graph import Graph
from otto.layouts.paths import RECORD
from otto.text.fields import Value, write_frontmatter
from otto.text.lines import size_of
from otto.text.markdown import BLANK, prose
from otto.text.sections import slug
from otto.text.wording import plain, within

# A sentence that opens with a ban on quoted text, such as "Never run `git push --force`."
_BAN = re.compile(
    r"""(?ix)
    # The start of a line, with any bullet, number or label, or the end of another sentence.
    (?: ^ \W* (?:\d+[.)]\W*)? (?:\w+\**:\W*)? | [.!;—–][\s*]+ )
    (?P<sentence>
      (?: (?:you\ )?(?:never|do\ not|don['’]t|must\ not) (?:\ ever)? | forbidden\**: ) [\s*]+
      (?: (?P<verb>run|execute|use) [\s*]+ )?
      (?P<quoted> `[^`]+` (?: (?:,|,?\ or|,?\ and|\ ?/) \ ?`[^`]+` )* )
    )
    # What follows must not narrow the ban: it may be an end, a reason or an alternative.
    (?= [*"]* \s* (?: $ | [.!;:(—–] | -+\ | ,?\ ?(?:because|use|ever|directly|yourself|here)\b
      | in\ this\ (?:repo|project) | (?:without|unless)\ [\w ]{0,25}(?:ask|approv|permi|confirm)
      | syntax\b ) )
    """
)
# How a heading or an aside opens if it limits a ban: `## On the live host`, `(except in CI)`.
_CONDITION = r"(?i:on|in|when|while|if|unless|without|before|after|during|until|except|only)\b"
# After "use" or no verb, a quoted word is more often code. A flag or one of these marks a command.
_PROGRAMS = re.compile(
    r"(?:git|gh|npm|npx|yarn|pnpm|bun|pip3?|uv|cargo|docker|kubectl|terraform|rm|sudo)(?: |$)"
)


class Offer(NamedTuple):
    """A command that a node forbids, and the globs that stop it.

    `gotcha` is the node that `--arm` gave them to, or None if they are only offered.
    """

    name: str
    command: str
    match: list[str]
    gotcha: str | None


class Ban(NamedTuple):
    """A command that a text forbids, and the line from the sentence that does so."""

    command: str
    sentence: str


def offer_guards(draft: Draft, source: ImportSource, arm: bool) -> list[Offer]:
    """Offer a `match` for each forbidden command that has none. With `arm`, also write it."""
    graph = draft.after()
    namer = Namer(graph)
    guarded = {match for node in graph.tier("gotcha") for match in node.list_of("match")}
    # A node of an earlier import may have a ban that the source has since lifted.
    still_banned = {ban.command for file in source.files for ban in bans_in(file.text)}
    trimmed = {file.node.path for file in source.files if file.is_trimmed}
    offers = []
    for node in _living_nodes_from(source, graph):
        for ban in bans_in(graph.unmasked_text(node)):
            globs = globs_for(ban.command)
            holds = ban.command in still_banned or node.text_of("imported_from") in trimmed
            if not holds or guarded.intersection(globs):
                continue
            guarded.update(globs)
            gotcha = _arm(draft, node, ban, globs, namer) if arm else None
            offers.append(Offer(name=node.name, command=ban.command, match=globs, gotcha=gotcha))
    return offers


def _living_nodes_from(source: ImportSource, graph: Graph) -> list[Node]:
    """The living nodes from this source, gotchas first.

    Those of earlier imports count too, so that `--arm` can be added later.
    """
    paths = source.paths
    living = [node for node in graph.nodes if node.tier not in RECORD]
    imported = [node for node in living if node.text_of("imported_from") in paths]
    return sorted(imported, key=lambda node: node.tier != "gotcha")


def bans_in(text: str) -> Iterator[Ban]:
    """The bans in a text, except those in code, struck out, or under a heading that limits them."""
    if "`" not in text:
        return
    is_under_condition = False
    for line, without_code in zip(text.split("\n"), prose(text).split("\n"), strict=True):
        is_lead_in = without_code.rstrip("* ").endswith(":")
        if without_code.startswith("#") or is_lead_in:
            is_under_condition = bool(re.match(rf"\W*{_CONDITION}", without_code))
        has_prose = without_code.strip(f"{BLANK} ")
        if has_prose and not is_under_condition and "~~" not in without_code:
            yield from _bans_in_line(line[:2000])


def _bans_in_line(line: str) -> Iterator[Ban]:
    for match in _BAN.finditer(line):
        rest = line[match.end() :]
        has_condition = re.match(rf"[\s*]*[:(—–-]+\s*{_CONDITION}", rest)
        if has_condition:
            continue
        for quoted in re.findall(r"`([^`]+)`", match["quoted"]):
            if _is_command(quoted, match["verb"] or "") and not _allows_other_form(rest, quoted):
                yield Ban(quoted, plain(line[match.start("sentence") :]))


def _is_command(quoted: str, verb: str) -> bool:
    """Whether quoted text is a shell command. `verb` is the one before it, and may be empty."""
    if not re.fullmatch(SIMPLE_COMMAND, quoted):
        return False
    return verb.lower() in ("run", "execute") or " -" in quoted or bool(_PROGRAMS.match(quoted))


def _allows_other_form(rest_of_line: str, command: str) -> bool:
    """Whether the line goes on to allow the command, as `uv run pytest` does `pytest`."""
    for quoted in re.findall(r"`([^`]+)`", rest_of_line):
        adds_a_flag = quoted.startswith("-") and " -" not in command
        contains_command = f" {command} " in f" {quoted} " and quoted != command
        if adds_a_flag or contains_command:
            return True
    return False


def _arm(draft: Draft, node: Node, ban: Ban, globs: list[str], namer: Namer) -> str:
    """Give the globs to the node, or to a new gotcha that quotes it. Returns the gotcha's name."""
    if node.tier == "gotcha" and _add_globs(draft, node.path, globs):
        return node.name
    name = namer.claim(slug(f"never {ban.command}"))
    fields: dict[str, Value] = {
        "name": name,
        "description": within(ban.sentence, min(200, draft.graph.config.desc_byte_cap)),
        "trigger": "none",
        "match": [*globs],
    }
    body = f"\n{ban.sentence}\n\nFrom [[{node.name}]].\n"
    draft.create(f"gotchas/{name}.md", (write_frontmatter(fields) + body).encode())
    return name


def _add_globs(draft: Draft, path: str, globs: list[str]) -> bool:
    """Add to a gotcha's `match`. False, with nothing changed, if that would put it over its cap."""
    gotcha = draft.after().by_path[path]  # an earlier ban may have given it globs
    document = draft.open(path)
    set_key(document, "match", [*gotcha.list_of("match"), *globs])
    if not gotcha.text_of("trigger"):
        set_key(document, "trigger", "none")
    if size_of(document.text) > draft.graph.config.node_byte_cap:
        return False
    draft.put(path, document.data)
    return True
