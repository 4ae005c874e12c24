"""What every preset must do."""

import json

import pytest
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer, pipeline

from mtl_subphrase import Classifier, UserError
from mtl_subphrase.models.composition import compose, config_for
from mtl_subphrase.models.vectors.sources import find_vectors, read_vectors
from mtl_subphrase.settings.presets import PRESETS
from tests.builders import DEVICES, assert_identical, save_vectors

TEXTS = [
    "My parcel never arrived, and nobody answers!",
    "Посылка так и не пришла :(",
    "Où est mon colis ? Déjà trois semaines…",
    "",
    "x",
    "  \n",
    "😀 [PAD] 中文",
    "a long one " * 200,
]
LABELS = torch.arange(len(TEXTS)) % 3


@pytest.fixture(scope="module", params=PRESETS)
def saved(request, tmp_path_factory):
    """A new model, its tokenizer, and the folder that holds nothing but them."""
    kind, vectors = PRESETS[request.param].vectors, None
    if kind:
        vectors = read_vectors(find_vectors(str(save_vectors(tmp_path_factory.mktemp("v"), kind))))
    config = config_for(request.param, TEXTS[:3], vectors, max_length=60)
    config.num_labels = 3
    torch.manual_seed(0)
    model, folder = compose(config, vectors).eval(), tmp_path_factory.mktemp("model")
    model.save_pretrained(folder)
    model.alphabet.tokenizer().save_pretrained(folder)
    return model, AutoTokenizer.from_pretrained(folder), folder


def logits_of(model, tokenizer, texts, **options):
    with torch.no_grad():
        return model(**tokenizer(texts, padding=True, return_tensors="pt", **options)).logits


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("bf16", [False, True])
def test_a_step_moves_every_weight_but_the_frozen_ones(saved, device, bf16):
    original, tokenizer, folder = saved
    model = AutoModelForSequenceClassification.from_pretrained(folder).to(device)
    optimizer = torch.optim.Adam(model.train().parameters())
    batch = tokenizer(TEXTS, padding=True, return_tensors="pt").to(device)
    with torch.autocast(device, torch.bfloat16, enabled=bf16):
        loss = model(**batch, labels=LABELS.to(device)).loss
    loss.backward()
    optimizer.step()
    before, after = original.state_dict(), model.cpu().state_dict()
    still = {name for name in before if torch.equal(before[name], after[name])}
    has_vectors = PRESETS[model.config.preset].vectors
    pretrained = {name for name in before if has_vectors and name.startswith("embedders.")}
    assert still == pretrained - {"embedders.0.mix", "embedders.0.scale"} == model.frozen_names()
    assert all(weight.isfinite().all() for weight in after.values())


def test_auto_classes_pipeline_and_classifier_agree(saved):
    model, tokenizer, folder = saved
    expected = logits_of(model, tokenizer, TEXTS)
    loaded = AutoModelForSequenceClassification.from_pretrained(folder)
    assert_identical(loaded.state_dict(), model.state_dict())
    assert_identical(logits_of(loaded, tokenizer, TEXTS), expected)
    classify = pipeline("text-classification", str(folder), top_k=None, device="cpu")
    for batch_size in (1, 3):
        rows = classify(TEXTS, batch_size=batch_size, function_to_apply="none")
        piped = [[each["score"] for each in sorted(row, key=lambda x: x["label"])] for row in rows]
        torch.testing.assert_close(torch.tensor(piped), expected)
    for precision, tolerance in (("fp32", 1e-5), ("bf16", 0.05)):
        ours = Classifier.load(folder, precision=precision).run(TEXTS).logits
        torch.testing.assert_close(torch.from_numpy(ours), expected, atol=tolerance, rtol=0)


def test_padding_and_batch_mates_change_nothing(saved):
    model, tokenizer, _ = saved
    alone = torch.cat([logits_of(model, tokenizer, [text]) for text in TEXTS])
    assert alone.isfinite().all()
    assert torch.pdist(alone[:5]).min() > 1e-5
    for side in ("left", "right"):
        torch.testing.assert_close(logits_of(model, tokenizer, TEXTS, padding_side=side), alone)


def test_only_a_head_of_another_size_is_new(saved):
    model, _, folder = saved
    loaded = AutoModelForSequenceClassification.from_pretrained(
        folder, num_labels=5, ignore_mismatched_sizes=True
    )
    new = loaded.state_dict()
    assert 0 < new.pop("classifier.weight").abs().max() < 1
    assert new.pop("classifier.bias").shape == (5,)
    assert_identical(new, {name: model.state_dict()[name] for name in new})


def test_a_newer_format_is_refused(saved, tmp_path):
    for file in saved[2].iterdir():
        (tmp_path / file.name).write_bytes(file.read_bytes())
    config = json.loads((tmp_path / "config.json").read_text())
    assert config["format_version"] == 1
    (tmp_path / "config.json").write_text(json.dumps(config | {"format_version": 2}))
    with pytest.raises(UserError, match="newer"):
        Classifier.load(tmp_path)
