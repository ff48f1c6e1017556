"""Patterns that are compiled on first use."""

import re

import pytest

from otto.text.regex import lazy_pattern


def test_a_lazy_pattern_is_compiled_only_when_it_is_used():
    assert lazy_pattern("a+").findall("a aa") == ["a", "aa"]
    broken = lazy_pattern("(")
    with pytest.raises(re.error):
        broken.search("")
