"""Excerpts end where sentences do, whatever the text."""

import random

import pytest

from otto.text.excerpts import excerpt, passage_at

from support import random_text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("One. Two is\nHERE, wrapped. Three.", "Two is\nHERE, wrapped."),
        ("Intro:\n1. Tag it HERE. Then push.\n2. Go.", "1. Tag it HERE."),
        ("Ask Dr. Okafor, e.g. HERE. Not later.", "Ask Dr. Okafor, e.g. HERE."),
        ("# Title\nNo full stop HERE\n\nNext", "No full stop HERE"),
        ("潮が引く。HEREで待つ。船が出る。", "HEREで待つ。"),
    ],
)
def test_the_smallest_excerpt_is_a_sentence(text, expected):
    offset = text.index("HERE")
    assert text[slice(*excerpt(text, (offset, offset + 4), (0, len(text)), 0))] == expected


def test_a_passage_of_any_text_has_its_offset_and_a_bounded_size():
    rng = random.Random(0)
    for _ in range(300):
        before, after = random_text(rng, 600), random_text(rng, 600)
        text = f"{before}x{after}"
        start, end = passage_at(text, len(before), (0, len(text)), 200)
        assert start <= len(before) < end <= start + 601
