import random
import unicodedata

import numpy as np
import pytest
import regex
from transformers import AutoTokenizer

from mtl_subphrase.models.alphabet import Alphabet

PIECES = [*"abcЯё09é'-#!_😀中", " ", " ", "\n", "\xa0", "\0", "e\u0301", "[PAD]", "##a", "ก", "🦆"]


def random_texts(count):
    generator = random.Random(0)
    return ["".join(generator.choices(PIECES, k=generator.randint(0, 30))) for _ in range(count)]


@pytest.mark.parametrize("has_words", [True, False])
def test_the_fast_encoder_gives_the_saved_tokenizers_tokens(tmp_path, has_words):
    alphabet = Alphabet.of("😀中", has_words=has_words, max_word_length=1000)
    alphabet.tokenizer().save_pretrained(tmp_path)
    texts = random_texts(3000)  # more than are encoded at once
    expected = AutoTokenizer.from_pretrained(tmp_path)(texts)["input_ids"]
    assert [each["input_ids"].tolist() for each in alphabet.encode(texts)] == expected


@pytest.mark.parametrize("has_words", [True, False])
def test_both_are_cut_to_the_same_words(has_words):
    alphabet = Alphabet.of("😀中", has_words=has_words, max_words=4, max_word_length=3)
    texts = [*random_texts(300), " " * 500 + "far away", "a" * 500 + " b"]

    def naive(text):
        text = regex.sub("[\0ก🦆]", "\ufffd", unicodedata.normalize("NFC", text))
        text = regex.sub(r"\s", " ", text)
        words = regex.findall(r"[\p{L}\p{N}]+|[^\p{L}\p{N} ]+", text) if has_words else [text]
        return [word[:3] for word in words[:4]]

    fast = [each["input_ids"] for each in alphabet.encode(texts)]
    stock = [np.array(ids, dtype=int) for ids in alphabet.tokenizer()(texts)["input_ids"]]
    assert alphabet.spell(fast) == alphabet.spell(stock) == list(map(naive, texts))
