import numpy as np
import pytest

from mtl_subphrase import DocumentEncoder, Lexicon
from mtl_subphrase.inference.explain import Explainer
from tests.builders import make_tokenizer

LEXICON = Lexicon({"a": {(5, 6): "w1 w2"}, "b": {}}, shared={})


@pytest.mark.parametrize(
    ("tags", "phrases"),
    [
        ("O O O O B-2 I-2 O", [("w3 w4", "b")]),
        ("O O O O I-2 I-2 I-2", [("w3 w4", "b")]),
        ("O O B-0 I-0 O O O", []),
        ("O O O I-1 O O O", [("w1 w2", "a")]),
        ("O O B-1 B-1 O O O", [("w1 w2", "a")]),
        ("B-1 I-1 B-2 O B-1 O O", []),
    ],
)
def test_tags_become_whole_phrases(tags, phrases):
    explain = Explainer(DocumentEncoder(make_tokenizer()), LEXICON)
    ids = np.array([LEXICON.tag_names.index(tag) for tag in tags.split()])
    assert [(p.text, p.label) for p in explain(["w0 w1 w2 w3 w4"], ids)] == phrases
