import pytest
from transformers import AutoTokenizer

from mtl_subphrase import load_corpus, mine_lexicons
from tests.builders import make_rows, make_tokenizer


def mine(rows, n=10, **options):
    texts, labels = zip(*rows, strict=True)
    lexicon = mine_lexicons(texts, labels, make_tokenizer(), [n], **options)[n]
    return {
        name: list(own.values()) for name, own in [*lexicon.classes.items(), (None, lexicon.shared)]
    }


def rows_with(phrase, label, count):
    return [(f"{phrase} w{10 + i}", label) for i in range(count)]


ROWS = rows_with("w1 w2", "a", 8) + rows_with("w1 w2", "b", 2) + rows_with("w3 w4", "b", 3)


def test_a_phrase_of_two_classes_is_shared():
    assert mine(ROWS) == {"a": [], "b": ["w3 w4"], None: ["w1 w2"]}


def test_shared_means_within_the_top_n_of_two_classes():
    assert mine(ROWS, n=1) == {"a": ["w1 w2"], "b": ["w3 w4"], None: []}


def test_purity_is_the_share_of_documents():
    assert mine(ROWS, purity=0.8) == {"a": ["w1 w2"], "b": ["w3 w4"], None: []}
    assert mine(ROWS, n=1, purity=0.81) == {"a": [], "b": ["w3 w4"], None: ["w1 w2"]}


def test_a_tie_stays_shared_at_any_purity():
    assert mine(rows_with("w1 w2", "a", 2) + rows_with("w1 w2", "b", 2), purity=0.1)[None] == [
        "w1 w2"
    ]


def test_no_phrase_holds_or_jumps_a_special_token():
    assert mine([("w1 unknown w2 </s> w3 w4", "a")] * 5) == {"a": ["w3 w4"], None: []}


def test_no_training_document_is_quoted_whole():
    long = " ".join(f"w{i}" for i in range(20, 45))
    mined = mine([("w1 w2 w3", "a"), (long, "a")] * 2 + [("w5 w6 w7 w8", "b")], n=1000)
    assert "w1 w2" in mined["a"]
    assert not {"w1 w2 w3", long} & set(mined["a"])
    assert mined["b"] == []


def test_several_sizes_equal_separate_runs():
    rows, tokenizer = make_rows(200, 0).values(), make_tokenizer()
    together = mine_lexicons(*rows, tokenizer, [0, 3, 50])
    assert together == {n: mine_lexicons(*rows, tokenizer, [n])[n] for n in (0, 3, 50)}


@pytest.mark.usefixtures("corpora")
def test_finds_the_papers_phrases_in_r52():
    train = load_corpus("r52")["train"]
    tokenizer = AutoTokenizer.from_pretrained("FacebookAI/roberta-base")
    classes = mine_lexicons(train["text"], train["label"], tokenizer, [100])[100].classes
    assert {"business loans", "fed says", "week fed says"} <= {*classes["money-supply"].values()}
    assert {"consumer prices", "consumer price index", "statistics institute"} <= {
        *classes["cpi"].values()
    }
