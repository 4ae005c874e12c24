import sqlite3

import pandas as pd
import pytest

from mtl_subphrase import Noise, Speller, UserError, load_corpus, read_misspellings
from mtl_subphrase.noise.dictionary import Dictionary
from mtl_subphrase.noise.distance import edit_rate, natural_noise
from mtl_subphrase.noise.spellcheck import detect_language

SENTENCES = {
    "en": ("Teh  freind's adress\twas RECIEVED.\r\n", "The  friend's address\twas RECEIVED.\r\n"),
    "ru": ("Это очень харошая сабака, спосибо!", "Это очень хорошая собака, спасибо!"),
    "fr": ("L’apartement est beau, merci beacoup.", "L’appartement est beau, merci beaucoup."),
}


@pytest.mark.parametrize("language", SENTENCES)
def test_corrects_words_and_keeps_case_and_spacing(language):
    wrong, right = SENTENCES[language]
    assert Speller(language).texts([wrong, right, ""]) == [right, right, ""]
    assert detect_language([right]) == language


def test_leaves_alone_what_is_not_a_plain_word():
    text = (
        "@freind #recieve https://x.org/adress?q=teh www.freind.info teh.freind@adress.eu "
        "adress.com/teh 3teh teh_adress 1,000 <adress> &nbsp; iPhonne SNA сабака thx Chlamydial 👍"
    )
    assert Speller("en")(f"{text} freind") == f"{text} friend"
    assert Speller("en")("<a adress=http://x.org>freind</a>") == "<a adress=http://x.org>friend</a>"


def test_another_language_is_not_guessed():
    with pytest.raises(UserError, match="--language"):
        detect_language(["Meine Bestellung ist leider immer noch nicht angekommen"])


def test_known_words_come_from_the_cache(monkeypatch, tmp_path):
    assert Speller("en")("my freind") == "my friend"
    asked = []
    monkeypatch.setattr(Dictionary, "corrections", lambda _, words: asked.extend(words) or {})
    assert Speller("en")("freind, my cat") == "friend, my cat"
    assert asked == ["cat"]
    (file,) = (tmp_path / "cache" / "spelling").iterdir()
    assert file.stat().st_mode & 0o077 == 0
    file.write_bytes(b"damaged" * 100)
    with pytest.raises(sqlite3.DatabaseError):
        sqlite3.connect(file).execute("SELECT * FROM words")
    monkeypatch.undo()
    monkeypatch.setenv("MTL_SUBPHRASE_CACHE", str(tmp_path / "cache"))
    assert Speller("en")("my freind") == "my friend"


@pytest.mark.parametrize(
    ("language", "source", "fixed"), [("en", "wikipedia", 0.65), ("ru", "ruspellru", 0.55)]
)
def test_real_errors_are_fixed_and_right_words_kept(corpora, language, source, fixed):
    pairs = pd.read_parquet(corpora / "typos" / f"{language}.parquet")
    pairs = pairs.query("source == @source and unit == 'word'").sample(500, random_state=0)
    speller = Speller(language)
    assert (pairs.right == speller.texts(pairs.wrong.tolist())).mean() > fixed
    assert (pairs.right != speller.texts(pairs.right.tolist())).mean() < 0.02


def test_natural_noise_is_in_damerau_levenshtein_distance():
    report = natural_noise(["teh cat is my freind", "tommorrow we recieve it"], Speller("en"))
    assert report["words_at_distance"] == {"0": 5, "1": 4, "2": 0, "3 or more": 0}
    assert report["edits_per_character"] == 4 / 43


def test_natural_noise_finds_the_level_that_was_put_in():
    texts, speller = load_corpus("tickets")["train"]["text"][:], Speller("en")
    assert natural_noise(texts, speller)["equivalent_p"] < 0.004
    found = natural_noise(Noise(0.02, seed=1).texts(texts), speller)["equivalent_p"]
    assert found == pytest.approx(0.02, rel=0.25)


def test_edit_rate_counts_a_swap_once():
    assert edit_rate(["abcd", "ef"], Noise(1, "swap")) == 0.5
    assert edit_rate(["abc" * 5000], Noise(0.1, "delete")) == pytest.approx(0.1, abs=0.03)


def test_misspellings_are_read_from_any_table(tmp_path):
    file = tmp_path / "list.csv"
    file.write_text("Right;Wrong\nThe;teh\nthe;hte\nthe;teh\na lot;alot\nnull;nul\n", "utf-8-sig")
    assert read_misspellings(file) == {"the": ["hte", "teh"], "null": ["nul"]}
    file.write_text("teh,the\nhte,the\n")
    with pytest.raises(UserError, match="header"):
        read_misspellings(file)
