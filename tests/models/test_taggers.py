"""What every tagger must do, before any training."""

import random
from dataclasses import replace

import numpy as np
import pytest
import torch
from transformers import AutoModelForTokenClassification, AutoTokenizer, pipeline

from mtl_subphrase import Tagger
from mtl_subphrase.data.tags import spans_of, tag_names, to_iob2
from mtl_subphrase.models import TransformerTagger
from mtl_subphrase.models.collator import collator_for
from mtl_subphrase.models.composition import compose, tagger_config_for
from mtl_subphrase.models.sentences import SentenceEncoder, first_units, natural_spacing, targets
from mtl_subphrase.models.vectors.sources import read_vectors
from mtl_subphrase.settings.presets import TAGGER_PRESETS
from tests.builders import DEVICES, assert_identical, gensim_file, make_documents, save_encoder

NAMES = tag_names(["LOC", "PER"])
TEXTS = [
    "Anna Lee (the U.S. envoy) said: the government's 20 men left Köln-Bonn!",
    "Посылка из Москвы так и не пришла :(",
    "x",
    "😀 [PAD] 北京 e\u0301te",
    "the long one of " * 80,
]


@pytest.fixture(scope="module", params=TAGGER_PRESETS)
def saved(request, tmp_path_factory):
    has_vectors = TAGGER_PRESETS[request.param].vectors
    vectors = read_vectors(gensim_file("lee_fasttext_new.bin")) if has_vectors else None
    config, vocabulary = tagger_config_for(request.param, TEXTS[:2] * 2 + TEXTS[3:4], vectors)
    config.id2label, config.label2id = dict(enumerate(NAMES)), {n: i for i, n in enumerate(NAMES)}
    torch.manual_seed(0)
    model, folder = compose(config, vectors, vocabulary).eval(), tmp_path_factory.mktemp("model")
    torch.nn.init.normal_(model.classifier.weight, std=10)  # so that it finds many entities
    model.save_pretrained(folder)
    model.alphabet.tokenizer().save_pretrained(folder)
    return model, AutoTokenizer.from_pretrained(folder), folder


@pytest.mark.parametrize("device", DEVICES)
def test_a_step_moves_every_weight_but_the_frozen_ones(saved, device):
    original, tokenizer, folder = saved
    model = AutoModelForTokenClassification.from_pretrained(folder).to(device)
    assert_identical({k: v.cpu() for k, v in model.state_dict().items()}, original.state_dict())
    optimizer = torch.optim.Adam(model.train().parameters())
    batch = tokenizer([*TEXTS[:4], ""], padding=True, return_tensors="pt").to(device)
    with torch.autocast(device, torch.bfloat16):
        model(**batch, labels=batch["input_ids"] % 3 % 2).loss.backward()
    optimizer.step()
    before, after = original.state_dict(), model.cpu().state_dict()
    still = {name for name in before if torch.equal(before[name], after[name])}
    expected = {name for name in before if name.startswith("embedders.0.")}
    assert still == expected - {"embedders.0.vectors" * model.config.preset.startswith("learned")}
    assert any(name.startswith("embedders.1.") for name in before) == (
        "char" in model.config.preset
    )
    assert all(weight.isfinite().all() for weight in after.values())


def test_the_stock_pipeline_finds_our_entities_in_any_batch(saved):
    folder = saved[2]
    tagger, ner = Tagger.load(folder), pipeline("ner", str(folder), device="cpu")
    ours = [[(e.label, e.start, e.end) for e in own] for own in tagger.predict(TEXTS)]
    assert ours == [[(e.label, e.start, e.end) for e in tagger.predict(text)[0]] for text in TEXTS]
    assert any(ours)
    for strategy, size in (("simple", 1), ("simple", 3), ("first", 1)):
        # The accent is apart in the fourth text, and the tokenizer's offsets leave it out.
        found = ner(TEXTS, aggregation_strategy=strategy, batch_size=size)
        piped = [[(e["entity_group"], e["start"], e["end"]) for e in own] for own in found]
        assert piped[:3] + piped[4:] == ours[:3] + ours[4:]
    words = ["Anna", "left", ",", "and", "the", "20", "men", "of", "Köln", "said", "so", "."]
    found = ner(words, is_split_into_words=True, aggregation_strategy="simple")[0]
    text = " ".join(words)
    spans = [(label, " ".join(words[a:b])) for label, a, b in spans_of(tagger.tag([words])[0])]
    assert [(e["entity_group"], text[e["start"] : e["end"]]) for e in found] == spans


def test_every_word_gets_one_legal_tag(saved):
    sentences = [
        [],
        [""],
        ["", " ", "a", "\u200b", "", "New York", "x" * 999],
        TEXTS[0].split() * 50,
    ]
    for precision in ("fp32", "bf16"):
        tags = Tagger.load(saved[2], precision=precision).tag(sentences)
        assert list(map(len, tags)) == list(map(len, sentences))
        assert tags == list(map(to_iob2, tags))


@pytest.mark.parametrize("saved", ["learned-char-cnn"], indirect=True)
def test_windows_only_save_memory(saved):
    tagger, words = Tagger.load(saved[2]), TEXTS[0].split() * 40
    whole = tagger.tag([words])
    tagger.encoder = replace(tagger.encoder, room=256)
    assert len(tagger.encoder.encode_words([words])[0]["windows"]) > 3
    assert tagger.tag([words]) == whole


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("kind", ["roberta", "bert", "distilbert", "modernbert", "electra"])
def test_a_transformer_equals_the_padded_stock_model(kind, device, tmp_path):
    model = TransformerTagger.from_pretrained(save_encoder(tmp_path, kind), num_labels=9)
    model.to(device).save_pretrained(tmp_path / "tagger")
    stock = AutoModelForTokenClassification.from_pretrained(tmp_path / "tagger").to(device)
    assert not isinstance(stock, TransformerTagger)
    documents = [{k: d[k] for k in ("input_ids", "tags")} for d in make_documents([5, 40, 2, 17])]
    collator = collator_for(model)
    batch = collator(documents)
    assert ("pack" in batch) == (kind != "electra")
    ours = model(**batch)
    columns = {
        name: torch.nn.utils.rnn.pad_sequence(
            [torch.tensor(d[own]) for d in documents], batch_first=True, padding_value=fill
        ).to(device)
        for name, own, fill in (("input_ids", "input_ids", 1), ("labels", "tags", -100))
    }
    theirs = stock(**columns, attention_mask=(is_real := columns["input_ids"] != 1))
    close = {"atol": 2e-4, "rtol": 1e-4}
    logits = torch.cat(collator.split(ours.logits, batch))
    torch.testing.assert_close(logits, theirs.logits[is_real], **close)
    pairs = (ours, model), (theirs, stock)
    gradients = [torch.autograd.grad(out.loss, list(own.parameters())) for out, own in pairs]
    torch.testing.assert_close(*gradients, **close)


@pytest.mark.parametrize("seed", range(12))
def test_targets_give_back_the_tags_through_windows_spacing_and_empty_words(seed, subword_encoder):
    generator = random.Random(seed)
    choices = ["", "my", "parcel", "Zoë", "U.S.", ",", "'s", '"', "(", "😀", "two words", "x" * 70]
    words = generator.choices(choices, k=generator.choice([1, 9, 300]))
    tags = to_iob2(generator.choices(NAMES, k=len(words)))
    encoder = SentenceEncoder(AutoTokenizer.from_pretrained(subword_encoder), max_length=32)
    (document,) = encoder.encode_words([words], [natural_spacing(words)] if seed % 2 else None)
    owners = document["owners"]
    assert max(document["windows"]) <= 32
    assert sum(document["windows"]) == len(owners) == len(document["input_ids"])
    read = encoder.tokenizer.decode(document["input_ids"][owners >= 0])
    assert read.replace(" ", "") == "".join(words).replace(" ", "")
    spread = targets(owners, np.array(list(map(NAMES.index, tags))))
    seen = owners[first_units(owners)].tolist()
    assert seed % 2 or seen == [i for i, word in enumerate(words) if word]
    expected = [(label, [i for i in seen if a <= i < b]) for label, a, b in spans_of(tags)]
    for units, of in ((first_units(owners), seen), (owners >= 0, owners[owners >= 0].tolist())):
        own = [NAMES[tag] for tag in spread[units]]
        assert own == to_iob2(own)
        found = [(label, sorted(set(of[a:b]))) for label, a, b in spans_of(own)]
        assert found == [pair for pair in expected if pair[1]]


def test_natural_spacing():
    words = ["L'", "ami", "said", '"', "no", '"', "(", "twice", ")", ",", "Kim", "'s", "way", "."]
    pairs = zip(words, natural_spacing(words), strict=True)
    text = "".join(word if is_glued else f" {word}" for word, is_glued in pairs)
    assert text == """ L'ami said "no" (twice), Kim's way."""
