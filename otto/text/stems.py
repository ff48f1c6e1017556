"""English word stems, by Porter's algorithm and a table of irregular forms."""

from __future__ import annotations

# Each group starts with the base form.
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
    form: group[0] for group in map(str.split, _IRREGULAR_FORMS.split(",")) for form in group
}

# Porter's steps 2, 3 and 4: each suffix's replacement. Only the first suffix that matches is tried.
_STEP_2 = {
    "ational": "ate", "ization": "ize", "iveness": "ive", "fulness": "ful", "ousness": "ous",
    "tional": "tion", "biliti": "ble", "entli": "ent", "ousli": "ous", "ation": "ate",
    "alism": "al", "aliti": "al", "iviti": "ive", "enci": "ence", "anci": "ance",
    "izer": "ize", "alli": "al", "ator": "ate", "logi": "log", "bli": "ble", "eli": "e",
}  # fmt: skip
_STEP_3 = {
    "icate": "ic", "ative": "", "alize": "al", "iciti": "ic", "ical": "ic", "ness": "", "ful": "",
}  # fmt: skip
_STEP_4 = {
    "ement": "", "ance": "", "ence": "", "able": "", "ible": "", "ment": "", "sion": "s",
    "tion": "t", "ant": "", "ent": "", "ism": "", "ate": "", "iti": "", "ous": "", "ive": "",
    "ize": "", "al": "", "er": "", "ic": "", "ou": "",
}  # fmt: skip
_SUFFIXES_2 = tuple(_STEP_2)
_SUFFIXES_3 = tuple(_STEP_3)
_SUFFIXES_4 = tuple(_STEP_4)
_INFLECTIONS = ("", "s", "es", "ed", "eds", "ing", "ings")
_SOUNDS = str.maketrans("aeioubcdfghjklmnpqrstvwxz", "v" * 5 + "c" * 20)


def stem(word: str) -> str:
    """The stem of a lower-case word. Anything but a plain English word is its own stem."""
    word = _IRREGULAR.get(word, word)
    if not 2 < len(word) < 30 or not (word.isascii() and word.isalpha()):
        return word
    word = _without_inflection(word)
    word = _without_derivation(word)
    # Porter's step 5: drop a final `e`, and one `l` of `ll`, if enough of the word is left.
    if word[-1] == "e" and _measure(word[:-1]) > 0 and not _is_short(word[:-1]):
        word = word[:-1]
    if word.endswith("ll") and _measure(word) > 1:
        word = word[:-1]
    return word


def common_prefix(word: str) -> str:
    """The prefix shared by a word's regular inflected forms: `ferr` for `ferry` and `ferries`."""
    base = stem(word)
    return base[:-1] if len(base) > 2 and base[-1] in "eil" else base  # an ending may alter these


def irregular_forms(word: str) -> list[str]:
    """The irregular forms that share the word's stem: `run` and `ran` for `running`."""
    root = common_prefix(word)
    base = stem(word)
    return [
        form for form, lemma in _IRREGULAR.items() if lemma.startswith(root) and stem(lemma) == base
    ]


def short_stem_forms(base: str) -> list[str]:
    """Every regular inflected form of a short stem such as `go` or `tri`. Empty for other stems.

    A stem is short if no consonant follows a vowel in it. Porter's algorithm never strips a suffix
    such as `-ness` down to such a stem, so it can only have lost an inflection.
    """
    if _measure(base) > 0:
        return []
    spellings = [base, base[:-1] + "y"] if base.endswith("i") else [base]
    return [spelling + ending for spelling in spellings for ending in _INFLECTIONS]


def _without_inflection(word: str) -> str:
    """Porter's step 1: take off `-s`, `-ed` and `-ing`, and turn a final `y` into `i`."""
    if word.endswith(("sses", "ies")):
        word = word[:-2]
    elif word[-1] == "s" and word[-2] != "s":
        word = word[:-1]
    if word.endswith("eed"):
        if _measure(word[:-3]) > 0:
            word = word[:-1]
    elif word.endswith(("ed", "ing")):
        base = word[:-2] if word.endswith("ed") else word[:-3]
        if "v" in _sounds(base):
            word = _respelled(base)
    if word[-1] == "y" and len(word) > 2:
        return word[:-1] + "i"
    return word


def _respelled(base: str) -> str:
    """Undo what `-ed` or `-ing` did to a word's spelling: `hop` gives `hope`, and `hopp` `hop`."""
    if base.endswith(("at", "bl", "iz")) or _is_short(base):
        return base + "e"
    if len(base) > 3 and base[-1] == base[-2] and base[-1] not in "aeioulsz":
        return base[:-1]
    return base


def _without_derivation(word: str) -> str:
    """Porter's steps 2 to 4: shorten or take off suffixes such as `-ization` and `-ment`."""
    for suffixes, replacements in ((_SUFFIXES_2, _STEP_2), (_SUFFIXES_3, _STEP_3)):
        if word.endswith(suffixes):
            suffix = next(filter(word.endswith, suffixes))
            if _measure(word.removesuffix(suffix)) > 0:
                word = word.removesuffix(suffix) + replacements[suffix]
    if word.endswith(_SUFFIXES_4):
        suffix = next(filter(word.endswith, _SUFFIXES_4))
        shorter = word.removesuffix(suffix) + _STEP_4[suffix]
        if _measure(shorter) > 1:
            return shorter
    return word


def _sounds(word: str) -> str:
    """Each letter as `v` for a vowel or `c` for a consonant. A `y` is a vowel after a consonant."""
    return word.translate(_SOUNDS).replace("cy", "cv").replace("y", "c")


def _measure(word: str) -> int:
    """Porter's measure of a word's length: how often a consonant follows a vowel."""
    return _sounds(word).count("vc")


def _is_short(word: str) -> bool:
    """Whether a word is one syllable ending consonant-vowel-consonant, as `hop` is."""
    return _measure(word) == 1 and _sounds(word).endswith("cvc") and word[-1] not in "wxy"
