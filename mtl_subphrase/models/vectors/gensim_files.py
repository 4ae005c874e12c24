"""fastText's and word2vec's files, through gensim."""

import gzip
import struct
from collections.abc import Iterable
from io import BufferedIOBase
from pathlib import Path
from typing import Any

import numpy as np
import regex
import torch
from gensim.models import FastText, KeyedVectors, Word2Vec
from gensim.models.fasttext import load_facebook_vectors, save_facebook_model

from mtl_subphrase.errors import UserError
from mtl_subphrase.layers.word_vectors import vocabulary_of
from mtl_subphrase.models.vectors.embedder import Pretrained

FILE_NAME = "vectors.bin"
_FASTTEXT_MAGIC = struct.pack("i", 793712314)
_ENTRY = rb"\S+( [-+.\deE]+)+\s*\n"  # a word and its numbers, as text


def read_word_vectors(path: Path) -> Pretrained:
    """Read a fastText `.bin`, or word2vec's binary or text format, gzipped or not."""
    with _open(path) as stream:
        head = stream.read(2**16)
    if head.startswith((b"\x80", b"PK")):
        raise UserError(
            f"{path} is a pickle or an archive, and opening a pickle can run code. Unpack it, or "
            "save its vectors with gensim's save_word2vec_format or save_facebook_model."
        )
    header = regex.match(rb"\d+ \d+\s*?\n", head)
    is_text = not regex.search(rb"[\0-\10]", head)
    if header or (is_text and regex.match(_ENTRY, head)):
        vectors = KeyedVectors.load_word2vec_format(
            str(path), binary=not is_text, no_header=not header, unicode_errors="replace"
        )
    elif b"\0" in head[:8]:  # fastText starts with small binary numbers
        _check_word_list(path, head)
        vectors = load_facebook_vectors(str(path))
    else:
        raise ValueError("It does not start as a fastText, word2vec or GloVe file does.")
    if not len(vectors) or not np.isfinite(vectors.vectors.sum()):
        raise UserError(f"{path} has no vectors, or has numbers that are not finite.")
    return _as_embedder(vectors)


def _open(path: Path) -> BufferedIOBase:
    return gzip.open(path) if path.suffix == ".gz" else path.open("rb")


def _check_word_list(path: Path, head: bytes) -> None:
    """gensim never returns from a fastText file that ends inside its list of words."""
    count_at, words_at = (64, 92) if head.startswith(_FASTTEXT_MAGIC) else (56, 76)
    (missing,), rest = struct.unpack_from("i", head, count_at), b""
    with _open(path) as stream:
        stream.seek(words_at)
        while missing > 0:
            if not (chunk := stream.read(2**20)):
                raise EOFError("It ends inside its list of words.")
            rest, found = regex.subn(rb"(?s)\G[^\0]*+\0.{9}", b"", rest + chunk)
            missing -= found


def _as_embedder(vectors: Any) -> Pretrained:
    # A word that the file lists twice leaves an empty place at the end.
    words = [word.replace(" ", "_") for word in vectors.index_to_key if word is not None]
    text = " ".join(words)
    vocabulary = vocabulary_of(words)
    buckets = getattr(vectors, "bucket", 0)
    hashing = (
        {"buckets": buckets, "min_n": vectors.min_n, "max_n": vectors.max_n} if buckets else {}
    )
    part = {
        "type": "word_vectors",
        "width": vectors.vector_size,
        "num_words": len(words),
        "vocabulary_bytes": len(vocabulary),
        "lowercase": text == text.lower(),
        **hashing,
    }
    weights = {
        "vectors": vectors.vectors[: len(words)],
        "ngrams": vectors.vectors_ngrams if buckets else vectors.vectors[:0].copy(),
    }
    tensors = {name: torch.from_numpy(array) for name, array in weights.items()}
    tensors["vocabulary"] = vocabulary
    return Pretrained("fasttext" if buckets else "word2vec", part, tensors, text)


def train_word_vectors(kind: str, lines: Iterable[str], folder: Path, **settings: Any) -> None:
    """Train skip-gram on lines of words with spaces between them, and save it in `folder`."""
    model = (FastText if kind == "fasttext" else Word2Vec)(sg=1, **settings)
    corpus = folder / "lines.txt"  # from a file, gensim's threads do not wait for Python
    with corpus.open("w", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in lines)
    model.build_vocab(corpus_file=str(corpus))
    if not len(model.wv):
        raise UserError(f"No word occurs {model.min_count} times. Vectors need more text.")
    model.train(corpus_file=str(corpus), total_words=model.corpus_total_words, epochs=model.epochs)
    corpus.unlink()
    if kind == "fasttext":
        save_facebook_model(model, str(folder / FILE_NAME))
    else:
        model.wv.save_word2vec_format(str(folder / FILE_NAME), binary=True)
