import random

import pytest
from seqeval.metrics.sequence_labeling import get_entities

from mtl_subphrase import Lexicon, UserError

LEXICON = Lexicon(
    {"a": {(1, 2): "x y", (1, 2, 3): "x y z"}, 'ж "': {(3, 4): "z\nü"}, "c": {}}, {(4, 5): "s"}
)


def test_tags_by_hand():
    names = [LEXICON.tag_names[i] for i in LEXICON.tag([1, 2, 3, 4, 5, 9, 3, 4, 1, 2, 1])]
    assert " ".join(names) == "B-1 I-1 I-1 B-0 I-0 O B-2 I-2 B-1 I-1 O"
    assert len(LEXICON.tag_names) == 2 * 3 + 3


@pytest.mark.parametrize("seed", range(40))
def test_tags_equal_a_brute_force_match(seed):
    generator = random.Random(seed)
    owner = {
        tuple(generator.choices(range(3), k=generator.randint(2, 5))): i % 3 for i in range(12)
    }
    shared, first, second = ({p: "" for p in owner if owner[p] == i} for i in range(3))
    lexicon, tokens = Lexicon({"a": first, "b": second}, shared), generator.choices(range(3), k=60)
    expected, start = [], 0
    while start < len(tokens):
        found = max(
            (p for p in owner if tuple(tokens[start : start + len(p)]) == p), key=len, default=()
        )
        if found:
            expected.append((str(owner[found]), start, start + len(found) - 1))
        start += len(found) or 1
    assert get_entities([lexicon.tag_names[i] for i in lexicon.tag(tokens)]) == expected


def test_file_keeps_everything_in_order(tmp_path):
    LEXICON.save(tmp_path)
    assert repr(Lexicon.load(tmp_path)) == repr(LEXICON)
    assert '{"text": "z\\nü", "ids": [3, 4]}' in (tmp_path / "lexicon.json").read_text("utf-8")


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "lexicon.json").write_text('{"format_version": 2}')
    with pytest.raises(UserError, match="newer"):
        Lexicon.load(tmp_path)
