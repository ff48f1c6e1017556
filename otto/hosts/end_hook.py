"""At the end of a session: validate the graph and run the librarian, in the time there is."""

from __future__ import annotations

import threading

from otto.checks.laws import DEFAULT_LAWS, check_with_lobes
from otto.errors import OttoError
from otto.graph.checkout import git_folder
from otto.graph.generated import load_and_regenerate
from otto.graph.git import run_git_without_filters
from otto.graph.graph import Graph
from otto.graph.loader import GraphLoader
from otto.hosts.call import Call
from otto.hosts.turn_hook import settle_turn
from otto.text.problems import count_errors
from otto.text.terminal import notify
from otto.usage.librarian import ShelfReview

_SHARE_OF_TIMEOUT = 0.8


def at_end(call: Call) -> str:
    """Validate the graph and run the librarian. The answer to the host is always empty.

    The work is abandoned shortly before the host's timeout. That is safe, as writes are atomic.
    """
    settle_turn(call)
    if call.main.is_personal or call.is_duplicate:
        return ""
    worker = threading.Thread(target=_validate_and_review, args=[call], daemon=True)
    worker.start()
    worker.join(call.host.end_timeout_seconds * _SHARE_OF_TIMEOUT)
    if worker.is_alive():
        notify(["there was no time to finish; run `otto validate`"])
    return ""


def _validate_and_review(call: Call) -> None:
    """Regenerate the index, report errors on stderr, and save the librarian's results."""
    try:
        loader = GraphLoader(call.main.folder, call.flags.get("--layout"))
        graph, _ = load_and_regenerate(loader, only_if=_should_regenerate)
        findings = check_with_lobes(graph, DEFAULT_LAWS)
        if count_errors(findings):
            notify([f"the memory has {len(findings)} findings; run `otto validate`"])
        ShelfReview(graph).save(is_unasked=True)
    except (OttoError, OSError) as error:
        notify([f"the hook did nothing: {error}"])


def _should_regenerate(graph: Graph) -> bool:
    """Whether to rewrite the index. In git: only if outdated, with uncommitted graph changes."""
    if not git_folder(graph.root):
        return True
    if not check_with_lobes(graph, ["outdated-index"]):
        return False
    return bool(
        run_git_without_filters(graph.root, "status", "--porcelain", "--ignore-submodules", ".")
    )
