"""Escaping text for a message."""

from otto.text.display import printable


def test_only_controls_are_escaped():
    assert printable("a\n\x1b[0m\u202e 👩‍💻\u00a0é") == "a\\n\\x1b[0m\\u202e 👩‍💻\u00a0é"
