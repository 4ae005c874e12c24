"""Every kind of run on a GPU, from end to end."""

import pytest
import torch

import mtl_subphrase
from mtl_subphrase import Classifier, Tagger, load_corpus
from tests.builders import (
    QUICK,
    make_multi_label_rows,
    make_rows,
    needs_gpu,
    save_corpus,
    save_encoder,
    save_subword_encoder,
    weights_of,
)

pytestmark = needs_gpu

ON_GPU = {"use_cpu": False, "bf16": True, "disable_tqdm": True, "num_threads": 1}
ENCODER = {k: v for k, v in QUICK.items() if k not in ("n", "loss")} | ON_GPU


@pytest.mark.parametrize(
    ("command", "rows", "settings"),
    [
        ("train", make_rows, {"n": 2}),
        ("train", make_rows, {"n": 2, "lexical_branch": True}),
        ("train", make_rows, {"n": 2, "max_length": 16, "max_windows": 4}),
        ("train", make_rows, {"n": 2, "bf16": False, "fp16": True}),
        ("train", make_multi_label_rows, {"n": 2, "num_train_epochs": 20}),
        ("train_gcn", make_rows, {}),
        ("train", make_rows, {"preset": "charcnn"}),
        ("train", make_rows, {"preset": "charcnn-wordrnn-attention"}),
    ],
)
def test_a_classifier_learns_and_answers_alike_on_a_cpu(command, rows, settings, tmp_path):
    splits = {"train": rows(300, 0), "validation": rows(40, 1), "test": rows(60, 2)}
    encoder = save_encoder(tmp_path / "encoder", "roberta", initializer_range=0.02)
    common = ON_GPU if "preset" in settings else ENCODER | {"model_name_or_path": encoder}
    run = getattr(mtl_subphrase, command)(
        save_corpus(tmp_path / "data", **splits), output_dir=tmp_path / "run", **common | settings
    )
    assert run.results["hardware"]["device"] == torch.cuda.get_device_name()
    assert run.results["test"]["f1_micro"] > 0.75
    on_gpu, on_cpu = (
        Classifier.load(run.folder, device=device, precision="fp32").predict(splits["test"]["text"])
        for device in ("cuda", "cpu")
    )
    assert [p.label for p in on_gpu] == [p.label for p in on_cpu]


@pytest.mark.parametrize("preset", [None, "learned-char-bilstm"])
def test_a_tagger_learns_and_answers_alike_on_a_cpu(preset, tagged_corpus, tmp_path):
    sentences = list(load_corpus(tagged_corpus)["test"]["tokens"])
    settings = ON_GPU | {"preset": preset, "num_train_epochs": 4}
    if preset is None:
        texts = [f" {word[:4]}" for words in sentences for word in words]
        encoder = save_subword_encoder(tmp_path / "encoder", texts=texts, initializer_range=0.05)
        settings = ENCODER | {"model_name_or_path": encoder}
    run = mtl_subphrase.train_ner(
        tagged_corpus, output_dir=tmp_path / "run", per_device_train_batch_size=8, **settings
    )
    assert run.results["test"]["f1_micro"] > 0.85
    on_gpu, on_cpu = (
        Tagger.load(run.folder, device=device, precision="fp32").tag(sentences)
        for device in ("cuda", "cpu")
    )
    assert on_gpu == on_cpu


def test_a_resumed_run_ends_as_an_unbroken_one(corpus, encoder, tmp_path, steps):
    settings = ENCODER | {"model_name_or_path": encoder, "n": 2, "num_train_epochs": 3}
    mtl_subphrase.train(corpus, output_dir=tmp_path / "unbroken", **settings)
    steps.interrupt_after(6)
    with pytest.raises(KeyboardInterrupt):
        mtl_subphrase.train(corpus, output_dir=tmp_path / "broken", **settings)
    mtl_subphrase.train(corpus, output_dir=tmp_path / "broken", **settings)
    torch.testing.assert_close(
        weights_of(tmp_path / "broken"), weights_of(tmp_path / "unbroken"), atol=1e-4, rtol=0
    )
