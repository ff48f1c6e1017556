"""`Memory`: one method a command. Each imports its own command only, so as to start fast."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, overload

from otto.commands.common.workspace import Workspace
from otto.errors import OttoError

if TYPE_CHECKING:
    from datetime import date

    from otto.commands.boot import Boot
    from otto.commands.context import Context
    from otto.commands.dream import Dream
    from otto.commands.handoff import Handoff
    from otto.commands.import_ import Imported
    from otto.commands.init import Started
    from otto.commands.ledger import Claims
    from otto.commands.librarian import Shelf
    from otto.commands.read import Reading
    from otto.commands.recent import Recent
    from otto.commands.replay import Replay
    from otto.commands.search import Hits
    from otto.commands.status import Status
    from otto.commands.trip import Tripped
    from otto.commands.undo import History
    from otto.commands.validate import Validation
    from otto.commands.view import Page
    from otto.commands.wrap import Wrapped
    from otto.operations.writing import Written
    from otto.text.fields import Value


class Memory:
    """The graph at `dir`, else at OTTO_DIR, else the nearest one from the working folder up.

    Every call sees the files as they are then. Nothing is printed. A method that cannot run, or
    refuses to, raises `OttoError`. Every write can be undone, and takes `dry_run`.
    `layout` overrides the one that the folder is recognised as.
    `progress` is called during a long job with its name, the steps done and their total.
    `with_personal` adds the user's own graph to `boot`, `search`, `read`, `context` and `trip`.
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
        with_personal: bool = False,
    ) -> None:
        models = {
            "model": model,
            "model_url": model_url,
            "embedding_model": embedding_model,
            "embedding_url": embedding_url,
        }
        folder = None if dir is None else os.fspath(dir)
        self._workspace = Workspace(folder, layout, progress, models, with_personal)

    @property
    def dir(self) -> str:
        """The real path of the folder that paths in results start from."""
        return self._workspace.root

    @property
    def has_only_personal(self) -> bool:
        """Whether, `with_personal`, there is the user's own graph and no project's."""
        return self._workspace.loader.has_only_personal

    def init(self, *, dry_run: bool = False) -> Started:
        """Start a sound graph, by default in ./memory. No file is overwritten."""
        from otto.commands.init import run

        return run(self._workspace, dry_run)

    def validate(
        self,
        *,
        check: bool = False,
        strict: bool = False,
        fix: bool = False,
        base: str | None = None,
        dry_run: bool = False,
        code: bool = False,
        repo: str | os.PathLike[str] | None = None,
    ) -> Validation:
        """Regenerate the index and tripwires, and report every broken law.

        With `check` nothing is written, and an outdated index is a finding. With `strict` a
        warning fails too. `fix` first mends frontmatter. `base` is a git ref to compare with.
        `code` also checks the memory against its repository, or against the one at `repo`.
        """
        from otto.commands.validate import run

        return run(
            self._workspace,
            check=check,
            strict=strict,
            fix=fix,
            base=base,
            dry_run=dry_run,
            code=code,
            repo=repo,
        )

    def boot(self, *, budget: int | None = None, top: int = 0, rollups: bool = False) -> Boot:
        """The payload for a system prompt, within `budget` tokens.

        `top` points to that many hot nodes, and `rollups` adds today, this week and this month.
        """
        from otto.commands.boot import run

        return run(self._workspace, budget=budget, top=top, rollups=rollups)

    def librarian(self) -> Shelf:
        """Rank the shelf by last access, and write the review queue."""
        from otto.commands.librarian import run

        return run(self._workspace)

    def status(self) -> Status:
        """What boot costs, file by file, and what needs doing."""
        from otto.commands.status import run

        return run(self._workspace)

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
        from otto.commands.search import run

        return run(self._workspace, query, limit=limit, tier=tier, scope=scope, since=since)

    def read(self, node: str, *, depth: int = 0) -> Reading:
        """A node, or with `NODE#HEADING` a section, and its neighbours. This counts as use."""
        from otto.commands.read import run

        return run(self._workspace, node, depth)

    def recent(self, *, days: int = 7) -> Recent:
        """The nodes that changed lately, newest first."""
        from otto.commands.recent import run

        return run(self._workspace, days)

    def context(self, query: str, *, budget: int = 6000, clear: bool = False) -> Context:
        """The best passages and their linked nodes, within `budget` tokens, for a prompt.

        With `clear`, only from nodes that match clearly and that boot does not load.
        """
        from otto.commands.context import run

        return run(self._workspace, query, budget=budget, clear=clear)

    def trip(self, action: str) -> Tripped:
        """The gotchas that a command, a path or an intent arms."""
        from otto.commands.trip import run

        return run(self._workspace, action)

    def replay(
        self,
        paths: str | os.PathLike[str] | Sequence[str | os.PathLike[str]] = (),
        *,
        match: str | Sequence[str] = (),
        unless: str | Sequence[str] = (),
        always: bool = False,
    ) -> Replay:
        """What the gotchas would have done in past sessions, or else what the globs given would.

        `paths` are transcripts or folders of them; by default, those of the project that the
        working folder is in. This needs no graph.
        """
        from otto.commands.replay import run

        given = [paths] if isinstance(paths, str | os.PathLike) else paths
        return run(
            self._workspace,
            [os.fspath(path) for path in given],
            match=_as_list(match),
            unless=_as_list(unless),
            always=always,
        )

    def handoff(self, node: str | None = None, *, dry_run: bool = False) -> Handoff:
        """Write a dated brief for the next agent, about one node if it is given."""
        from otto.commands.handoff import run

        return run(self._workspace, node, dry_run)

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
        unless: str | Sequence[str] = (),
        always: bool = False,
        symptom: str | Sequence[str] = (),
    ) -> Written:
        """Add a node to a tier: state, gotcha, episode, archive, or note (which is unfiled)."""
        from otto.commands.new import run

        return run(
            self._workspace,
            tier,
            name,
            description=description,
            trigger=trigger,
            match=_as_list(match),
            unless=_as_list(unless),
            always=always,
            symptom=_as_list(symptom),
            body=body,
            supersedes=_as_list(supersedes),
            dry_run=dry_run,
        )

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
        from otto.commands.edit import run

        return run(
            self._workspace,
            node,
            values=dict(set or {}),
            unset=_as_list(unset),
            body=body,
            append=append,
            replace=replace,
            dry_run=dry_run,
        )

    def log(self, text: str, *, dry_run: bool = False) -> Written:
        """Add an entry to this branch's episode of today."""
        from otto.commands.log import run

        return run(self._workspace, text, dry_run)

    def mv(
        self,
        node: str,
        new_name: str | None = None,
        *,
        tier: str | None = None,
        dry_run: bool = False,
    ) -> Written:
        """Rename a node or change its tier. Links to it, and the record of its use, follow."""
        from otto.commands.mv import run

        return run(self._workspace, node, new_name=new_name, tier=tier, dry_run=dry_run)

    def rm(self, node: str, *, dry_run: bool = False) -> Written:
        """Delete a node. If the record links to it, a stub stays in the archive."""
        from otto.commands.rm import run

        return run(self._workspace, node, dry_run)

    def cut(self, node: str, *, section: str, dry_run: bool = False) -> Written:
        """Move a section to the archive, byte for byte, and leave a pointer."""
        from otto.commands.cut import run

        return run(self._workspace, node, section, dry_run)

    def review(
        self,
        node: str,
        answer: str,
        *,
        dry_run: bool = False,
        repo: str | os.PathLike[str] | None = None,
    ) -> Written:
        """Answer the librarian: keep, demote or stand-down. `keep` accepts stale references too."""
        from otto.commands.review import run

        return run(self._workspace, node, answer, dry_run, repo)

    def wrap(
        self,
        *,
        gist: str | None = None,
        credit: str | Sequence[str] = (),
        misled: str | Sequence[str] = (),
        dry_run: bool = False,
    ) -> Wrapped:
        """End a session: log the episode, record what helped or misled, validate, and review."""
        from otto.commands.wrap import run

        return run(
            self._workspace,
            gist=gist,
            credit=_as_list(credit),
            misled=_as_list(misled),
            dry_run=dry_run,
        )

    def ledger_add(self, name: str, text: str, *, dry_run: bool = False) -> Written:
        """Seal a claim as a named block of the ledger."""
        from otto.commands.ledger import run_add

        return run_add(self._workspace, name, text, dry_run)

    def ledger_correct(
        self, block: str, text: str, *, name: str | None = None, dry_run: bool = False
    ) -> Written:
        """Seal an erratum that corrects a block."""
        from otto.commands.ledger import run_correct

        return run_correct(self._workspace, block, text, name, dry_run)

    def ledger_show(self, block: str | None = None) -> Claims:
        """Every block, or one with its corrections."""
        from otto.commands.ledger import run_show

        return run_show(self._workspace, block)

    @overload
    def undo(
        self, *, list: Literal[False] = False, skip: bool = False, dry_run: bool = False
    ) -> Written: ...
    @overload
    def undo(self, *, list: Literal[True], dry_run: bool = False) -> History: ...
    def undo(
        self, *, list: bool = False, skip: bool = False, dry_run: bool = False
    ) -> Written | History:
        """Reverse this clone's last write, or with `list` give those that can be reversed.

        `skip` gives that write up without reversing it, so that the one before can be undone.
        """
        from otto.commands.undo import run, run_list, run_skip

        if list and skip:
            raise OttoError("--list and --skip do not go together", "give one of them")
        if list:
            return run_list(self._workspace)
        return run_skip(self._workspace, dry_run) if skip else run(self._workspace, dry_run)

    def import_(
        self,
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
        from otto.commands.import_ import run

        path, headings = os.fspath(source), _as_list(keep)
        return run(self._workspace, path, layout=layout, keep=headings, arm=arm, dry_run=dry_run)

    def rollup(self, *, dry_run: bool = False) -> Written:
        """Bring the weekly, monthly and yearly rollups of the logs up to date."""
        from otto.commands.rollup import run

        return run(self._workspace, dry_run)

    def dream(
        self,
        *,
        apply: bool | str | Sequence[str] | None = None,
        decline: str | Sequence[str] | None = None,
        text: str | None = None,
        dry_run: bool = False,
    ) -> Dream:
        """List possible corrections, facts, merges and demotions, and change no node.

        `apply` takes ids from the last dream, or True for all that are exact. `text` words the one
        that it names.
        """
        from otto.commands.dream import run, run_answer

        if apply in (None, False) and decline is None and text is None:
            return run(self._workspace, dry_run)
        return run_answer(
            self._workspace,
            apply=[] if apply is True else _as_list(apply or ()),
            apply_all=apply is True,
            decline=_as_list(decline or ()),
            text=text,
            dry_run=dry_run,
        )

    def view(self, *, output: str | os.PathLike[str] | None = None) -> Page:
        """Write the whole memory as one HTML page, by default in the user's cache folder."""
        from otto.commands.view import run

        return run(self._workspace, None if output is None else os.fspath(output))


def _as_list(texts: str | Sequence[str]) -> list[str]:
    """One text or several, as a list."""
    return [texts] if isinstance(texts, str) else list(texts)
