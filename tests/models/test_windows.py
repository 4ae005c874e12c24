import numpy as np
import pytest
import torch
from torch.nn.functional import binary_cross_entropy_with_logits
from transformers import AutoModelForSequenceClassification

from mtl_subphrase import Collator, DocumentEncoder, MultitaskModel
from mtl_subphrase.inference.predictions import TorchRunner, predict
from mtl_subphrase.models.splitter import Splitter
from tests.builders import make_rows, make_tokenizer, save_encoder

TEXTS = [*make_rows(9, 0)["text"], "", "w1" + " " * 5000 + "w2 w3"]


def windows_of(document):
    return np.split(document["input_ids"], np.cumsum(document["windows"])[:-1])


def test_one_window_is_the_tokenizers_truncation():
    tokenizer = make_tokenizer()
    ours = [d["input_ids"].tolist() for d in DocumentEncoder(tokenizer, 12).encode(TEXTS)]
    assert ours == tokenizer(TEXTS, truncation=True, max_length=12)["input_ids"]


@pytest.mark.parametrize("max_windows", [0, 2])
def test_windows_hold_every_token_once(max_windows):
    tokenizer = make_tokenizer()
    encoder = DocumentEncoder(tokenizer, 12, max_windows)
    with_offsets = encoder.encode(TEXTS, offsets=True)
    for text, document, same in zip(TEXTS, encoder.encode(TEXTS), with_offsets, strict=True):
        spans = same["offsets"]
        assert same["input_ids"].tolist() == document["input_ids"].tolist()
        windows, words = windows_of(document), text.split()[: 10 * max_windows or None]
        assert all((w[0], w[-1]) == (0, 2) and len(w) <= 12 for w in windows)
        assert tokenizer.convert_ids_to_tokens([i for w in windows for i in w[1:-1]]) == words
        assert [text[start:end] for start, end in spans if start >= 0] == words


@pytest.mark.parametrize("model_type", ["roberta", "bert", "electra"])
def test_a_multi_label_document_equals_the_stock_model_on_each_window(tmp_path, model_type):
    encoder = save_encoder(tmp_path / "encoder", model_type)
    model = MultitaskModel.from_pretrained(encoder, num_labels=3)
    model.save_pretrained(tmp_path / "model")
    stock = AutoModelForSequenceClassification.from_pretrained(tmp_path / "model")
    labels = np.random.default_rng(0).integers(2, size=(len(TEXTS), 3))
    encoded = DocumentEncoder(make_tokenizer(), 12, 0).encode(TEXTS)
    documents = [{**each, "labels": row} for each, row in zip(encoded, labels, strict=True)]

    def stock_logits(document):
        each = [stock(torch.tensor(window)[None].long()).logits for window in windows_of(document)]
        return torch.cat(each).logsumexp(0)

    expected = torch.stack([stock_logits(document) for document in documents])
    binary_cross_entropy_with_logits(expected, torch.tensor(labels).float()).backward()
    # One document at a time, each too long for its pass, as the Trainer would take them.
    splitter = Splitter(Collator(model.train()), max_tokens=12)
    for document in documents:
        with splitter.saving_memory([document]):
            assert model.is_activation_checkpointing == (len(document["windows"]) > 1)
            totals = Collator.count_targets(documents)
            model(**splitter.collator([document]), totals=totals).loss.backward()
    torch.testing.assert_close(
        *({name: p.grad for name, p in each.named_parameters()} for each in (model, stock)),
        atol=1e-5,
        rtol=1e-3,
    )
    torch.testing.assert_close(model(**splitter.collator(documents)).logits, expected)
    predicted = predict(
        documents, TorchRunner(Splitter(Collator(model))), batch_size=4, tagging=False
    )
    torch.testing.assert_close(torch.from_numpy(predicted.logits), expected)
