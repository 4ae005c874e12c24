import pytest
from datasets import Dataset, DatasetDict

from mtl_subphrase import Noise, load_corpus
from mtl_subphrase.noise.protocols import Conditions


@pytest.mark.parametrize(
    "noise",
    [
        Noise(0.2),
        Noise(0.6, ["delete"]),
        Noise(0.3, ["swap", "replace"]),
        Noise(0.5, ["misspell"], misspellings={"the": ["te"], "my": ["mine"]}),
    ],
)
def test_the_needed_start_of_a_text_has_the_typos_of_the_whole(noise):
    tickets = load_corpus("tickets")["test"]["text"][:]
    texts = [" ".join(tickets[i : i + i % 4 + 1]) for i in range(len(tickets))]
    conditions = Conditions(
        DatasetDict(train=Dataset.from_dict({"text": texts})), {"train": noise}, {}
    )
    rows = list(range(len(texts)))[::-1]
    starts = conditions.texts("train", rows, 3, needed=80)
    whole = noise.texts([texts[row] for row in rows], epoch=3, rows=rows)
    assert [text[:80] for text in starts] == [text[:80] for text in whole]
