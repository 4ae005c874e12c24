"""What counts as a word when typos are put in or taken out."""

from collections.abc import Iterator, Mapping

import regex

_LETTERS = r"\p{L}[\p{L}\p{M}]*+"
WORD = regex.compile(rf"{_LETTERS}(?:['\u2019]{_LETTERS})*+")
# In these, a run of letters is a phrase, and every letter may be a word.
WITHOUT_SPACES = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
)
# A run of letters and digits, or any one other character, with its accents.
WORD_OR_SIGN = regex.compile(
    rf"[[\p{{L}}\p{{M}}\p{{N}}]--{WITHOUT_SPACES.pattern}]+|[^\s\x1c-\x1f]\p{{M}}*", regex.VERSION1
)
# Each alternative takes a whole run or fails on its first character, so long runs take linear time.
_WORD_OR_CODE = regex.compile(
    r"(?:[a-zA-Z]{2,10}://|www\.)\S*+"  # addresses
    r"|(?<![\w.+-])[\w.+-]++@[\w.-]++"  # mail
    r"|[@#$\\]\w++|&#?\w{1,10};|</?[a-zA-Z][^<>\n]{0,200}>"  # mentions, hashtags and markup
    r"|(?<![\w.-])[\w-]++(?:\.[\w-]++)*?\.(?:com|org|net|edu|gov|io|co|ru|fr|uk|de|\u0440\u0444"
    r"|pdf|txt|csv|docx?|xlsx?|png|jpe?g|html?|exe|zip|py|js|log)\b(?:/\S*+)?"  # hosts and files
    rf"|({WORD.pattern})(?!\w)"
    r"|\w++"  # numbers, and names with digits or underscores
)


def find_words(text: str) -> Iterator[tuple[int, str]]:
    """Yield each word with its start, but none of addresses, mentions, markup or numbers."""
    for match in _WORD_OR_CODE.finditer(text):
        if word := match[1]:
            yield match.start(), word


def replace_words(text: str, new: Mapping[str, str]) -> str:
    return _WORD_OR_CODE.sub(lambda match: new.get(match[1], match[0]), text)


def fold(word: str) -> str:
    """Return the form under which word lists know a word."""
    return word.lower().replace("\u2019", "'")


def cased_like(model: str, word: str) -> str:
    """Give a folded word the capitals and the apostrophe of the one that it replaces."""
    if "\u2019" in model:
        word = word.replace("'", "\u2019")
    if len(model) > 1 and model.isupper():
        return word.upper()
    return word[:1].upper() + word[1:] if model[0].isupper() else word
