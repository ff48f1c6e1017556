"""English word stems, by Porter's algorithm, with the irregular forms that it cannot know."""

from __future__ import annotations

# Each group starts with the form that the others are read as.
_IRREGULAR_FORMS = """
begin began begun, break broke broken, bring brought, build built, buy bought, catch caught,
child children, choose chose chosen, come came, draw drew drawn, drink drank, drive drove driven,
eat ate eaten, fall fell fallen, feel felt, fight fought, find found, fly flew flown,
forget forgot forgotten, freeze froze frozen, get got gotten, give gave given, go went gone goes,
grow grew grown, hang hung, hear heard, hide hid hidden, hold held, keep kept, know knew known,
lead led, lose lost, make made, man men, mean meant, meet met, pay paid, person people,
ride rode ridden, run ran, say said, see saw seen, sell sold, send sent, shoot shot,
sing sang sung, sleep slept, speak spoke spoken, spend spent, stand stood, steal stole stolen,
stick stuck, swim swam, take took taken, teach taught, tell told, think thought,
throw threw thrown, understand understood, wake woke, wear wore worn, win won, woman women,
write wrote written
"""
_IRREGULAR = {
    form: group.split()[0] for group in _IRREGULAR_FORMS.split(",") for form in group.split()
}

# For each step: how many syllables must stay, and what each ending becomes, longest first.
_STEPS = (
    (1, {
        "ational": "ate", "ization": "ize", "iveness": "ive", "fulness": "ful", "ousness": "ous",
        "tional": "tion", "biliti": "ble", "entli": "ent", "ousli": "ous", "ation": "ate",
        "alism": "al", "aliti": "al", "iviti": "ive", "enci": "ence", "anci": "ance",
        "izer": "ize", "alli": "al", "ator": "ate", "logi": "log", "bli": "ble", "eli": "e",
    }),
    (1, {
        "icate": "ic", "ative": "", "alize": "al", "iciti": "ic", "ical": "ic", "ness": "",
        "ful": "",
    }),
    (2, {
        "ement": "", "ance": "", "ence": "", "able": "", "ible": "", "ment": "", "sion": "s",
        "tion": "t", "ant": "", "ent": "", "ism": "", "ate": "", "iti": "", "ous": "", "ive": "",
        "ize": "", "al": "", "er": "", "ic": "", "ou": "",
    }),
)  # fmt: skip
_TABLES = [(least, tuple(endings), endings) for least, endings in _STEPS]
_SOUNDS = str.maketrans("aeioubcdfghjklmnpqrstvwxz", "v" * 5 + "c" * 20)


def stem(word: str) -> str:
    """The stem of a lower-case word. Anything but a plain English word is its own stem."""
    word = _IRREGULAR.get(word, word)
    if not 2 < len(word) < 30 or not (word.isascii() and word.isalpha()):
        return word
    word = _without_inflection(word)
    for least, suffixes, endings in _TABLES:
        if word.endswith(suffixes):
            suffix = next(filter(word.endswith, suffixes))
            if _measure(word[: -len(suffix)] + endings[suffix] * (least == 2)) >= least:
                word = word[: -len(suffix)] + endings[suffix]
    if word[-1] == "e" and _measure(word[:-1]) > _is_short(word[:-1]):
        word = word[:-1]
    return word[:-1] if word.endswith("ll") and _measure(word) > 1 else word


def root_of(word: str) -> str:
    """What every regular form of the word starts with."""
    base = stem(word)
    return base[:-1] if len(base) > 2 and base[-1] in "eil" else base


def irregular_forms(word: str) -> list[str]:
    root, base = root_of(word), stem(word)
    return [
        form for form, usual in _IRREGULAR.items() if usual.startswith(root) and stem(usual) == base
    ]


def _without_inflection(word: str) -> str:
    if word.endswith(("sses", "ies")):
        word = word[:-2]
    elif word[-1] == "s" and word[-2] != "s":
        word = word[:-1]
    if word.endswith("eed"):
        word = word[:-1] if _measure(word[:-3]) else word
    elif word.endswith(("ed", "ing")) and "v" in _sounds(
        base := word[: -2 if word[-1] == "d" else -3]
    ):
        if base.endswith(("at", "bl", "iz")) or _is_short(base):
            base += "e"
        elif base[-2:] == base[-1] * 2 and base[-1] not in "aeioulsz" and len(base) > 3:
            base = base[:-1]
        word = base
    return word[:-1] + "i" if word[-1] == "y" and len(word) > 2 else word


def _sounds(word: str) -> str:
    """Each letter as `v` or `c`. A `y` is a vowel after a consonant."""
    return word.translate(_SOUNDS).replace("cy", "cv").replace("y", "c")


def _measure(word: str) -> int:
    return _sounds(word).count("vc")


def _is_short(word: str) -> bool:
    """One syllable that ends as `hop` does, and so had an `e` if it was `hope`."""
    return _measure(word) == 1 and _sounds(word).endswith("cvc") and word[-1] not in "wxy"
