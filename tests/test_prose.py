"""Sentences, terms, overlap and headings: the helpers that read prose."""

import doctest

import pytest

from otto.text import sections, sentences, terms
from otto.text.sections import heading_level, heading_paths, sections_of
from otto.text.sentences import describe, sentences_of
from otto.text.terms import containment


@pytest.mark.parametrize("module", [sections, sentences, terms])
def test_the_examples_in_docstrings(module):
    failed, attempted = doctest.testmod(module)
    assert attempted and not failed


@pytest.mark.parametrize(
    "expected",
    [
        pytest.param([], id="empty"),
        pytest.param(["It broke.", "Why?", "No idea!"], id="stops"),
        pytest.param(["Asked Dr. Okafor and Mrs. Lee.", "Both agreed."], id="titles"),
        pytest.param(["Ask J. Smith, e.g. On Monday."], id="initials"),
        pytest.param(["It takes approx. ten minutes."], id="lower-case"),
        pytest.param(['He said "stop."', "We did."], id="quote"),
        pytest.param(["Run `echo Hi. There` now."], id="code"),
        pytest.param(["See [[Part 12. Setup]].", "Then go."], id="link"),
        pytest.param(["部署失败。", "已回滚。"], id="chinese"),
    ],
)
def test_sentences(expected):
    assert sentences_of(" ".join(expected)) == expected


def test_a_log_is_described_by_its_first_sentence(graph):
    (path,) = graph.memory.log("Asked Dr. Okafor about the pool. She agreed.").written
    assert "\ndescription: Asked Dr. Okafor about the pool.\n" in graph.read(path)


@pytest.mark.parametrize(
    ("body", "description"),
    [
        ("# Pool. Rules\nText.", "Pool. Rules"),
        ("```\ncode\n```\nIt was\nwrapped. More.", "It was wrapped."),
        ("Run `make`. It builds. More.", "Run `make`. It builds."),
        ("部署失败。已回滚。", "部署失败。"),
        ("", ""),
    ],
)
def test_describe(body, description):
    assert describe(body, 200) == description


def test_nothing_is_contained_in_anything():
    assert containment([], {"a"}) == containment([], set()) == 1


@pytest.mark.parametrize(
    ("line", "level"), [("# A", 1), ("###### A", 6), ("####### A", 0), ("#", 0), (" # A", 0)]
)
def test_heading_level(line, level):
    assert heading_level(line) == level


def test_heading_paths_skip_code_and_missing_levels():
    text = "### A\n\nB\n=\n```\n# code\n```\n### C ##\n## C#\n"
    paths = [[section.title for section in path] for path in heading_paths(sections_of(text))]
    assert paths == [["A"], ["B"], ["B", "C"], ["B", "C#"]]
