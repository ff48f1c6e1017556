"""The steps of every write: lock, recover, load, plan, check, commit, and refresh the index."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from otto.checks.law import LawContext
from otto.checks.laws import LAWS, check
from otto.edits.draft import Draft
from otto.errors import NotWritten, OttoError
from otto.graph import journal
from otto.graph.cache import clear_rule_cache, current_fingerprint, load_sentinels, save_sentinels
from otto.graph.catalog import affects_gotchas_from_outside
from otto.graph.generated import (
    GeneratedFileWriter,
    encode,
    has_journal,
    open_reviews,
    review_lines,
    write_index,
)
from otto.graph.graph import Graph, require_core, without_ignored
from otto.graph.journal import JournalEntry, diff_of
from otto.graph.layouts import CORE, OTTO, REVIEW, Layout
from otto.graph.loader import GraphLoader
from otto.graph.local import remove_leftovers
from otto.graph.lock import locked, unfinished_notices
from otto.text.dates import write_seconds
from otto.text.decoding import NotText, decode
from otto.text.display import one_line, printable, shorten
from otto.text.problems import ERROR, Finding
from otto.text.secrets import find_secrets, mask
from otto.tripwires.events import LASTING_TIERS, SETTLED
from otto.tripwires.session import current_session, record_for_session, state_lines

# These never stop a write. A link may be written before the node that it names.
_ONLY_REPORTED = ("dangling-link",)
# The usual cures of these laws are for text that is in a file already.
_CURES = {
    "secret": "leave the value out, and say where it is kept",
    "conflict-marker": "put the markers in a code block",
}


def check_draft(draft: Draft, after: Graph) -> list[Finding]:
    """Refuse a draft that adds an error or worsens one. Return the other findings that it adds.

    `after` is the graph with the draft's changes. A dangling link is only returned, never refused.
    """
    paths = {change.path for change in draft.changes}
    new_context = LawContext(after, paths)
    findings = check(new_context)
    if not findings:
        return []
    old_context = LawContext(draft.graph, paths)
    added = _added_findings(check(old_context), findings)
    broken_laws = dict.fromkeys(finding.law for finding in findings if finding.level == ERROR)
    for law in broken_laws:
        if law not in _ONLY_REPORTED and _is_worse(law, draft, old_context, new_context):
            example = next(finding for finding in (*added, *findings) if finding.law == law)
            cause = f"{printable(example.path)} would break {law}: {example.message}"
            raise NotWritten(cause, _CURES.get(law, example.cure))
    return added


def new_findings(before: Graph, after: Graph, paths: Collection[str]) -> list[Finding]:
    """The findings on the nodes at these paths that were not there before."""
    return _added_findings(check(LawContext(before, paths)), check(LawContext(after, paths)))


def _added_findings(old: list[Finding], new: list[Finding]) -> list[Finding]:
    """The new findings that no old one matches. One that only changed its place still matches."""
    unmatched = Counter((finding.law, finding.message) for finding in old)
    added = []
    for finding in new:
        if unmatched[finding.law, finding.message]:
            unmatched[finding.law, finding.message] -= 1
        else:
            added.append(finding)
    return added


def _is_worse(law: str, draft: Draft, before: LawContext, after: LawContext) -> bool:
    """Whether the draft adds a secret, breaks the law more often, or goes further over a cap."""
    if law == "secret":
        old_secrets = _secrets_in(change.old for change in draft.changes)
        new_secrets = _secrets_in(change.new for change in draft.changes)
        return bool(new_secrets - old_secrets)
    old = list(LAWS[law].check(before))
    new = list(LAWS[law].check(after))
    # Bookkeeping, such as a new date or alias, may grow a node that is over its cap already.
    if len(new) != len(old) or draft.is_bookkeeping:
        return len(new) > len(old)
    return sum(problem.excess for problem in new) > sum(problem.excess for problem in old)


def _secrets_in(contents: Iterable[bytes | None]) -> Counter[str]:
    """How often each secret occurs in these files. None stands for a file that is absent."""
    secrets: Counter[str] = Counter()
    for data in contents:
        with suppress(NotText):
            text = decode(data or b"")
            secrets.update(text[start:end] for start, end, _ in find_secrets(text))
    return secrets


def _new_state_lines(draft: Draft, after: Graph) -> list[str]:
    """The lines that a draft adds to the state."""
    paths = [change.path for change in draft.changes]
    old_lines = set(state_lines(draft.graph, paths))
    return [line for line in state_lines(after, paths) if line not in old_lines]


def _record_in_session(graph: Graph, paths: list[str], new_state_lines: list[str]) -> None:
    """Record that the calling session has seen the state that it wrote, and saved any note."""
    if new_state_lines and (session := current_session(graph)):
        session.see(new_state_lines)
    if any(graph.by_path[path].tier in LASTING_TIERS for path in paths if path in graph.by_path):
        record_for_session(graph, SETTLED)


class Written(NamedTuple):
    """What a write changed, or with `dry_run` would change.

    `written` has every path, those in `removed` too. `findings` are the warnings and forward links
    that the write adds. `diff` is given only in a dry run.
    """

    written: list[str]
    removed: list[str]
    findings: list[Finding]
    dry_run: bool
    diff: str
    notices: list[str]


def nothing_written(dry_run: bool, notices: list[str]) -> Written:
    return Written(written=[], removed=[], findings=[], dry_run=dry_run, diff="", notices=notices)


class Writer:
    """Makes one write to a graph whose lock the caller holds. Get one from `writing`.

    `graph` is always the graph as it is on disk, so after a commit it has the changes.
    """

    def __init__(self, graph: Graph, dry_run: bool, notices: list[str]) -> None:
        self.graph = graph
        self.dry_run = dry_run
        self.notices = notices
        self.is_index_fresh = False

    def draft(self, summary: str, needs_core: bool = True) -> Draft:
        """An empty plan. `otto undo --list` will show its summary."""
        if needs_core:
            require_core(self.graph)
        return Draft(self.graph, shorten(one_line(mask(summary)), most=100))

    def commit(self, draft: Draft, *, check_laws: bool = True) -> Written:
        """Make the draft's changes. With `check_laws`, refuse a draft that would add an error."""
        adds_a_file = any(change.old is None for change in draft.changes)
        if adds_a_file and self.graph.layout.is_project:
            cure = "start a memory with `otto init`, and leave out --layout"
            raise OttoError("Otto adds no file to a project's instructions", cure)
        after = draft.after()
        findings = check_draft(draft, after) if check_laws and draft.changes else []
        self.notices += draft.notices
        entry = JournalEntry(
            write_seconds(self.graph.now.timestamp()), draft.summary, draft.changes
        )
        new_lines = _new_state_lines(draft, after)  # now, while the old files are still on disk
        written = self.commit_entry(entry, after)
        if not self.dry_run:
            _record_in_session(after, written.written, new_lines)
        return written._replace(findings=findings)

    def commit_entry(self, entry: JournalEntry, after: Graph) -> Written:
        """Make the changes of a journal entry. `after` is the graph that they lead to."""
        diff = ""
        if self.dry_run:
            diff = diff_of(entry.changes)
        else:
            if entry.changes:
                journal.commit(after.root, entry)
            self.graph = after
            self._refresh_generated_files()
            self._update_hook_caches(entry)
        return Written(
            written=[change.path for change in entry.changes],
            removed=[change.path for change in entry.changes if change.new is None],
            findings=[],
            dry_run=self.dry_run,
            diff=diff,
            notices=self.notices,
        )

    def _update_hook_caches(self, entry: JournalEntry) -> None:
        """Keep the hooks' caches right after a write.

        The rule cache watches only the gotchas' folder, so a node elsewhere that affects them
        clears it. Otherwise the sentinels (fingerprints of a few files) are refreshed, or the
        end-of-turn hook would see a change and load the whole graph.
        """
        root = self.graph.root
        nodes = (self.graph.by_path.get(change.path) for change in entry.changes)
        if any(node and affects_gotchas_from_outside(node) for node in nodes):
            clear_rule_cache(root)
        elif sentinels := load_sentinels(root):
            save_sentinels(root, {file: current_fingerprint(file) for file in sentinels})

    def _refresh_generated_files(self) -> None:
        """Rewrite the index and the review queue. A failure is a notice: the write stands."""
        if not self.graph.layout.has_generated_files:
            return
        generated = GeneratedFileWriter(self.graph.root, "run `otto validate` later")
        try:
            write_index(self.graph, generated)
            self.is_index_fresh = True
            if generated.owns(REVIEW):  # it exists, and Otto wrote it
                queue = open_reviews(without_ignored(self.graph, REVIEW))
                generated.write(REVIEW, encode(review_lines(*queue)))
        except OttoError as error:
            generated.notices.append(f"the write is done, but {error}")
        self.notices += generated.notices


@contextmanager
def writing(
    loader: GraphLoader,
    dry_run: bool,
    *,
    otherwise: Layout = OTTO,
    needs_core: bool = True,
    loaded: Graph | None = None,
) -> Iterator[Writer]:
    """Take the lock, recover any write that a crash left, and load the graph. A dry run only loads.

    `otherwise` is the layout of a folder that fits none. `loaded` is the graph if the caller has
    just loaded it; it is used unless another command may have written since. With `needs_core`, a
    folder that should have a core and has none is refused.
    """
    root, layout = loader.place(otherwise)
    if (
        needs_core
        and layout.needs_core
        and not (os.path.exists(f"{root}/{CORE}") or has_journal(root))
    ):
        # Check first, or the lock would leave a file in what may be the wrong folder.
        loaded = loaded or loader.graph(otherwise)
        require_core(loaded)
    if dry_run:
        yield Writer(loaded or loader.graph(otherwise), dry_run, unfinished_notices(root))
        return
    with locked(root):
        notices = journal.recover(root)
        if loaded is None or has_journal(root):  # with no journal, nothing was ever written
            loaded = loader.graph(otherwise)
        remove_leftovers(root, loaded.temporaries)
        yield Writer(loaded, dry_run, notices)


@contextmanager
def editing(loader: GraphLoader, dry_run: bool) -> Iterator[Writer]:
    """`writing`, for a command that refuses to change the memory of another tool."""
    loader.require_editable()
    with writing(loader, dry_run) as writer:
        yield writer
