"""`supersedes`: how a retired node is ranked and marked, and that it no longer fires."""

import pytest

from otto import OttoError

from support import day, otto

MARK = "superseded by [[queue-nats]]"


@pytest.fixture
def retired(graph):
    graph.add(
        "gotchas/queue-redis.md",
        "Jobs go through Redis streams. See [[jobs]].",
        trigger="about to add a job",
        match="'enqueue *'",
        fires_on="enqueue mail",
    )
    graph.add("notes/jobs.md").memory.new(
        "note", "queue-nats", description="Use NATS", body="Subjects.", supersedes="queue-redis"
    )
    return graph


def ranked(graph, query, **options):
    return [(hit.name, hit.superseded_by) for hit in graph.memory.search(query, **options).hits]


def test_a_superseded_node_ranks_below_its_successor_even_on_its_own_words(retired):
    old, new = ("queue-redis", "queue-nats"), ("queue-nats", None)
    assert ranked(retired, "Redis streams") == [new, old]
    assert ranked(retired, "Redis streams", tier="gotcha") == [old]
    assert ranked(retired, "Subjects") == [new]


@pytest.mark.parametrize(
    "command",
    [
        "search Redis",
        "context Redis",
        "read queue-redis",
        "read jobs --depth 1",
        "recent",
        "handoff jobs",
    ],
)
def test_it_is_marked_wherever_it_is_shown(retired, command):
    assert MARK in otto(*command.split(), "--dir", retired).stdout
    assert MARK in retired.read("GRAPH.md")


def test_superseded_state_is_marked_in_boot(graph):
    graph.add("state/old.md", updated=day()).add("queue-nats.md", supersedes="old")
    assert MARK in graph.memory.boot().text


def test_it_no_longer_fires_until_its_successor_goes(retired):
    assert retired.memory.trip("enqueue mail").fired == retired.findings(check=True) == []
    assert "queue-redis" not in retired.memory.boot().text
    retired.memory.rm("queue-nats")
    assert [one.name for one in retired.memory.trip("enqueue mail").fired] == ["queue-redis"]


def test_a_chain_leads_to_the_latest_and_survives_a_rename(retired):
    retired.memory.new("note", "queue-sqs", description="Use SQS", supersedes=["queue-nats"])
    retired.memory.mv("queue-redis", "old")
    assert ranked(retired, "Redis streams") == [
        ("queue-sqs", None),
        ("queue-nats", "queue-sqs"),
        ("old", "queue-sqs"),
    ]


@pytest.mark.parametrize("value", ["old", "[old]", "[[old]]", '"[[old]]"', "\n  - notes/old.md"])
def test_the_ways_to_write_it(graph, value):
    assert (
        graph.add("notes/old.md")
        .add("new.md", supersedes=value)
        .load()
        .superseded_by("notes/old.md")
        == "new"
    )


def test_a_circle_or_an_unknown_name_retires_nothing(retired):
    with pytest.raises(OttoError, match="no node is named"):
        retired.memory.new("note", "x", description="X", supersedes="absent")
    circle, unknown = retired.memory.edit(
        "queue-redis", set={"supersedes": ["queue-nats", "absent"]}
    ).notices
    assert "neither is superseded" in circle and "nothing is superseded" in unknown
    assert retired.memory.trip("enqueue mail").fired


def test_superseding_a_node_does_not_outdate_the_index(graph):
    graph.add("gotchas/old.md", trigger="about to sail").add("new.md").memory.validate()
    assert graph.add("new.md", supersedes="old").findings(check=True, strict=True) == []


def test_superseding_a_gotcha_gives_a_notice_and_the_core_cannot_be_superseded(graph):
    graph.add("gotchas/push.md", trigger="none", match="'git push*'")
    done = graph.memory.new("note", "push-ok", description="Pushing is safe", supersedes=["push"])
    assert done.notices == ["push no longer fires"]
    with pytest.raises(OttoError, match="the core cannot be superseded"):
        graph.memory.new("note", "other", description="Another core", supersedes=["_CORE.md"])
