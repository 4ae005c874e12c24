import gzip
import pickle

import numpy as np
import pytest
import torch
from gensim.models import KeyedVectors
from gensim.models.fasttext import load_facebook_vectors
from transformers import AutoModel, AutoTokenizer

from mtl_subphrase import UserError
from mtl_subphrase.layers.words import Words
from mtl_subphrase.models.composed import build
from mtl_subphrase.models.composition import compose, config_for
from mtl_subphrase.models.vectors.sources import find_vectors, read_vectors
from tests.builders import gensim_file


def vectors_of(words, name):
    vectors = read_vectors(find_vectors(str(name)))
    embedder = build(vectors.part)
    embedder.load_state_dict(vectors.weights)
    return embedder(Words.of([words])).numpy()


@pytest.mark.parametrize(
    "name", ["lee_fasttext_new", "lee_fasttext", "non_ascii_fasttext", "crime-and-punishment"]
)
def test_known_and_misspelt_words_get_gensims_vectors(name, tmp_path):
    file = gensim_file(f"{name}.bin")
    gensim, vectors = load_facebook_vectors(str(file)), read_vectors(file)
    model = compose(config_for("fasttext-gru", ["text"], vectors), vectors)
    model.save_pretrained(tmp_path)
    model.alphabet.tokenizer().save_pretrained(tmp_path)
    model = AutoModel.from_pretrained(tmp_path)
    known = [word for word in gensim.index_to_key if word.isalpha()][:50]
    misspelt = ["govermnent", "éléphnat", "престулпение", "q"]
    assert not any(word in gensim.key_to_index for word in misspelt)
    batch = AutoTokenizer.from_pretrained(tmp_path)(" ".join(known + misspelt), return_tensors="pt")
    ours = model.embedders[0](model.words_of(**batch))
    torch.testing.assert_close(ours, torch.tensor(gensim[known + misspelt]), atol=1e-6, rtol=0)
    assert ours[-4:].abs().sum(1).min() > 0


def test_word2vec_in_all_its_forms(tmp_path):
    source = KeyedVectors(3)
    source.add_vectors(["cat", "кот", "7"], np.arange(9, dtype="f4").reshape(3, 3) - 1.5)
    forms = {
        "a.bin": {"binary": True},
        "b.bin.gz": {"binary": True},
        "c.vec": {},
        "text.bin": {},
        "glove.txt": {"write_header": False},
    }
    for name, options in forms.items():
        source.save_word2vec_format(str(tmp_path / name), **options)
    text = (tmp_path / "c.vec").read_bytes()
    (tmp_path / "windows.vec").write_bytes(text.replace(b"\n", b" \r\n"))
    (tmp_path / "twice.vec").write_bytes(b"4" + text[1:] + b"cat 9 9 9\n")
    for file in tmp_path.iterdir():
        found = vectors_of(["7", "Cat", "кот", "dog"], file)  # lower-case vectors fold capitals
        np.testing.assert_array_equal(found, [*source[["7", "cat", "кот"]], [0, 0, 0]], file.name)


def test_cased_vectors_stay_cased():
    first, second = vectors_of(["The", "the"], gensim_file("lee_fasttext_new.bin"))
    assert not np.allclose(first, second)


def test_from_the_hub(hub, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    binary, text = gensim_file("lee_fasttext_new.bin"), gensim_file("lee_fasttext.vec")
    hub.files["someone/vectors"] = {"model.bin": binary.read_bytes(), "a.vec": text.read_bytes()}
    hub.private["someone/vectors"] = False
    for name, file in {"someone/vectors": binary, "someone/vectors/a.vec": text}.items():
        assert not list(tmp_path.rglob("a.vec"))
        np.testing.assert_array_equal(*(vectors_of(["the", "teh"], each) for each in (name, file)))
    with pytest.raises(UserError, match="no word vectors"):
        find_vectors("someone/vectors/b.vec")
    with pytest.raises(UserError, match="could not be loaded from the Hub"):
        find_vectors("someone/else")


@pytest.mark.parametrize("name", ["lee_fasttext_new.bin", "euclidean_vectors.bin", "toy-model.vec"])
@pytest.mark.parametrize("share", [0, 0.0001, 0.05, 0.6])
@pytest.mark.parametrize("zipped", [False, True])
def test_a_file_that_is_cut_short_is_refused(tmp_path, name, share, zipped):
    content = gensim_file(name).read_bytes()
    content, file = (gzip.compress(content), f"{name}.gz") if zipped else (content, name)
    (tmp_path / file).write_bytes(content[: int(len(content) * share)])
    with pytest.raises(UserError, match="Is it complete"):
        read_vectors(tmp_path / file)


def test_what_holds_no_vectors_is_named(tmp_path, encoder):
    (tmp_path / "a.bin").write_bytes(pickle.dumps({}))
    (tmp_path / "b.bin").write_text("text,label\nhello,a\n")
    (tmp_path / "nan.vec").write_text("2 2\na 1 2\nb nan 2\n")
    for name, message in {
        tmp_path / "a.bin": "pickle",
        tmp_path / "b.bin": "does not start as",
        tmp_path / "nan.vec": "not finite",
        tmp_path: "Give one",
        tmp_path / "c.bin": "not a file",
        "vectors/cc.en.300.bin": "not a file",
        encoder: "roberta model, not word vectors",
    }.items():
        with pytest.raises(UserError, match=message):
            read_vectors(find_vectors(str(name)))
