"""Splitting prose into sentences, and drawing a description from it."""

import doctest

import pytest

from otto.text import sections, sentences, terms
from otto.text.sentences import describe, sentences_of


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
