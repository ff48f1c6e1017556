"""Headings and their sections."""

import pytest

from otto.text.sections import heading_level, heading_paths, sections_of


@pytest.mark.parametrize(
    ("line", "level"), [("# A", 1), ("###### A", 6), ("####### A", 0), ("#", 0), (" # A", 0)]
)
def test_heading_level(line, level):
    assert heading_level(line) == level


def test_heading_paths_skip_code_and_missing_levels():
    text = "### A\n\nB\n=\n```\n# code\n```\n### C ##\n## C#\n"
    paths = [[section.title for section in path] for path in heading_paths(sections_of(text))]
    assert paths == [["A"], ["B"], ["B", "C"], ["B", "C#"]]
