"""Tiny encoders and corpora, and ways to run the command on them."""

import json
import os
import random
import shutil
import socket
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers
from transformers import AutoConfig, AutoModel, PreTrainedTokenizerFast

from mtl_subphrase import load_corpus
from mtl_subphrase.cli import main
from mtl_subphrase.models.alphabet import Alphabet
from mtl_subphrase.models.pretraining import PretrainingConfig, PretrainingModel

WORDS = [f"w{i}" for i in range(60)]
VOCABULARY = ["<s>", "<pad>", "</s>", "<unk>", *WORDS]
PHRASES = {"billing": "w1 w2 w3", "delivery": "w4 w5", "privacy": "w6 w7 w8"}


def make_tokenizer():
    backend = Tokenizer(models.WordLevel({word: i for i, word in enumerate(VOCABULARY)}, "<unk>"))
    backend.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    backend.post_processor = processors.TemplateProcessing(
        single="<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)]
    )
    return PreTrainedTokenizerFast(
        tokenizer_object=backend,
        cls_token="<s>",
        pad_token="<pad>",
        sep_token="</s>",
        unk_token="<unk>",
    )


def save_encoder(folder, model_type, *, dropout=0.0, **settings):
    config = AutoConfig.for_model(model_type)
    sizes = {
        "vocab_size": len(VOCABULARY),
        "hidden_size": 32,
        "embedding_size": 32,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "intermediate_size": 64,
        "hidden_dim": 64,
        "max_position_embeddings": 300,
        "initializer_range": 0.2,  # large enough that attention is far from uniform
        "local_attention": 12,
        "pad_token_id": 1,
        **dict.fromkeys(["bos_token_id", "cls_token_id"], 0),
        **dict.fromkeys(["eos_token_id", "sep_token_id"], 2),
        **{name: dropout for name in config.to_dict() if "dropout" in name},
    }
    known = {name: value for name, value in sizes.items() if hasattr(config, name)}
    torch.manual_seed(0)
    AutoModel.from_config(AutoConfig.for_model(model_type, **known | settings)).save_pretrained(
        folder
    )
    make_tokenizer().save_pretrained(folder)
    return folder


def save_subword_encoder(folder, model_type="roberta", texts=None, **settings):
    """With a byte-level BPE of the sample tickets, which typos cut up as they do RoBERTa's."""
    tokenizer = make_tokenizer()
    backend = Tokenizer(models.BPE())
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=1000,
        special_tokens=VOCABULARY[:4],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    backend.train_from_iterator(texts or load_corpus("tickets")["train"]["text"], trainer)
    backend.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0), True, False)
    save_encoder(folder, model_type, vocab_size=1000, **settings)
    PreTrainedTokenizerFast(
        tokenizer_object=backend, **tokenizer.special_tokens_map
    ).save_pretrained(folder)
    return folder


def make_rows(count, seed):
    generator = random.Random(seed)
    labels = generator.choices(list(PHRASES), weights=[4, 3, 2], k=count)
    texts = []
    for label in labels:
        words = generator.choices(WORDS[10:], k=generator.randint(2, 40))
        words.insert(generator.randint(0, len(words)), PHRASES[label])
        texts.append(" ".join(words))
    return {"text": texts, "label": labels}


def save_corpus(folder, **splits):
    """Odd sizes, so that no batch size or number of processes divides them."""
    splits = splits or {
        "train": make_rows(49, 0),
        "validation": make_rows(19, 1),
        "test": make_rows(23, 2),
    }
    folder.mkdir(exist_ok=True)
    for name, columns in splits.items():
        pq.write_table(pa.table(columns), folder / f"{name}.parquet")
    return folder


def make_documents(lengths, *, num_tags=9, seed=0):
    generator = np.random.default_rng(seed)
    documents = []
    for length in lengths:
        tags = generator.integers(num_tags, size=length)
        tags[0] = -100
        ids = generator.integers(4, len(VOCABULARY), size=length)
        documents.append({"input_ids": ids, "labels": generator.integers(3), "tags": tags})
    return documents


def train_flags(corpus, encoder, output, *flags):
    return [
        *("--dataset", str(corpus), "--model_name_or_path", str(encoder)),
        *("--output_dir", str(output), "--n", "5", "--num_train_epochs", "2"),
        *("--learning_rate", "3e-3", "--disable_tqdm", "true", "--use_cpu", "--num_threads", "1"),
        *map(str, flags),
    ]


def train(corpus, encoder, output, *flags):
    assert main(["train", *train_flags(corpus, encoder, output, *flags)]) == 0
    return results_of(output)


def results_of(output):
    return json.loads((output / "results.json").read_text())


def weights_of(output):
    return load_file(output / "model" / "model.safetensors")


def assert_identical(first, second):
    torch.testing.assert_close(first, second, rtol=0, atol=0)


# Settings with which a tiny encoder learns `make_rows`.
QUICK = {
    "n": 2,
    "loss": "ce",
    "num_train_epochs": 10,
    "learning_rate": 3e-3,
    "head_learning_rate": 3e-3,
    "early_stopping_patience": 0,
    "metric_for_best_model": "loss",
    "disable_tqdm": True,
    "use_cpu": True,
    "bf16": False,
    "num_threads": 1,
}


def make_multi_label_rows(count, seed):
    generator = random.Random(seed)
    labels = [[name for name in PHRASES if generator.random() < 0.4] for _ in range(count)]
    texts = []
    for own in labels:
        words = generator.choices(WORDS[10:30], k=4) + [PHRASES[name] for name in own]
        texts.append(" ".join(generator.sample(words, len(words))))
    return {"text": texts, "label": labels}


def output_of(capsys, *command):
    capsys.readouterr()
    assert main(list(map(str, command))) == 0
    return capsys.readouterr().out


def error_of(capsys, *command):
    assert main(list(map(str, command))) == 2
    return capsys.readouterr().err.partition("error: ")[2]


def run_command(*command):
    """In a child process, for settings that libraries read on import."""
    program = "import sys; from mtl_subphrase.cli import main; sys.exit(main())"
    return subprocess.check_output([sys.executable, "-c", program, *map(str, command)], text=True)


def launch_two(*command):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    launcher = [
        sys.executable,
        "-m",
        "accelerate.commands.launch",
        "--multi_gpu",
        "--num_processes",
        "2",
    ]
    address = ["--main_process_ip", "127.0.0.1", "--main_process_port", str(port)]
    environment = {**os.environ, "ACCELERATE_USE_CPU": "true"}
    return subprocess.run(
        [*launcher, *address, *command],
        env=environment,
        capture_output=True,
        text=True,
        timeout=300,
    )


needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
DEVICES = ["cpu", pytest.param("cuda", marks=needs_gpu)]


def gensim_file(name):
    """One of the small files that gensim ships, most of them written by Facebook's own tool."""
    from gensim.test.utils import datapath

    return Path(datapath(name))


TINY_VECTORS = {
    "rove": {
        "type": "rove",
        "characters": "abcdeilnorstwя0123456789",
        "width": 12,
        "hidden_width": 8,
    },
    "elmo": {
        "type": "elmo",
        "state_width": 6,
        "cells": 9,
        "filters": [[1, 3], [3, 4]],
        "highways": 1,
    },
}


def save_vectors(folder, kind):
    """Return the path of real fastText vectors, or of a tiny untrained RoVe or ELMo."""
    if kind == "fasttext":
        return Path(shutil.copy(gensim_file("lee_fasttext_new.bin"), folder))
    torch.manual_seed(0)
    config = PretrainingConfig(alphabet=asdict(Alphabet.of("")), embedder=TINY_VECTORS[kind])
    PretrainingModel(config).save_pretrained(folder / kind)
    return folder / kind


ENTITIES = {
    "PER": [["Anna"], ["Boris", "Ivanov"], ["Jean-Luc"], ["Émile", "O'Hara"]],
    "creative-work": [["Dune"], ["War", "And", "Peace"], ["M.A.S.H."]],
}


def make_sentences(count, seed):
    generator, rows = random.Random(seed), {"tokens": [], "tags": []}
    for _ in range(count):
        words, tags = [], []
        for _ in range(generator.randint(1, 8)):
            if generator.random() < 0.3:
                label = generator.choice(list(ENTITIES))
                words += (own := generator.choice(ENTITIES[label]))
                tags += [f"B-{label}", *[f"I-{label}"] * (len(own) - 1)]
            else:
                words.append(generator.choice(["we", "read", "with", "about", "today", ",", "#"]))
                tags.append("O")
        rows["tokens"].append(words)
        rows["tags"].append(tags)
    return rows


def save_tagged_corpus(folder):
    sizes = {"train": 161, "validation": 19, "test": 43}
    return save_corpus(folder, **{k: make_sentences(n, n) for k, n in sizes.items()})
