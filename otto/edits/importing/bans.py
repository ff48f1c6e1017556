"""Finding the commands that imported text forbids. Only a ban with no condition gets globs."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from otto.edits.command_globs import SIMPLE_COMMAND, globs_for
from otto.edits.document import set_key
from otto.edits.draft import Draft
from otto.edits.importing.cutting import read_lines, tagged_blocks
from otto.edits.importing.pieces import SourceFile
from otto.edits.importing.placing import Namer
from otto.edits.importing.source import ImportSource
from otto.graph.instructions import rule_folder_of
from otto.graph.layouts import HISTORY_TIERS
from otto.graph.node import NodeInfo
from otto.text.commonmark import HEADING, HTML, PARAGRAPH
from otto.text.fields import Value, write_frontmatter
from otto.text.lines import LineCounter, size_of
from otto.text.markdown import without_comments
from otto.text.sections import Breadcrumbs, heading_level, slug
from otto.text.sentences import sentences_of, strip_markup, truncate_bytes

_PARAGRAPH_LEVEL = 7  # below every heading. A list item adds its depth to this.
_MAX_DESCRIPTION_BYTES = 200
_MAX_SUBITEMS = 20
_MAX_PROSE_LENGTH = 5000
_FORBIDDING = r"never|do\ not|don['’]t|must\ not|forbidden"
# A ban with no more than a reason or an alternative: "Never run `git push --force`; use …"
_PLAIN_BAN = re.compile(
    rf"""(?ix)
    \W* (?: you\  )? (?: {_FORBIDDING} ) (?: \ ever | \**: )? [\s*]+
    (?: (?P<verb> run | execute | use ) [\s*]+ )?
    (?P<quoted> `[^`]+` (?: (?: , | ,?\ or | ,?\ and | \ ?/ ) \ ?`[^`]+` )* )
    (?: [ ] syntax )? [*"]*
    (?: [.!*]* $ | [ ,;:—–-]+ (?: because | it | this | use | prefer ) \b )
    """
)
# Words that may put a condition on a ban, which is then left to the agent. `_LIMITING` is looked
# for in the prose around the ban, `_NARROWING` in its paragraph, and `_SCOPING` in its headings.
_LIMITING = r"only|if|unless|except(?:ions?)?|during"
_NARROWING = (
    rf"{_LIMITING}|on|in|inside|outside|against|when(?:ever)?|while|without|before|after|until"
    r"|but|first|yet|may|allowed|fine|ok|ask"
)
_SCOPING = rf"{_NARROWING}|for"
# Quoted text that follows a word of prohibition in its clause.
_AFTER_PROHIBITION = re.compile(
    rf"(?ix) (?: \b(?:{_FORBIDDING}|avoid)\b | 禁止 | 不要 )"
    r" (?P<between> [^`;—]{0,60} ) `(?P<quoted> [^`]+ )`"
)
# Well-known programs, which mark quoted text as a command rather than as code.
_PROGRAMS = re.compile(
    r"(?:git|gh|npm|npx|yarn|pnpm|bun|pip3?|uv|cargo|docker|kubectl|terraform|rm|sudo)(?: |$)"
)
_MAX_PARAGRAPH_LENGTH = 5000  # a longer one is pasted data


class Offer(NamedTuple):
    """A command that a node forbids, and the globs that stop it.

    `gotcha` is the node that `--arm` gave them to, or None if they are only offered.
    """

    name: str
    command: str
    match: list[str]
    gotcha: str | None


class _Paragraph(NamedTuple):
    """A paragraph or a list item, on one line however it was wrapped."""

    line: int
    text: str
    titles: tuple[str, ...]  # the headings, the lead-in and the list items that it is under
    subitems: list[str]
    prose_around: list[str]  # the paragraphs outside lists, in its section and its parents
    is_in_tag: bool  # such as `<important if="…">`


class Ban(NamedTuple):
    """A sentence that seems to forbid a command. `commands` is empty if it may have a condition."""

    sentence: str
    commands: list[str]
    paragraph: _Paragraph


class _Block(NamedTuple):
    """A heading, a paragraph or a list item. `level` orders them by nesting."""

    offset: int
    level: int
    lines: list[str]


def offer_globs(draft: Draft, source: ImportSource, arm: bool) -> list[Offer]:
    """Offer a `match` for each plainly forbidden command that has none. `arm` also writes it.

    The bans are read from the living nodes that came from the source's files, except from files
    that a host loads only for some paths or tasks.
    """
    graph = draft.after()
    namer = Namer(graph)
    known_globs = {match for node in graph.tier("gotcha") for match in node.list_of("match")}
    unscoped = [file for file in source.files if not _is_scoped(file)]
    paths = {file.node.path for file in unscoped}
    # Nodes of earlier imports count too, so that `--arm` can be added later.
    living = [node for node in graph.nodes if node.tier not in HISTORY_TIERS]
    nodes = [node for node in living if node.text_of("imported_from") in paths]
    bans = [ban for file in unscoped for ban in bans_in(file.text, file.node.description)]
    still_banned = {command for ban in bans for command in ban.commands}
    # A node's ban holds only if its source file still has it, or was emptied after an import.
    emptied = {file.node.path for file in unscoped if file.is_trimmed}
    offers = []
    for node in sorted(nodes, key=lambda node: node.tier != "gotcha"):  # gotchas first
        for ban in bans_in(graph.unmasked_text(node)):
            for command in ban.commands:
                globs = globs_for(command)
                is_current = command in still_banned or node.text_of("imported_from") in emptied
                if is_current and known_globs.isdisjoint(globs):
                    known_globs.update(globs)
                    gotcha = _arm(draft, node, ban, globs, namer) if arm else None
                    offers.append(Offer(node.name, command, globs, gotcha))
    return offers


def conditional_bans(source: ImportSource) -> Iterator[tuple[str, Ban]]:
    """Each ban that may have a condition, with its file's path. Logs and archives are skipped."""
    for file in source.files:
        if file.node.tier not in HISTORY_TIERS:
            for ban in bans_in(file.raw, file.node.description):
                if _is_scoped(file) or not ban.commands:
                    yield file.node.path, ban


def _is_scoped(file: SourceFile) -> bool:
    """Whether a host loads the file only for some paths or tasks, a condition on all its bans."""
    is_on_demand_rule = rule_folder_of(file.node.path) and not file.is_loaded
    return bool(file.globs or is_on_demand_rule)


def bans_in(text: str, description: str = "") -> Iterator[Ban]:
    """The sentences that seem to forbid a command, except those in code, comments or struck out.

    `description` is that of the text's file, which may put a condition on all its bans.
    """
    if "`" not in text or not _AFTER_PROHIBITION.search(text):
        return
    for paragraph in _paragraphs_of(text):
        if len(paragraph.text) > _MAX_PARAGRAPH_LENGTH:
            continue
        without_struck_out = re.sub("~~.*?~~", "", paragraph.text)
        for sentence in sentences_of(without_struck_out):
            commands = _plainly_banned(sentence)
            if commands or any(map(_seems_a_command, _AFTER_PROHIBITION.finditer(sentence))):
                if commands and _may_have_condition(paragraph, commands, description):
                    commands = []  # it is reported, but no glob is offered for it
                yield Ban(strip_markup(sentence), commands, paragraph)


def _plainly_banned(sentence: str) -> list[str]:
    """The commands that a sentence bans outright: "Never run `make all`." gives `make all`.

    After "use" or no verb, quoted text is more often code, so it needs a flag or a known program.
    """
    ban = _PLAIN_BAN.match(sentence)
    if not ban:
        return []
    is_run = (ban["verb"] or "").lower() in ("run", "execute")
    quoted = re.findall(r"`([^`]+)`", ban["quoted"])
    commands = [text for text in quoted if re.fullmatch(SIMPLE_COMMAND, text)]
    return [text for text in commands if is_run or " -" in text or _PROGRAMS.match(text)]


def _seems_a_command(found: re.Match[str]) -> bool:
    """Whether the quoted text in a match of `_AFTER_PROHIBITION` looks like a command.

    It does if it follows "run", is a flag or a known program, or has arguments, like `make all`.
    """
    quoted = found["quoted"]
    if re.search(r"(?i)\b(?:run|execute)\b|运行|执行", found["between"]) or _PROGRAMS.match(quoted):
        return True
    return quoted.startswith("--") or (" " in quoted and bool(re.fullmatch(SIMPLE_COMMAND, quoted)))


def _may_have_condition(paragraph: _Paragraph, commands: list[str], description: str) -> bool:
    """Whether the text around a ban may limit it, or allows another form of the command."""
    if paragraph.is_in_tag:  # such as `<important if="…">`
        return True
    # Each key is a regex of words such as "unless", which signal a condition in those texts.
    texts_by_words = {
        _LIMITING: paragraph.prose_around,
        _NARROWING: [paragraph.text, *paragraph.subitems],
        _SCOPING: [description, *paragraph.titles],
    }
    for words, texts in texts_by_words.items():
        without_code = re.sub("`[^`]*`", "", " ".join(texts))
        if re.search(rf"(?i)\b(?:{words})\b", without_code):
            return True
    other_code = [text for text in re.findall(r"`([^`]+)`", paragraph.text) if text not in commands]
    return any(_is_other_form(text, command) for text in other_code for command in commands)


def _is_other_form(quoted: str, command: str) -> bool:
    """Whether quoted text adds to a command, as `uv run pytest` and `--lf` do to `pytest`."""
    is_flag_for_bare_command = quoted.startswith("-") and " -" not in command
    return f" {command} " in f" {quoted} " or is_flag_for_bare_command


def _arm(draft: Draft, node: NodeInfo, ban: Ban, globs: list[str], namer: Namer) -> str:
    """Give the globs to the node, or to a new gotcha that quotes it. Returns the gotcha's name."""
    if node.tier == "gotcha" and _add_globs(draft, node.path, globs):
        return node.name
    max_bytes = min(_MAX_DESCRIPTION_BYTES, draft.graph.config.desc_byte_cap)
    name = namer.claim(slug(f"never {globs[0]}"))
    fields: dict[str, Value] = {
        "name": name,
        "description": truncate_bytes(ban.sentence, max_bytes),
        "trigger": "none",
        "match": [*globs],
    }
    quote = strip_markup(": ".join([*ban.paragraph.titles, ban.paragraph.text]))
    body = f"\n{quote}\n\nFrom [[{node.name}]].\n"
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


# Parsing a file into paragraphs, each with the context that may put a condition on it.


def _paragraphs_of(text: str) -> Iterator[_Paragraph]:
    """The paragraphs and list items outside frontmatter, code and comments.

    One pass tracks what encloses each block: `titles` has its headings and parent items,
    `section_prose` the prose of its sections, and `tag_end` the end of the tagged blocks so far.
    """
    text = without_comments(text, keep_lines=True)
    pending_tags = tagged_blocks(text)[::-1]
    tag_end = 0
    lines = LineCounter(text)
    titles: Breadcrumbs[str] = Breadcrumbs()
    section_prose: Breadcrumbs[str] = Breadcrumbs()
    blocks = _blocks(text)
    for index, block in enumerate(blocks):
        joined = " ".join(block.lines)
        first_line_end = block.offset + len(block.lines[0])
        while pending_tags and pending_tags[-1].start < first_line_end:
            tag_end = max(tag_end, pending_tags.pop().end)
        is_heading = block.level < _PARAGRAPH_LEVEL
        if is_heading or index == 0:  # text before any heading counts as a lowest-level section
            section_level = block.level if is_heading else _PARAGRAPH_LEVEL - 1
            section_prose.open(section_level, _own_prose(blocks, index))
        titles.close(block.level)
        if not is_heading:
            yield _Paragraph(
                line=lines.line_at(block.offset),
                text=joined,
                titles=titles.path,
                subitems=_subitems(blocks, index),
                prose_around=list(section_prose.path),
                is_in_tag=block.offset < tag_end,
            )
        titles.open(block.level, strip_markup(joined))


def _own_prose(blocks: list[_Block], start: int) -> str:
    """The paragraphs outside lists, from the block at `start` to the next heading."""
    lines = []
    for index in range(start, len(blocks)):
        if blocks[index].level == _PARAGRAPH_LEVEL:
            lines += blocks[index].lines
        elif blocks[index].level < _PARAGRAPH_LEVEL and index > start:
            break
    return " ".join(lines)[:_MAX_PROSE_LENGTH]


def _subitems(blocks: list[_Block], index: int) -> list[str]:
    """The lines of the list items that are nested under the block at `index`."""
    lines = []
    for block in blocks[index + 1 : index + 1 + _MAX_SUBITEMS]:
        if block.level <= blocks[index].level:
            break
        lines += block.lines
    return lines


def _blocks(text: str) -> list[_Block]:
    """The headings, paragraphs and list items of a text, each with its wrapped lines.

    A heading's level is 1 to 6. A paragraph's is 7, plus 1 for each list item or quote around it.
    """
    blocks: list[_Block] = []
    for offset, line in read_lines(text):
        content = line.content.strip()
        if line.kind == HEADING:
            blocks.append(_Block(offset, heading_level(content) or 1, [content]))
        elif line.kind in (PARAGRAPH, HTML) and line.continues and blocks:
            blocks[-1].lines.append(content)
        elif line.kind in (PARAGRAPH, HTML):
            nesting = line.depth + len(line.opened)  # those begun above, and those begun here
            blocks.append(_Block(offset, _PARAGRAPH_LEVEL + nesting, [content]))
    return blocks
