import random
import string
import unicodedata
from collections import Counter

import numpy as np
import pytest
import regex

from mtl_subphrase import Noise, UserError
from mtl_subphrase.noise.aligned import Aligned
from mtl_subphrase.noise.alphabets import neighbours_of
from mtl_subphrase.noise.characters import OPERATIONS
from mtl_subphrase.noise.draws import derive

ODD = [
    *(
        "a",
        "Z",
        "é",
        "e\u0301",
        "ß",
        "İ",
        "ǆ",
        "ж",
        "Ё",
        "ω",
        "語",
        "한",
        "한",
        "ع",
        "कि",
        "ก็",
        "º",
    ),
    *(
        " ",
        "\t",
        "\n",
        "\r\n",
        "\0",
        "\u00a0",
        "\u200d",
        "\ufeff",
        "\ud800",
        "\U0010ffff",
        "1",
        "!",
    ),
    *("👩‍👩‍👧", "🇫🇷", "👍🏽", "❤️"),
]


def odd_texts(count, seed=0):
    generator = random.Random(seed)
    return ["".join(generator.choices(ODD, k=generator.randint(0, 30))) for _ in range(count)]


def is_subsequence(short, long):
    rest = iter(long)
    return all(each in rest for each in short)


def assert_rate(count, trials, p):
    assert abs(count - trials * p) < 4.5 * (trials * p * (1 - p)) ** 0.5


def test_draws_are_splitmix64():
    # The reference implementation's first outputs for the seed 1234567.
    expected = [6457827717110365317, 3203168211198807973, 9817491932198370423]
    assert derive(np.array([1234567], np.uint64), np.arange(3)).tolist() == expected


def test_a_seeds_typos_stay_the_same_across_releases():
    assert (
        Noise(0.1, OPERATIONS, seed=1)("The quick brown fox, съешь булок")
        == "Ghmediuk sranv fox, съеш блок"
    )


def test_no_texts_give_no_texts():
    assert Noise(0.5).texts([]) == Noise(0.5).aligned([]) == Noise(0.5).tokens([]) == []


def test_zero_is_the_identity():
    texts = odd_texts(200)
    for text, same in zip(texts, Noise(0, OPERATIONS).aligned(texts), strict=True):
        assert same.text == text
        assert same.origins.tolist() == list(range(len(text)))


@pytest.mark.parametrize("p", [0.02, 0.2])
@pytest.mark.parametrize("length", [1, 3, 60_000])
def test_rates_hold_on_short_and_long_texts(p, length):
    texts = ["".join(random.Random(length).choices("abc ,", k=length))] * (60_000 // length)
    whole = "".join(texts)
    inserted, deleted, replaced = (
        "".join(Noise(p, name).texts(texts)) for name in ("insert", "delete", "replace")
    )
    assert_rate(len(inserted) - len(whole), len(whole), p)
    assert_rate(len(whole) - len(deleted), len(whole), p)
    assert_rate(sum(a != b for a, b in zip(whole, replaced, strict=True)), len(whole), p)
    assert is_subsequence(whole, inserted)
    assert is_subsequence(deleted, whole)


def test_insertion_and_deletion_are_the_default_and_independent():
    outcomes = Counter(regex.sub("[a-z]", "x", text) for text in Noise(0.2).texts(["7"] * 20_000))
    for outcome, p in {"7": 0.64, "": 0.16, "7x": 0.16, "x": 0.04}.items():
        assert_rate(outcomes[outcome], 20_000, p)


def test_new_letters_are_uniform():
    letters = Counter(Noise(1, "insert")("a" * 26_000)[1::2])
    for letter in string.ascii_lowercase:
        assert_rate(letters[letter], 26_000, 1 / 26)


@pytest.mark.parametrize(
    ("text", "script"),
    [
        ("ёж, 12!", "CYRILLIC"),
        ("«été»", "LATIN"),
        ("Ωμέγα", "GREEK"),
        ("1 語", "CJK"),
        ("عر", "ARABIC"),
    ],
)
def test_new_letters_are_of_the_texts_script(text, script):
    mixed = ["other", text, "другой"] * 100
    letters = "".join(Noise(0.5, OPERATIONS).texts(mixed)[1::3])
    assert {unicodedata.name(c).split()[0] for c in letters if c.isalpha()} == {script}


def test_a_mixed_text_gets_each_words_own_script_and_case():
    noisy = Noise(1, "insert")("@user ПРИВЕТ Мир")
    assert regex.fullmatch("@[a-z]{9} [a-z][А-ЯЁ]{12} [а-яё]М[а-яё]{5}", noisy)


def test_typos_depend_on_text_seed_epoch_and_row_alone():
    noise, texts = Noise(0.2, OPERATIONS, seed=3), odd_texts(3000)
    together = noise.texts(texts, epoch=2)
    rows = random.Random(0).sample(range(len(texts)), 200)
    assert [noise(texts[row], epoch=2, row=row) for row in rows] == [together[row] for row in rows]
    shuffled = noise.texts([texts[row] for row in rows], epoch=2, rows=rows)
    assert shuffled == [together[row] for row in rows]
    text = "the quick brown fox jumps over the lazy dog"
    draws = {
        Noise(0.2, seed=s)(text, epoch=e, row=r)
        for s in range(3)
        for e in range(3)
        for r in range(3)
    }
    assert len(draws) == 27


def test_characters_that_readers_see_stay_whole():
    clusters = ["👩‍👩‍👧", "🇫🇷", "e\u0301", "👍🏽", "\r\n", "कि"]
    for noisy in Noise(0.4, ["delete", "swap"]).texts(["".join(clusters)] * 200):
        assert set(regex.findall(r"\X", noisy)) <= set(clusters)


def test_alignment_gives_the_source_of_every_character():
    texts = odd_texts(500)
    for operations in (["delete", "swap"], ["insert", "delete", "replace"]):
        noise = Noise(0.3, operations)
        aligned = noise.aligned(texts)
        assert [each.text for each in aligned] == noise.texts(texts)
        for text, each in zip(texts, aligned, strict=True):
            for character, origin in zip(each.text, each.origins, strict=True):
                assert character == text[origin] or ("insert" in operations and character.isalpha())
    (doubled,) = Noise(1, "insert").aligned(["123"])
    assert doubled.origins.tolist() == [0, 0, 1, 1, 2, 2]


def test_replacements_stretch_over_their_spans():
    edit = Aligned.by_replacing("a bc defg h", [(0, 1, "xy"), (2, 4, "BxxC"), (5, 9, "DG")])
    assert edit.text == "xy BxxC DG h"
    assert edit.origins.tolist() == [0, 0, 1, 2, 2, 3, 3, 4, 5, 8, 9, 10]


def test_swaps_move_a_character_once_and_stay_in_their_row():
    assert Noise(1, "swap").texts(["abcde", "f", "", "gh"]) == ["badce", "f", "", "hg"]
    assert_rate(Noise(0.1, "swap").texts(["ab"] * 9000).count("ba"), 9000, 0.1)


@pytest.mark.parametrize(
    ("letter", "keyboard", "around"),
    [
        ("s", "qwerty", "weadzx"),
        ("q", "qwerty", "wa"),
        ("q", "azerty", "azsw"),
        ("ы", "qwerty", "цуфвяч"),
    ],
)
def test_keyboard_slips_are_to_touching_keys(letter, keyboard, around):
    assert set(neighbours_of(letter, keyboard)) == set(around)
    typed = Noise(1, "keyboard", keyboard=keyboard)(f"{letter.upper()}1 " * 200)
    assert set(typed) == set(f"{around.upper()}1 ")


def test_misspellings_replace_whole_words_and_keep_their_case():
    listed = {"The": "teh", "receive": ["recieve", "receve"]}
    noise = Noise(1, "misspell", misspellings=listed)
    (edit,) = noise.aligned(["The other THE, @the http://x.org/the the!"])
    assert edit.text == "Teh other TEH, @the http://x.org/the teh!"
    counts = Counter(Noise(0.3, "misspell", misspellings=listed)("receive " * 5000).split())
    assert_rate(counts["recieve"], 5000, 0.15)
    assert_rate(counts["receve"], 5000, 0.15)
    (both,) = Noise(1, ["misspell", "swap"], misspellings={"it": ["itt"]}).aligned(["it 12"])
    assert (both.text, both.origins[-3:].tolist()) == ("ti t21", [1, 4, 3])


@pytest.mark.parametrize("p", [0.3, 1])
def test_tokens_keep_their_number_and_never_become_empty(p):
    sentences = [text.split(" ") for text in odd_texts(300)] + [[]]
    for operations in (["delete"], OPERATIONS):
        noisy = Noise(p, operations).tokens(sentences)
        assert noisy != sentences
        assert [list(map(bool, s)) for s in noisy] == [list(map(bool, s)) for s in sentences]
    assert regex.fullmatch("[а-яё]{4}", Noise(1, "replace").tokens([["1996", "год"]])[0][0])


def test_varied_rows_get_none_half_or_all_of_p():
    kept = Counter(
        round(len(t) / 1000) for t in Noise(0.5, "delete", varied=True).texts(["a" * 4000] * 300)
    )
    assert set(kept) == {2, 3, 4}
    assert_rate(kept[4], 300, 1 / 3)


@pytest.mark.parametrize(
    "settings",
    [
        {"p": -0.1},
        {"p": 5},
        {"p": float("nan")},
        {"operations": ["typo"]},
        {"operations": "misspell"},
        {"keyboard": "dvorak"},
    ],
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(UserError):
        Noise(**{"p": 0.1, **settings})
