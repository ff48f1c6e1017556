"""`Memory`: one method a command. Each imports only what it uses, so as to start fast."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Literal, overload

from otto.errors import OttoError
from otto.graph.loader import GraphLoader
from otto.layouts import NOTES
from otto.model.endpoint import chat_endpoint, embedding_endpoint
from otto.text.dates import clock

if TYPE_CHECKING:
    from datetime import date

    from otto.commands.boot import Boot
    from otto.commands.context import Context
    from otto.commands.dream import Dream
    from otto.commands.handoff import Handoff
    from otto.commands.importing import Imported
    from otto.commands.init import Started
    from otto.commands.ledger import Claims
    from otto.commands.librarian import Shelf
    from otto.commands.read import Reading, Recent
    from otto.commands.search import Hits
    from otto.commands.status import Status
    from otto.commands.trip import Tripped
    from otto.commands.undo import History
    from otto.commands.validate import Validation
    from otto.commands.wrap import Wrapped
    from otto.commands.write import Written
    from otto.edits.draft import Draft
    from otto.sleep.adviser import Adviser
    from otto.text.fields import Value
    from otto.viewer.view import Page


class Memory:
    """The graph at `dir`, else at OTTO_DIR, else the nearest one from the working folder up.

    Every call sees the files as they are then. Nothing is printed. A method that cannot run, or
    refuses to, raises `OttoError`. Every write can be undone, and takes `dry_run`.
    `layout` overrides the one that the folder is recognised as.
    `progress` is called during a long job with its name, the steps done and their total.
    The other arguments name an optional model; each stands in for its OTTO_ variable.
    """

    def __init__(
        self,
        dir: str | os.PathLike[str] | None = None,
        *,
        layout: str | None = None,
        progress: Callable[[str, int, int], None] | None = None,
        model: str | None = None,
        model_url: str | None = None,
        embedding_model: str | None = None,
        embedding_url: str | None = None,
    ) -> None:
        self._given = None if dir is None else os.fspath(dir)
        self._open, self._progress = GraphLoader(self._given, layout), progress
        self._models = {"model": model, "model_url": model_url}
        self._models |= {"embedding_model": embedding_model, "embedding_url": embedding_url}

    @property
    def dir(self) -> str:
        """The real path of the folder that paths in results start from."""
        return self._open.place()[0]

    def init(self, *, dry_run: bool = False) -> Started:
        """Start a sound graph, by default in ./memory. No file is overwritten."""
        from otto.commands.init import init

        return init(self._given, clock(), dry_run)

    def validate(
        self,
        *,
        check: bool = False,
        strict: bool = False,
        fix: bool = False,
        base: str | None = None,
        dry_run: bool = False,
    ) -> Validation:
        """Regenerate the index and tripwires, and report every broken law.

        With `check` nothing is written, and an outdated index is a finding. With `strict` a
        warning fails too. `fix` first mends frontmatter. `base` is a git ref to compare with.
        """
        from otto.commands.validate import validate

        run = partial(
            validate,
            self.dir,
            self._open.graph,
            write=self._open.place()[1].is_ours,
            check=check,
            strict=strict,
            base=base,
            dry_run=dry_run,
        )
        if not fix:
            return run()
        if check:
            raise OttoError("--fix writes, and --check does not", "use --fix --dry-run")
        from otto.commands.fix import fix_then

        self._open.require_ours()
        return fix_then(self._open.graph, run, dry_run)

    def boot(self, *, budget: int | None = None, top: int = 0, rollups: bool = False) -> Boot:
        """The payload for a system prompt, within `budget` tokens.

        `top` points to that many hot nodes, and `rollups` adds today, this week and this month.
        """
        from otto.commands.boot import boot

        graph = self._open.with_logs() if rollups else self._open.graph()
        return boot(graph, budget, top, rollups)

    def librarian(self) -> Shelf:
        """Rank the shelf by last access, and write the review queue."""
        from otto.commands.librarian import librarian

        return librarian(self._open.any_folder())

    def status(self) -> Status:
        """What boot costs, file by file, and what needs doing."""
        from otto.commands.status import status

        return status(self._open.any_folder())

    def search(
        self,
        query: str,
        *,
        limit: int = 10,
        tier: str | None = None,
        scope: str | None = None,
        since: str | date | None = None,
    ) -> Hits:
        """The best nodes for a query, each with its best passage. This does not count as use."""
        from otto.commands.search import search
        from otto.recall.search import SearchOptions

        means = SearchOptions(self._progress, embedding_endpoint(self._models))
        return search(self._open.for_recall(), query, limit, tier, scope, since, means)

    def read(self, node: str, *, depth: int = 0) -> Reading:
        """A node, or with `NODE#HEADING` a section, and its neighbours. This counts as use."""
        from otto.commands.read import read

        return read(self._open.any_folder(), node, depth)

    def recent(self, *, days: int = 7) -> Recent:
        """The nodes that changed lately, newest first."""
        from otto.commands.read import recent

        return recent(self._open.any_folder(), days)

    def context(self, query: str, *, budget: int = 6000, clear: bool = False) -> Context:
        """The best passages and their linked nodes, within `budget` tokens, for a prompt.

        With `clear`, only from nodes that match clearly and that boot does not load.
        """
        from otto.commands.context import context
        from otto.recall.search import SearchOptions

        means = SearchOptions(self._progress, None if clear else embedding_endpoint(self._models))
        return context(self._open.for_recall(), query, budget, clear, means)

    def trip(self, action: str) -> Tripped:
        """The gotchas that a command, a path or an intent arms."""
        from otto.commands.trip import trip

        return trip(self._open.graph(), action)

    def handoff(self, node: str | None = None, *, dry_run: bool = False) -> Handoff:
        """Write a dated brief for the next agent, about one node if it is given."""
        from otto.commands.handoff import handoff

        return handoff(self.dir, self._open.graph, node, dry_run)

    def new(
        self,
        tier: str,
        name: str,
        *,
        description: str,
        trigger: str | None = None,
        match: str | Sequence[str] = (),
        body: str = "",
        dry_run: bool = False,
        supersedes: str | Sequence[str] = (),
    ) -> Written:
        """Add a node to a tier: state, gotcha, episode, archive, or note (which is unfiled)."""
        from otto.edits.new import new

        def plan(draft: Draft) -> None:
            new(draft, tier, name, description, trigger, _many(match), body, _many(supersedes))

        return self._write(f"new {tier} {name}", plan, dry_run)

    def edit(
        self,
        node: str,
        *,
        set: Mapping[str, Value] | None = None,
        unset: str | Sequence[str] = (),
        body: str | None = None,
        append: str | None = None,
        replace: tuple[str, str] | None = None,
        dry_run: bool = False,
    ) -> Written:
        """Change a node in place, and no other byte of it. State is restamped with today."""
        from otto.edits.edit import edit

        def plan(draft: Draft) -> None:
            edit(
                draft, draft.graph.node(node), dict(set or {}), _many(unset), body, append, replace
            )

        return self._write(f"edit {node}", plan, dry_run)

    def log(self, text: str, *, dry_run: bool = False) -> Written:
        """Add an entry to this branch's episode of today."""
        from otto.edits.episodes import log
        from otto.store.local import branch_id
        from otto.usage.log import agent_name

        def plan(draft: Draft) -> None:
            log(draft, text, branch_id(draft.graph.root, dry_run), agent_name())

        return self._write(f"log {text}", plan, dry_run, anywhere=True)

    def mv(
        self,
        node: str,
        new_name: str | None = None,
        *,
        tier: str | None = None,
        dry_run: bool = False,
    ) -> Written:
        """Rename a node or change its tier. Links to it, and the record of its use, follow."""
        from otto.edits.moves import move

        summary = " ".join(filter(None, ("mv", node, new_name, tier and f"--tier {tier}")))
        return self._write(
            summary, lambda draft: move(draft, draft.graph.node(node), new_name, tier), dry_run
        )

    def rm(self, node: str, *, dry_run: bool = False) -> Written:
        """Delete a node. If the record links to it, a stub stays in the archive."""
        from otto.edits.moves import remove

        return self._write(
            f"rm {node}", lambda draft: remove(draft, draft.graph.node(node)), dry_run
        )

    def cut(self, node: str, *, section: str, dry_run: bool = False) -> Written:
        """Move a section to the archive, byte for byte, and leave a pointer."""
        from otto.edits.moves import cut

        summary = f"cut {node} --section {section}"
        return self._write(
            summary, lambda draft: cut(draft, draft.graph.node(node), section), dry_run
        )

    def review(self, node: str, answer: str, *, dry_run: bool = False) -> Written:
        """Answer the librarian: keep, demote or stand-down."""
        from otto.edits.review import review

        summary = f"review {node} {answer}"
        return self._write(
            summary, lambda draft: review(draft, draft.graph.node(node), answer), dry_run
        )

    def wrap(
        self,
        *,
        gist: str | None = None,
        credit: str | Sequence[str] = (),
        misled: str | Sequence[str] = (),
        dry_run: bool = False,
    ) -> Wrapped:
        """End a session: log the episode, record what helped or misled, validate, and review."""
        from otto.commands.wrap import wrap

        self._open.require_ours()
        logged = None if gist is None else self.log(gist, dry_run=dry_run)
        return wrap(self.dir, self._open.graph, logged, _many(credit), _many(misled), dry_run)

    def ledger_add(self, name: str, text: str, *, dry_run: bool = False) -> Written:
        """Seal a claim as a named block of the ledger."""
        from otto.edits.ledger import add
        from otto.usage.log import agent_name

        return self._write(
            f"ledger add {name}", lambda draft: add(draft, name, text, agent_name()), dry_run
        )

    def ledger_correct(
        self, block: str, text: str, *, name: str | None = None, dry_run: bool = False
    ) -> Written:
        """Seal an erratum that corrects a block."""
        from otto.edits.ledger import correct
        from otto.usage.log import agent_name

        def plan(draft: Draft) -> None:
            correct(draft, block, text, name, agent_name())

        return self._write(f"ledger correct {block}", plan, dry_run)

    def ledger_show(self, block: str | None = None) -> Claims:
        """Every block, or one with its corrections."""
        from otto.commands.ledger import show

        return show(self._open.graph(), block)

    @overload
    def undo(self, *, list: Literal[False] = False, dry_run: bool = False) -> Written: ...
    @overload
    def undo(self, *, list: Literal[True], dry_run: bool = False) -> History: ...
    def undo(self, *, list: bool = False, dry_run: bool = False) -> Written | History:
        """Reverse this clone's last write, or with `list` give those that can be reversed."""
        from otto.commands.undo import history, undo

        return history(self.dir) if list else undo(self.dir, self._open.graph, dry_run)

    def import_(
        self,
        source: str | os.PathLike[str],
        *,
        layout: str | None = None,
        dry_run: bool = False,
        arm: bool = False,
    ) -> Imported:
        """Copy another tool's memory, or one file, into this graph, starting it if need be.

        `layout` is that of the source. `arm` gives a `match` to what plainly forbids a command.
        """
        from otto.commands.importing import import_

        folder = self._given or os.environ.get("OTTO_DIR") or self.dir
        return import_(folder, os.fspath(source), layout, arm, dry_run)

    def rollup(self, *, dry_run: bool = False) -> Written:
        """Bring the weekly, monthly and yearly rollups of the logs up to date."""
        from otto.commands.rollup import rollup

        return rollup(self._open.any_folder, self._adviser(), self._progress, dry_run)

    def dream(
        self,
        *,
        apply: bool | str | Sequence[str] | None = None,
        decline: str | Sequence[str] | None = None,
        text: str | None = None,
        dry_run: bool = False,
    ) -> Dream:
        """Propose facts, corrections, merges and demotions, and change no node.

        `apply` takes ids from the last dream, or True for all; `text` words the one that it names.
        """
        from otto.commands.dream import answer, dream

        means = self._open.any_folder, self._adviser(), self._progress
        if apply in (None, False) and decline is None and text is None:
            return dream(*means, dry_run)
        ids: Literal[True] | Sequence[str] = True if apply is True else _many(apply or ())
        return answer(self._open.place(NOTES)[0], *means, ids, _many(decline or ()), text, dry_run)

    def view(self, *, output: str | os.PathLike[str] | None = None) -> Page:
        """Write the whole memory as one HTML page, by default in the user's cache folder."""
        from otto.viewer.view import view

        return view(self._open.any_folder(), None if output is None else os.fspath(output))

    def _adviser(self) -> Adviser:
        from otto.sleep.adviser import Adviser

        return Adviser(self.dir, chat_endpoint(self._models), embedding_endpoint(self._models))

    def _write(
        self, summary: str, plan: Callable[[Draft], None], dry_run: bool, anywhere: bool = False
    ) -> Written:
        from otto.commands.write import write

        if not anywhere:
            self._open.require_ours()
        return write(self.dir, self._open.graph, summary, plan, dry_run)


def _many(given: str | Sequence[str]) -> Sequence[str]:
    """A flag that may be repeated takes one text or several."""
    return [given] if isinstance(given, str) else given
