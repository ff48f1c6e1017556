"""The overlap of two texts' terms."""

from otto.text.terms import containment


def test_no_terms_are_wholly_contained_in_any_text():
    assert containment([], {"a"}) == containment([], set()) == 1
