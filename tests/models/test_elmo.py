import json
import shutil

import h5py
import pytest
import torch
from transformers import AutoModel

from mtl_subphrase import UserError
from mtl_subphrase.layers.elmo import Elmo, ProjectedLstm
from mtl_subphrase.layers.words import Words
from mtl_subphrase.models.composition import compose, config_for
from mtl_subphrase.models.vectors.sources import find_vectors, read_vectors
from tests.builders import TINY_VECTORS


@pytest.fixture(scope="module")
def reference(corpora):
    """AllenNLP's `test_fixtures/elmo`: a tiny published model, with TensorFlow's outputs."""
    folder = corpora.parent / "reference" / "elmo"
    if not folder.exists():
        pytest.skip("reference/elmo is not beside the corpora")
    return folder


@pytest.fixture(scope="module")
def language_model(reference, tmp_path_factory):
    """Through a classifier that is saved and loaded again."""
    vectors, folder = read_vectors(reference / "lm_weights.hdf5"), tmp_path_factory.mktemp("elmo")
    compose(config_for("elmo-gru", ["text"], vectors), vectors).save_pretrained(folder)
    return AutoModel.from_pretrained(folder).embedders[0].language_model


def stored(file, key):
    with h5py.File(file) as content:
        return torch.from_numpy(content[key][...])


def test_words_match_the_reference(reference, language_model):
    words = (reference / "vocab_test.txt").read_text().strip().split("\n")
    expected = stored(reference / "elmo_token_embeddings.hdf5", "embedding")
    rows = language_model.words(words)
    ours = [rows[{"<S>": -2, "</S>": -1}.get(word, i)] for i, word in enumerate(words)]
    torch.testing.assert_close(torch.stack(ours), expected, atol=1e-5, rtol=0)


def test_the_top_layer_matches_the_reference(reference, language_model):
    streams = json.loads((reference / "sentences.json").read_text())
    ours = language_model(Words.of(stream[0].split() for stream in streams))[:, -1]
    expected = [stored(reference / f"lm_embeddings_{k}.hdf5", "0") for k in range(3)]
    torch.testing.assert_close(ours.transpose(0, 1), torch.cat(expected, 1), atol=1e-5, rtol=0)


def test_options_are_found_under_the_published_name(reference, tmp_path):
    shutil.copy(reference / "lm_weights.hdf5", tmp_path / "elmo_2x64_weights.hdf5")
    with pytest.raises(UserError, match=r"elmo_2x64_options\.json"):
        read_vectors(find_vectors(str(tmp_path)))
    options = json.loads((reference / "options.json").read_text())
    (tmp_path / "elmo_2x64_options.json").write_text(json.dumps(options))
    assert read_vectors(find_vectors(str(tmp_path))).part["cells"] == 64
    options["lstm"]["dim"] = 128
    (tmp_path / "elmo_2x64_options.json").write_text(json.dumps(options))
    with pytest.raises(UserError, match="belong together"):
        read_vectors(find_vectors(str(tmp_path)))


def test_cell_and_state_are_clipped():
    lstm = ProjectedLstm(1, 1, cell_clip=0.5, state_clip=3)
    for weight in lstm.parameters():
        weight.data.fill_(1)
    inputs = torch.full((4, 1), 50.0)  # every gate is open, so the cell would count the steps
    torch.testing.assert_close(lstm(inputs, [1] * 4), torch.full((4, 1), 0.5).tanh())
    lstm.projection.weight.data.fill_(100)
    assert lstm(inputs, [1] * 4).flatten().tolist() == [3] * 4


def test_the_mix_weighs_the_layers():
    elmo = Elmo(**{k: v for k, v in TINY_VECTORS["elmo"].items() if k != "type"})
    elmo.mix.data, elmo.scale.data = torch.tensor([1.0, 2, 5]).log(), torch.tensor(8.0)
    words = Words.of([["one", "two"]])
    first, second, third = elmo.language_model(words).flatten(2).unbind(1)
    torch.testing.assert_close(elmo(words), first + 2 * second + 5 * third)
