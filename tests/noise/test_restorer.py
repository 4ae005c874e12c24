import pickle
import random
from collections import Counter

import pytest

from mtl_subphrase import Noise, load_corpus
from mtl_subphrase.noise.aligned import replace_spans
from mtl_subphrase.noise.restorer import Restorer
from mtl_subphrase.noise.words import find_words


@pytest.fixture(scope="module")
def tickets():
    corpus = load_corpus("tickets")
    return Restorer.learn(corpus["train"]["text"]), corpus["test"]["text"][:]


def restored(restorer, text):
    return replace_spans(text, restorer.replacements(text))


def test_restores_each_kind_of_typo_and_keeps_the_rest(tickets):
    typed = "My PAYMNET faied,  and theorder is stilll Missimg: www.shpo.com/acount @paymnt 4x"
    expected = "My PAYMENT failed,  and the order is still Missing: www.shpo.com/acount @paymnt 4x"
    assert restored(tickets[0], typed) == expected
    assert restored(pickle.loads(pickle.dumps(tickets[0])), typed) == expected


def test_most_lost_words_of_new_texts_come_back(tickets):
    restorer, texts = tickets

    def lost(others):
        pairs = zip(texts, others, strict=True)
        return sum((Counter(a.split()) - Counter(b.split())).total() for a, b in pairs)

    noisy = Noise(0.05).texts(texts)
    assert lost(restored(restorer, text) for text in noisy) < 0.6 * lost(noisy)


def test_a_rare_word_is_changed_only_among_other_typos():
    restorer = Restorer({"and": 900, "ad": 9, "payment": 500, "order": 500, "refund": 500})
    assert restored(restorer, "payment ad order refund") == "payment ad order refund"
    assert restored(restorer, "paymnt ad ordr refnd") == "payment and order refund"


def test_scripts_without_spaces_are_left_alone():
    assert Restorer({"退款": 500, "订单": 500}).replacements("退款了 订单退款 订单呢") == []


def test_clean_text_with_many_new_words_is_spared(corpora):
    corpus = load_corpus(corpora / "rusentitweet", max_train_samples=4000, max_eval_samples=500)
    learned, texts = Restorer.learn(corpus["train"]["text"][:]), corpus["test"]["text"][:]
    words = sum(len(list(find_words(text))) for text in texts)
    spared, usual = (
        sum(len(restorer.replacements(text)) for text in texts) / words
        for restorer in (pickle.loads(pickle.dumps(learned)), Restorer(learned.counts))
    )
    assert spared < 0.04 < usual


def test_words_of_one_text_are_not_stored():
    texts = ["refund for Zbigniew Zbigniew", "refund please", "parcel"]
    assert Restorer.learn(texts, ["parcel", "pin", "язык"]).counts == {
        "refund": 2,
        "parcel": 1,
        "pin": 0,
    }


def test_a_texts_start_reads_the_same_without_its_end(tickets):
    restorer, texts = tickets
    start = " ".join(word for _, word in list(find_words(" ".join(texts)))[:200])
    longer = f"{start} {Noise(0.2)(' '.join(texts))}"
    assert restored(restorer, longer).startswith(restored(restorer, start))


def test_any_text_is_safe(tickets):
    generator = random.Random(0)
    for restorer in (tickets[0], Restorer({})):
        for _ in range(200):
            text = "".join(
                generator.choices("aeİßǅ'’\u0301語 .@\ud800", k=generator.randint(0, 40))
            )
            assert all(0 <= a < b <= len(text) and new for a, b, new in restorer.replacements(text))


@pytest.mark.parametrize("unit", ["a", "a.", "a-", "a'", "<a", "a@", "1.", "a+", "&a", "é1"])
def test_long_runs_do_not_hang(unit):
    assert sum(len(word) for _, word in find_words(unit * 100_000)) <= 200_000
