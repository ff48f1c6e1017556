"""When two names count as the same."""

from otto.text.names import fold


def test_folding():
    assert fold("Cafe\u0301 au_Lait") == fold("CAFÉ-AU-LAIT") == "café-au-lait"
