"""Headings and their sections."""

import pytest

from otto.text.sections import heading_level, heading_paths, sections_of, slug


@pytest.mark.parametrize(
    ("line", "level"), [("# A", 1), ("###### A", 6), ("####### A", 0), ("#", 0), (" # A", 0)]
)
def test_heading_level(line, level):
    assert heading_level(line) == level


def test_heading_paths_skip_code_and_missing_levels():
    text = "### A\n\nB\n=\n```\n# code\n```\n### C ##\n## C#\n"
    paths = [[section.title for section in path] for path in heading_paths(sections_of(text))]
    assert paths == [["A"], ["B"], ["B", "C"], ["B", "C#"]]


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        pytest.param("abcdef", "abcdef", id="fits"),
        pytest.param("abcdef gh", "abcdef", id="first-word-just-fits"),
        pytest.param("ab cde fg", "ab-cde", id="second-word-just-fits"),
        pytest.param("ab cdef", "ab", id="cut-after-a-word"),
        pytest.param("abcdefg", "abcdef", id="first-word-too-long"),
        pytest.param("abcdefgh ij", "abcdef", id="first-of-two-words-too-long"),
        pytest.param("a図書館", "a図", id="character-across-the-limit"),
    ],
)
def test_slug_is_within_max_bytes(title, expected):
    assert slug(title, max_bytes=6) == expected
