"""Finding the commands that imported text plainly forbids, and the globs that would stop them."""

from __future__ import annotations

import glob
import re
from collections.abc import Iterator
from typing import NamedTuple

from otto.catalog.node import Node
from otto.edits.draft import Draft
from otto.edits.importing.placing import Namer
from otto.edits.importing.source import ImportSource
from otto.edits.keys import set_key
from otto.text.fields import Value, write_frontmatter
from otto.text.lines import size_of
from otto.text.markdown import BLANK, prose
from otto.text.sections import slug
from otto.text.wording import plain, within

# A sentence that opens with a ban on quoted text. What follows may be a reason or an alternative.
_BAN = re.compile(
    r"""(?ix)
    (?: ^ \W* (?:\d+[.)]\W*)? (?:\w+\**:\W*)? | [.!;—–][\s*]+ )
    (?P<sentence>
      (?: (?:you\ )?(?:never|do\ not|don['’]t|must\ not) (?:\ ever)? | forbidden\**: ) [\s*]+
      (?: (?P<verb>run|execute|use) [\s*]+ )?
      (?P<quoted> `[^`]+` (?: (?:,|,?\ or|,?\ and|\ ?/) \ ?`[^`]+` )* )
    )
    (?= [*"]* \s* (?: $ | [.!;:(—–] | -+\ | ,?\ ?(?:because|use|ever|directly|yourself|here)\b
      | in\ this\ (?:repo|project) | (?:without|unless)\ [\w ]{0,25}(?:ask|approv|permi|confirm)
      | syntax\b ) )
    """
)
# How a heading or an aside opens if it limits a ban: `## On the live host`, `(except in CI)`.
_CONDITION = r"(?i:on|in|when|while|if|unless|without|before|after|during|until|except|only)\b"
_COMMAND = re.compile(r"(?:\./)?[a-z][\w./-]*(?: [\w./:=@+~*-]+)*")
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


def offer_guards(draft: Draft, source: ImportSource, nodes: list[Node], arm: bool) -> list[Offer]:
    """Offer a `match` for each forbidden command that has none. With `arm`, also write it."""
    graph = draft.after()
    namer = Namer(graph)
    guarded = {match for node in graph.tier("gotcha") for match in node.list_of("match")}
    # A node of an earlier import may have a ban that the source has since lifted.
    current = {command for file in source.files for _, command in forbidden_commands(file.text)}
    offers = []
    for node in sorted(nodes, key=lambda node: node.tier != "gotcha"):
        for sentence, command in forbidden_commands(graph.unmasked_text(node)):
            globs = _globs_for(command)
            if command in current and guarded.isdisjoint(globs):
                guarded.update(globs)
                offer = Offer(node.name, command, globs, None)
                offers.append(_armed(draft, node, sentence, offer, namer) if arm else offer)
    return offers


def forbidden_commands(text: str) -> Iterator[tuple[str, str]]:
    """Each sentence that forbids a command, with that command."""
    if "`" not in text:
        return
    is_under_condition = False
    for line, shown in zip(text.split("\n"), prose(text).split("\n"), strict=True):
        is_lead_in = shown.rstrip("* ").endswith(":")
        if shown.startswith("#") or is_lead_in:
            is_under_condition = bool(re.match(rf"\W*{_CONDITION}", shown))
        is_prose = shown.strip(f"{BLANK} ")
        if is_prose and not is_under_condition and "~~" not in shown:
            yield from _bans_in(line[:2000])


def _bans_in(line: str) -> Iterator[tuple[str, str]]:
    for ban in _BAN.finditer(line):
        rest = line[ban.end() :]
        if re.match(rf"[\s*]*[:(—–-]+\s*{_CONDITION}", rest):
            continue
        is_run = (ban["verb"] or "").lower() in ("run", "execute")
        for command in re.findall(r"`([^`]+)`", ban["quoted"]):
            is_command = is_run or " -" in command or _PROGRAMS.match(command)
            if is_command and _COMMAND.fullmatch(command) and not _has_good_form(command, rest):
                yield plain(line[ban.start("sentence") :]), command


def _has_good_form(command: str, rest: str) -> bool:
    """Whether the line goes on to allow the command, as `uv run pytest` does `pytest`."""
    for other in re.findall(r"`([^`]+)`", rest):
        adds_a_flag = other.startswith("-") and " -" not in command
        if adds_a_flag or (f" {command} " in f" {other} " and other != command):
            return True
    return False


def _globs_for(command: str) -> list[str]:
    """`git push --force` is also stopped in `git push origin --force`, but not with a suffix."""
    exact = glob.escape(command)
    globs = [exact, f"{exact} *"]
    if last_flags := re.fullmatch(r"([^-]\S*(?: [^-\s]\S*)*)((?: -\S+)+)", exact):
        head, flags = last_flags.groups()
        globs += [f"{head} *{flags}", f"{head} *{flags} *"]
    return globs


def _armed(draft: Draft, node: Node, sentence: str, offer: Offer, namer: Namer) -> Offer:
    """A gotcha takes the globs itself. For any other node, a small gotcha quotes the rule."""
    if node.tier == "gotcha":
        document = draft.open(node.path)
        current = draft.after().by_path[node.path]
        set_key(document, "match", [*current.list_of("match"), *offer.match])
        if not current.text_of("trigger"):
            set_key(document, "trigger", "none")
        if size_of(document.text) <= draft.graph.config.node_byte_cap:
            draft.put(node.path, document.data)
            return offer._replace(gotcha=node.name)
    name = namer.claim(slug(f"never {offer.command}"))
    fields: dict[str, Value] = {
        "name": name,
        "description": within(sentence, min(200, draft.graph.config.desc_byte_cap)),
        "trigger": "none",
        "match": [*offer.match],
    }
    body = f"\n{sentence}\n\nFrom [[{node.name}]].\n"
    draft.create(f"gotchas/{name}.md", (write_frontmatter(fields) + body).encode())
    return offer._replace(gotcha=name)
