"""Proposing a note for what the logs keep saying and the graph does not.

A fact is certain if it is nearly the same sentence on each day. One that is retold in other words
is advice, since only a reader can tell that the wordings mean the same.
"""

from __future__ import annotations

import re
import shlex
from collections.abc import Collection, Iterator
from datetime import date

from otto.sleep import cues
from otto.sleep.beliefs import Beliefs
from otto.sleep.changes import change_of, reports_change
from otto.sleep.clusters import CAUSE_WORDS, Cluster
from otto.sleep.proposals import Proposal, proposal_id, propose, quote_of
from otto.sleep.statements import Statement
from otto.sleep.term_index import TermIndex
from otto.text.display import counted

_BOILERPLATE_DAYS = 5
# A ticked line, an entry of a timetable, a lead-in, or something done or under way.
_ACTIVITY = re.compile(
    r"""(?ix) [✅✔☑] | \d\d:\d\d\W+[-–—→] | [:：]\W*$ | \b(?:is|are|still)\ \w+ing\b
    | ^\W* (?:I\ |we\ )? (?:\w+[^e\W]ed|ran|did|sent|wrote|read)\ (?!that\b)"""
)


def facts(
    clusters: list[Cluster], logged: list[Statement], beliefs: Beliefs, settled_ids: Collection[str]
) -> Iterator[Proposal]:
    """A proposal for each recurring statement that is not boilerplate, known or out of date."""
    log_days = {statement.day for statement in logged}
    changes: TermIndex[Statement] = TermIndex()
    for statement in filter(reports_change, logged):
        changes.add(statement, statement.terms)
    for cluster in sorted(clusters, key=lambda cluster: max(cluster.days), reverse=True):
        # An answer under the id of any wording holds, since the first log may have been deleted.
        if any(_fact_id(wording) in settled_ids for wording in cluster.wordings):
            continue
        if _is_boilerplate(cluster, log_days) or not _is_fact(cluster):
            continue
        if not _is_known(cluster, beliefs) and not _is_outdated(cluster, changes):
            yield _proposal(cluster)


def _fact_id(wording: Statement) -> str:
    return proposal_id("fact", *sorted(wording.terms))


def _is_boilerplate(cluster: Cluster, log_days: set[date]) -> bool:
    """Whether it is said on many days, and on most of the days that have a log.

    What is said on twice as many is compared only with the days from its first to its last, so
    that a routine which has ended is still boilerplate.
    """
    days = cluster.days
    if len(days) < _BOILERPLATE_DAYS:
        return False
    if len(days) >= 2 * _BOILERPLATE_DAYS:
        first, last = min(days), max(days)
        log_days = {day for day in log_days if first <= day <= last}
    return len(days) > len(log_days) / 2


def _is_fact(cluster: Cluster) -> bool:
    """Whether it says how things are or what keeps failing, and no wording denies it."""
    if not (cluster.is_same_sentence or cluster.is_paraphrase or cluster.is_by_meaning):
        return False
    texts = [wording.text for wording in cluster.wordings]
    if cluster.is_failure:
        # If the wordings share the fewest words allowed, one of them must say that it is a repeat.
        return cluster.cause_words > CAUSE_WORDS or any(map(cues.AGAIN.search, texts))
    negated = list(filter(cues.is_negated, texts))
    if cluster.is_same_sentence and 0 < len(negated) < len(texts):
        return False
    activities = list(filter(_ACTIVITY.search, texts))
    return len(activities) <= len(texts) / 2


def _is_known(cluster: Cluster, beliefs: Beliefs) -> bool:
    if cluster.is_by_meaning:  # its wordings may share next to no terms
        return beliefs.already_say(cluster.best_wording.terms)
    return beliefs.already_say(cluster.shared_terms)


def _is_outdated(cluster: Cluster, changes: TermIndex[Statement]) -> bool:
    """Whether a log changes it, on or after the last day that it was said."""
    wording = cluster.best_wording
    last_day = max(cluster.days)
    related = changes.similar(wording.terms, min_shared=2)
    return any(change_of(wording, logged) for logged in related if logged.day >= last_day)


def _proposal(cluster: Cluster) -> Proposal:
    id = _fact_id(cluster.wordings[0])
    best = cluster.best_wording
    summary = f"Said on {counted(len(cluster.days), 'day')}: {best.text}"
    quote_by_day = {wording.day: quote_of(wording) for wording in cluster.wordings}
    has_one_subject = len({wording.subject for wording in cluster.wordings}) == 1
    text = best.quote if has_one_subject else best.text
    # `Ana reviews the invoices` and `Bo now reviews the invoices` differ only in how they open.
    has_shared_opening = best.terms[0] in cluster.shared_terms
    is_certain = cluster.is_same_sentence and has_one_subject and has_shared_opening
    advice = "" if is_certain else f"otto dream --apply {id} --text {shlex.quote(text)}"
    return propose(id, summary, list(quote_by_day.values()), text=text, advice=advice)
