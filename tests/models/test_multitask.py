import json

import pytest
import torch
from torch.nn.functional import binary_cross_entropy, cross_entropy, linear, one_hot
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForSequenceClassification

from mtl_subphrase import Collator, MultitaskModel, UserError
from tests.builders import assert_identical, make_documents, needs_gpu, save_encoder

# name: model type, settings, whether it runs packed
ARCHITECTURES = {
    "roberta": ("roberta", {}, True),
    "xlm-roberta": ("xlm-roberta", {}, True),
    "bert": ("bert", {}, True),
    "distilbert": ("distilbert", {}, True),
    "modernbert": ("modernbert", {"classifier_pooling": "cls"}, True),
    "modernbert-mean": ("modernbert", {"classifier_pooling": "mean"}, True),
    "electra": ("electra", {}, False),
}
LENGTHS = [7, 1, 40, 16, 2, 131]


def load(folder, **settings):
    torch.manual_seed(0)
    return MultitaskModel.from_pretrained(
        folder, num_labels=3, multitask={"num_tags": 9, **settings}
    )


@pytest.fixture(scope="module", params=ARCHITECTURES)
def saved(request, tmp_path_factory):
    model_type, settings, packs = ARCHITECTURES[request.param]
    model = load(save_encoder(tmp_path_factory.mktemp("encoder"), model_type, **settings))
    assert ("pack" in Collator(model)(make_documents([3]))) == packs
    folder = tmp_path_factory.mktemp("model")
    model.save_pretrained(folder)
    return folder


def test_the_last_layer_is_the_class_heads(saved):
    model, priors = MultitaskModel.from_pretrained(saved), torch.tensor([0.5, 0.1, 0.01])
    batch = Collator(model)(make_documents([5, 9]))
    before = model(**batch)
    model.last_layer.bias.data.copy_(priors.logit())
    after = model(**batch)
    torch.testing.assert_close(after.logits - before.logits, priors.logit().expand(2, 3))
    assert_identical(after.tag_logits, before.tag_logits)


def pad(documents, device="cpu"):
    def column(name, fill):
        return pad_sequence([torch.tensor(d[name]) for d in documents], True, fill).to(device)

    mask = pad_sequence(
        [torch.ones(len(d["input_ids"]), dtype=torch.long) for d in documents], True
    )
    inputs = {"input_ids": column("input_ids", 1), "attention_mask": mask.to(device)}
    return (
        inputs,
        torch.tensor([d["labels"] for d in documents], device=device),
        column("tags", -100),
    )


def paper_loss(logits, targets):
    return binary_cross_entropy(
        logits.float().softmax(-1), one_hot(targets, logits.shape[-1]).float()
    )


def stock_step(folder, tagger, documents, device, bf16=False):
    """The paper's joint loss on the stock, padded model."""
    stock = AutoModelForSequenceClassification.from_pretrained(folder, attn_implementation="eager")
    stock.to(device).train()
    stock.tagger = torch.nn.Linear(tagger.in_features, tagger.out_features, device=device)
    stock.tagger.load_state_dict(tagger.state_dict())
    inputs, labels, tags = pad(documents, device)
    with torch.autocast(device, torch.bfloat16, enabled=bf16):
        output = stock(**inputs, output_hidden_states=True)
        tag_logits = stock.tagger(output.hidden_states[-1])[tags != -100]
    loss = paper_loss(output.logits, labels) + paper_loss(tag_logits, tags[tags != -100])
    loss.backward()
    return loss, output.logits, gradients(stock)


def gradients(model):
    return {name: parameter.grad for name, parameter in model.named_parameters()}


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
def test_loss_logits_and_gradients_equal_the_stock_padded_model(saved, device):
    model = MultitaskModel.from_pretrained(saved).to(device).train()
    documents = make_documents(LENGTHS)
    documents[2]["input_ids"][5] = 1  # a text that spells out the padding token
    output = model(**Collator(model)(documents))
    output.loss.backward()
    assert all(gradient is not None for gradient in gradients(model).values())
    expected = stock_step(saved, model.tagger, documents, device)
    torch.testing.assert_close(
        (output.loss, output.logits, gradients(model)), expected, atol=2e-5, rtol=1e-3
    )


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
def test_bfloat16_gradients_are_as_accurate_as_the_stock_ones(saved, device):
    model = MultitaskModel.from_pretrained(saved).to(device).train()
    documents = make_documents(LENGTHS)
    with torch.autocast(device, torch.bfloat16):
        loss = model(**Collator(model)(documents)).loss
    loss.backward()
    exact = stock_step(saved, model.tagger, documents, device)[2]
    stock = stock_step(saved, model.tagger, documents, device, bf16=True)[2]
    ours, stock = (
        torch.cat([(rounded[name] - exact[name]).flatten() for name in exact]).norm()
        for rounded in (gradients(model), stock)
    )
    assert ours < 1.5 * stock


def test_padded_input_keeps_its_mask(saved):
    model, documents = MultitaskModel.from_pretrained(saved), make_documents(LENGTHS)
    inputs, labels, tags = pad(documents)
    padded, batch = model(**inputs, labels=labels, tags=tags), Collator(model)(documents)
    collated = model(**batch)
    torch.testing.assert_close(
        (padded.loss, padded.logits), (collated.loss, collated.logits), atol=1e-4, rtol=1e-4
    )
    torch.testing.assert_close(
        Collator.split(padded.tag_logits, inputs),
        Collator.split(collated.tag_logits, batch),
        atol=1e-4,
        rtol=1e-4,
    )


def test_no_document_sees_another(saved):
    model = MultitaskModel.from_pretrained(saved)
    documents, changed = make_documents(LENGTHS), make_documents(LENGTHS, seed=1)
    changed[3] = documents[3]
    first, second = (model(**Collator(model)(batch)).logits for batch in (documents, changed))
    assert first.eq(second).all(1).tolist() == [i == 3 for i in range(len(LENGTHS))]


def test_saves_under_the_stock_architecture(saved):
    stock, report = AutoModelForSequenceClassification.from_pretrained(
        saved, output_loading_info=True
    )
    assert not report["missing_keys"]
    assert set(report["unexpected_keys"]) == {"tagger.weight", "tagger.bias"}
    assert stock.config.architectures == [type(stock).__name__]


def test_cross_entropy_and_the_tagging_weight(exact_encoder):
    model, documents = load(exact_encoder, loss="ce", tagging_weight=0.25), make_documents(LENGTHS)
    inputs, labels, tags = pad(documents)
    states = model.roberta(**inputs).last_hidden_state
    tag_loss = cross_entropy(
        linear(states, *model.tagger.parameters()).flatten(0, 1), tags.flatten()
    )
    expected = cross_entropy(model.classifier(states), labels) + 0.25 * tag_loss
    torch.testing.assert_close(model(**Collator(model)(documents)).loss, expected)


def test_the_baseline_starts_from_the_same_weights(encoder):
    baseline, tagging = load(encoder, num_tags=0).state_dict(), load(encoder).state_dict()
    assert tagging.keys() - baseline.keys() == {"tagger.weight", "tagger.bias"}
    assert_identical(baseline, {name: tagging[name] for name in baseline})


def test_activation_checkpointing_repeats_the_dropout(encoder):
    results = []
    for recompute in (False, True):
        model = load(encoder).train()
        if recompute:
            model.activation_checkpointing_enable()
        model(**Collator(model)(make_documents(LENGTHS))).loss.backward()
        results.append(gradients(model))
    torch.testing.assert_close(*results)


def test_a_pack_is_refused_by_other_attention(encoder):
    batch = Collator(load(encoder))(make_documents(LENGTHS))
    with pytest.raises(ValueError, match="cannot take a pack"):
        MultitaskModel.from_pretrained(encoder, attn_implementation="sdpa")(**batch)


def test_a_newer_format_is_refused(encoder, tmp_path):
    load(encoder).save_pretrained(tmp_path)
    config = json.loads((tmp_path / "config.json").read_text())
    config["multitask"]["format_version"] += 1
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(UserError, match="newer"):
        MultitaskModel.from_pretrained(tmp_path)
