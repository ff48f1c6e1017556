"""The overlap of two texts' terms."""

from otto.text.terms import containment


def test_nothing_is_contained_in_anything():
    assert containment([], {"a"}) == containment([], set()) == 1
