"""Line numbers and token counts."""

import pytest

from otto.text.lines import LineCounter, tokens_of


def test_a_line_counter_gives_the_line_of_each_offset():
    counter = LineCounter("a\n\nbc\n")
    assert [counter.line_at(offset) for offset in (0, 1, 2, 4, 4, 6)] == [1, 1, 2, 3, 3, 4]


def test_tokens_round_a_half_up():
    assert [tokens_of("é" * length) for length in range(7)] == [0, 0, 1, 1, 1, 1, 2]


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("不要删除数据库，好吗？", 11),
        ("データを消さない", 8),
        ("삭제하지 마세요", 7),
        ("не удалять базу", 7),
        ("run 数据库 now", 5),
        ("café — naïve → 😀", 4),
    ],
)
def test_tokens_depend_on_the_script(text, tokens):
    assert tokens_of(text) == tokens
