import numpy as np
import pytest

from mtl_subphrase import DocumentEncoder, Lexicon, Noise, load_corpus, mine_lexicons
from mtl_subphrase.models import RestoringTokenizer
from mtl_subphrase.models.noisy import with_typos
from mtl_subphrase.noise.aligned import Aligned
from mtl_subphrase.pretrained import load_tokenizer


@pytest.fixture(scope="module")
def tickets():
    return load_corpus("tickets")["train"][:]


@pytest.fixture(scope="module", params=["stock", "restoring"])
def tokenizer(request, subword_encoder, tickets):
    stock = load_tokenizer(str(subword_encoder))
    return stock if request.param == "stock" else RestoringTokenizer.learn(stock, tickets["text"])


def tagged(encoder, texts, lexicon):
    return [
        {**each, "labels": 0, "tags": encoder.tags(each["input_ids"], lexicon)}
        for each in encoder.encode(texts, offsets=True)
    ]


def test_a_phrase_keeps_its_tags_through_its_typos(tokenizer):
    phrase = tuple(tokenizer(" my order", add_special_tokens=False)["input_ids"])
    lexicon, encoder = Lexicon({"delivery": {phrase: "my order"}}, {}), DocumentEncoder(tokenizer)
    text = "is my order my order late"
    typed = Aligned.by_replacing(text, [(0, 2, "iqs"), (6, 11, "oqrdxr"), (12, 14, "m")])
    (noisy,) = with_typos(tagged(encoder, [text], lexicon), [typed], encoder)
    (spans,) = (each["offsets"] for each in encoder.encode([typed.text], offsets=True))
    phrases = []
    for (start, end), tag in zip(spans, noisy["tags"], strict=True):
        if tag > 0:
            begins = lexicon.tag_names[tag] == "B-1"
            phrases.append((start if begins else phrases.pop()[0], end))
    assert [typed.text[start:end] for start, end in phrases] == ["my oqrdxr", "m order"]


@pytest.mark.parametrize("p", [0, 0.1, 1])
@pytest.mark.parametrize("max_windows", [1, 0])
def test_carried_tags_are_well_formed(tokenizer, tickets, p, max_windows):
    lexicon = mine_lexicons(tickets["text"], tickets["label"], tokenizer, [30])[30]
    encoder, texts = DocumentEncoder(tokenizer, 24, max_windows), [*tickets["text"][:150], "?"]
    clean = tagged(encoder, texts, lexicon)
    noisy = with_typos(
        clean, Noise(p, ["delete", "swap"] if p == 1 else "insert").aligned(texts), encoder
    )
    for text, old, new in zip(texts, clean, noisy, strict=True):
        tags = new["tags"]
        assert len(tags) == len(new["input_ids"])
        assert set(tags[np.isin(new["input_ids"], [0, 2])]) == {-100}
        inside = np.flatnonzero((tags > 0) & (tags % 2 == 0))
        assert set(tags[inside] - tags[inside - 1]) <= {0, 1}
        assert {tag for tag in tags if tag > 0 and tag % 2} <= set(old["tags"])
        if p == 0 and text == getattr(tokenizer, "restore", str)(text):
            assert tags.tolist() == old["tags"].tolist()
    assert any((each["tags"] > 0).any() for each in noisy) == (p < 1)


def test_a_saved_tokenizer_keeps_its_words_and_its_caution(subword_encoder, tickets, tmp_path):
    ours = RestoringTokenizer.learn(load_tokenizer(str(subword_encoder)), tickets["text"])
    ours.restorer.new_word_cost = -5.0
    ours.save_pretrained(tmp_path)
    loaded = RestoringTokenizer.from_pretrained(tmp_path).restorer
    assert (loaded.counts, loaded.new_word_cost) == (ours.restorer.counts, -5.0)


def test_restoring_equals_the_stock_tokenizer_on_the_restored_text(subword_encoder, tickets):
    stock = load_tokenizer(str(subword_encoder))
    ours = RestoringTokenizer.learn(stock, tickets["text"])
    texts = [*Noise(0.05).texts(tickets["text"][:50]), "", "my paymnet faild 👍"]
    restored = ours.restore(texts)
    assert restored[-1] == "my payment failed 👍"
    options = {"padding": True, "truncation": True, "max_length": 30}
    assert ours(texts, **options).data == stock(restored, **options).data
    assert ours(texts[0], texts[1]).data == stock(*restored[:2]).data
    spans = ours(texts[-1], return_offsets_mapping=True)["offset_mapping"]
    token = ours.tokenize(texts[-1]).index("Ġpayment") + 1
    assert texts[-1][slice(*spans[token])] == "paymnet"
    assert spans[-2] == (len(texts[-1]) - 1, len(texts[-1]))
    batch = ours(texts, return_offsets_mapping=True, return_tensors="pt", **options)
    assert batch["offset_mapping"].shape == (52, 30, 2)
