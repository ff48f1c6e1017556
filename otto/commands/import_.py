"""`otto import`: copy another tool's memory into a graph, leaving the source as it is."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from otto.commands.common.command import DRY_RUN, Command, argument, as_list, repeated, switch
from otto.commands.common.formatting import table
from otto.commands.common.memory import Memory
from otto.edits.importing.bans import Offer
from otto.edits.importing.booting import KeptFile, replacement_line
from otto.edits.importing.pieces import LeftBehind
from otto.edits.importing.plan import MAY_FORBID, ImportedSection, Placed, Unloaded, plan_import
from otto.edits.importing.source import ImportSource, open_source
from otto.edits.writer import writing
from otto.errors import OttoError
from otto.graph import files
from otto.graph.discovery import is_personal
from otto.graph.disk import add_files, new_folder
from otto.graph.generated import encode
from otto.graph.graph import Graph
from otto.graph.layouts import CORE, LAYOUTS, PRIVATE_FILES
from otto.graph.loader import GraphLoader
from otto.graph.node import stem_of
from otto.graph.starter import GIT_FILES
from otto.recall.boot import boot_cost, payload_of
from otto.text.dates import clock
from otto.text.display import counted, listed, printable, shorten
from otto.text.lines import Cost, text_cost

_MAX_ROWS = 40
_NOTHING_ARMED = "--arm found no new ban that has no condition, such as: Never run `X`"
_HOW_TO_STOP = (
    "To stop one of those commands, run `otto new gotcha NAME --description TEXT --trigger none"
    " --match GLOB`, with `--unless GLOB` for an allowed form.\n"
)
_PRIVATE_SOURCE = (
    "the source may be private, and others may read this memory;"
    " to keep it to yourself, run `otto undo`, and import it with --personal"
)


class Imported(NamedTuple):
    """What went where, and what needs a person's or an agent's judgment.

    `boot_before` is what the source loaded at every start, and `boot_after` what the graph loads.
    `unloaded` is the text that no longer loads, and `offers` the commands that it forbids.
    Of the imported files that a host goes on loading, those in `to_trim` may be replaced by the
    line `replacement`, and those in `to_keep` should stay.
    """

    layout: str
    placed: list[Placed]
    judgment: list[str]
    boot_before: Cost
    boot_after: Cost
    written: list[str]
    dry_run: bool
    diff: str
    notices: list[str]
    unloaded: list[Unloaded]
    left_behind: list[LeftBehind]
    offers: list[Offer]
    to_trim: list[str]
    replacement: str
    to_keep: list[KeptFile]
    sections: list[ImportedSection]


def run(
    memory: Memory,
    source: str | os.PathLike[str],
    *,
    layout: str | None = None,
    dry_run: bool = False,
    arm: bool = False,
    keep: str | Sequence[str] = (),
) -> Imported:
    """Copy another tool's memory, or one file, into this graph, starting it if need be.

    `layout` is that of the source. `arm` gives a `match` to each ban with no condition.
    `keep` has the headings of the sections that stay in the core.
    """
    folder = memory.loader.given or os.environ.get("OTTO_DIR") or memory.dir
    opened = open_source(os.fspath(source), layout, folder, clock())
    _require_no_overlap(folder, opened.graph)
    with new_folder(folder, dry_run) as root:
        with writing(_loader_of_target(root), dry_run, needs_core=False) as writer:
            draft = writer.draft(f"import {opened.name}", needs_core=False)
            report = plan_import(draft, opened, as_list(keep), arm)
            after = draft.after()
            boot = payload_of(after)
            # The source's faults are reported, and must not stop its import.
            result = writer.commit(draft, check_laws=False)
        if CORE in result.written and not dry_run:  # a new graph also needs its rules for git
            add_files(after.root, {path: encode(rules) for path, rules in GIT_FILES.items()})

        notices = list(result.notices)
        if opened.graph.layout.import_notice:
            notices.append(opened.graph.layout.import_notice)
        if arm and not report.offers:
            notices.append(_NOTHING_ARMED)
        if not is_personal(after.root) and not opened.paths.isdisjoint(PRIVATE_FILES):
            notices.append(_PRIVATE_SOURCE)
        return Imported(
            layout=opened.graph.layout.name,
            boot_before=_cost_of_source(opened),
            boot_after=text_cost(boot.text),
            written=result.written,
            dry_run=dry_run,
            diff=result.diff,
            notices=notices,
            replacement=replacement_line(after, opened.graph.root) if report.to_trim else "",
            **report._asdict(),
        )


def _loader_of_target(root: str) -> GraphLoader:
    """The loader of the graph to import into. Raises if that is another tool's memory."""
    loader = GraphLoader(root)
    _, layout = loader.place()
    if not layout.is_editable:
        message = f"the target is a memory in the layout {layout.name}"
        raise OttoError(message, "name a new folder with --dir")
    return loader


def _cost_of_source(source: ImportSource) -> Cost:
    """The size of what the source loads in every session: its boot and its instruction files.

    A single file counts whole, loaded or not.
    """
    if not source.is_folder and len(source.files) == 1:
        node = source.files[0].node
        return Cost(node.size, node.tokens)
    boot = boot_cost(source.graph) if source.is_folder else Cost(0, 0)
    in_boot = {node.path for node in source.graph.always_loaded}
    loaded = [file for file in source.files if file.is_loaded and file.node.path not in in_boot]
    instructions = text_cost("".join(file.text for file in loaded))
    return Cost(boot.bytes + instructions.bytes, boot.tokens + instructions.tokens)


def _require_no_overlap(folder: str, source: Graph) -> None:
    """Refuse a target that holds the source, or whose files the source would read as its own."""
    root = os.path.realpath(folder)
    overlaps = files.is_inside(root, source.root)  # the source is inside the target
    if not overlaps and files.is_inside(source.root, root):  # the target is inside the source
        overlaps = source.layout.enters(files.relative(root, source.root))
    if overlaps:
        cure = "name a separate folder for the graph with --dir"
        raise OttoError("the graph and the source would overlap", cure)


def _format_text(result: Imported, memory: Memory) -> Iterator[str]:
    yield result.diff
    yield from _section_lines(result.sections)
    for reason, paths in _paths_by_reason(result.left_behind).items():
        yield f"not imported: {listed(paths, _MAX_ROWS)} ({printable(reason)})\n"
    if result.left_behind:
        yield "\n"
    in_section_tables = {section.name for section in result.sections}
    placed = [item for item in result.placed if stem_of(item.path) not in in_section_tables]
    rows = [[item.source, "→", item.path, item.tier] for item in placed[:_MAX_ROWS]]
    yield from table(rows, "<<<<", total=len(placed))
    counts = Counter(item.tier for item in result.placed)
    tiers = ", ".join(f"{count:,} {tier}" for tier, count in counts.items())
    verb = "would import" if result.dry_run else "imported"
    size = counted(len(result.placed), "node")
    yield f"{verb} {size} ({result.layout}): {tiers or 'all is here already'}\n"
    yield f"loaded in every session: ≈{result.boot_before.tokens:,} tokens from the source, "
    yield f"≈{result.boot_after.tokens:,} from Otto\n"
    for item in result.judgment:
        yield f"to judge: {item}\n"
    if any(MAY_FORBID in item for item in result.judgment):
        yield _HOW_TO_STOP
    for offer in result.offers:
        yield _offer_line(offer, result.dry_run)
    for reason, paths in _paths_by_reason(result.to_keep).items():
        yield f"\nKeep {listed(paths)} unchanged: {reason}.\n"
    if result.to_trim and not result.dry_run:
        yield f"\nYour agent still loads {listed(result.to_trim)}. "
        yield f"After `otto install`, replace what was imported with:\n  {result.replacement}\n"


def _section_lines(sections: list[ImportedSection]) -> Iterator[str]:
    for source, group in groupby(sections, lambda section: section.source):
        yield f"{printable(source)}: each section, its tokens, and where it went\n"
        yield from table(list(map(_section_row, group)), "<><<")
        yield "\n"
    if any(section.tier == "unfiled" for section in sections):
        yield "A note is read on demand. To load one in every session, run "
        yield "`otto mv NAME --tier core`.\n\n"


def _section_row(section: ImportedSection) -> list[str]:
    heading = f"{'#' * section.level} {shorten(section.title, 60)}" if section.level else "(text)"
    tier = "note" if section.tier == "unfiled" else section.tier
    return [heading, f"{section.tokens:,}", f"→ {tier}", section.name]


def _paths_by_reason(entries: Sequence[tuple[str, str]]) -> dict[str, list[str]]:
    paths: dict[str, list[str]] = {}
    for path, reason in entries:
        paths.setdefault(reason, []).append(path)
    return paths


def _offer_line(offer: Offer, dry_run: bool) -> str:
    """A line on a forbidden command, with the `match` globs that --arm added or would add."""
    if not offer.gotcha:
        outcome = "to stop it, import again with --arm, which adds"
    elif dry_run:
        outcome = f"{offer.gotcha} would have"
    else:
        outcome = f"{offer.gotcha} now has"
    globs = ", ".join(f'"{glob}"' for glob in offer.match)
    return printable(f"{offer.name} forbids `{offer.command}`; {outcome} match: {globs}") + "\n"


COMMAND = Command(
    name="import",
    run=run,
    summary="copy a CLAUDE.md, an AGENTS.md or another tool's memory into Otto",
    details="""\
The source is not changed. A long file is cut at its headings. The sections that fit, or
those that --keep names, still load in every session, and the rest become notes that are
read on demand. The report says what went where, and `otto undo` takes it back.""",
    examples=(
        "otto import ~/.openclaw/workspace --dir memory",
        "otto import CLAUDE.md --dir memory --arm --dry-run",
        'otto import CLAUDE.md --keep Testing --keep "Code style"',
    ),
    arguments=(
        argument("source", "a file, or a folder of notes or of memory", metavar="SOURCE", type=str),
        repeated("--keep", "keep this section in the core, and make notes of the rest", "HEADING"),
        switch("--arm", "have the hooks stop each command that a rule bans with no condition"),
        DRY_RUN,
    ),
    layout=argument(
        "--layout",
        "the kind of source, if Otto should not detect it: %(choices)s",
        choices=list(LAYOUTS),
        metavar="LAYOUT",
        type=str,
    ),
    formats={"text": _format_text},
)
