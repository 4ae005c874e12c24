"""The letters that a typo can bring."""

import string
import unicodedata
from functools import cache

_ALPHABETS = {
    "LATIN": string.ascii_lowercase,
    "CYRILLIC": "абвгдеёжзийклмнопрстуфхцчшщъыьэюя",
    "GREEK": "αβγδεζηθικλμνξοπρστυφχψω",
}
_BLOCK = 128

KEYBOARDS = {
    "qwerty": ("qwertyuiop", "asdfghjkl", "zxcvbnm"),
    "azerty": ("azertyuiop", "qsdfghjklmù", "wxcvbn"),
}
_JCUKEN = ("йцукенгшщзхъ", "фывапролджэ", "ячсмитьбю")


def _script(letter: str) -> str:
    return unicodedata.name(letter, "").partition(" ")[0]


@cache
def alphabet_of(character: str) -> str:
    """Return the small letters of a letter's script, and nothing for other characters."""
    script = _script(character)
    # Modifiers and the like, such as º and µ, belong to no alphabet.
    if unicodedata.category(character) not in ("Ll", "Lu", "Lt", "Lo"):
        return ""
    if script in _ALPHABETS:
        return _ALPHABETS[script]
    start = ord(character) // _BLOCK * _BLOCK
    letters = [
        letter
        for letter in map(chr, range(start, start + _BLOCK))
        if unicodedata.category(letter) in ("Ll", "Lo") and _script(letter) == script
    ]
    return "".join(letters) if len(letters) > 2 else ""


@cache
def neighbours_of(character: str, keyboard: str) -> str:
    """Return the letters on the keys that touch a letter's. Cyrillic is typed on ЙЦУКЕН."""
    letter = character.lower()
    rows = _JCUKEN if _script(character) == "CYRILLIC" else KEYBOARDS[keyboard]
    # Each row lies about half a key to the right of the one above.
    places = {key: (y, x + y / 2) for y, row in enumerate(rows) for x, key in enumerate(row)}
    if letter not in places:
        return ""
    y, x = places.pop(letter)
    return "".join(key for key, (v, u) in places.items() if abs(v - y) <= 1 and abs(u - x) <= 1)
