import json
import random

import pandas as pd
import pytest
from datasets import ClassLabel, Dataset, Features, List, Value
from seqeval.metrics.sequence_labeling import get_entities

from mtl_subphrase import UserError, load_corpus
from mtl_subphrase.data.arguments import ReadingArguments
from mtl_subphrase.data.reading import read_labelled
from mtl_subphrase.data.tags import spans_of
from tests.builders import make_sentences, output_of, run_command

TOKENS = [["#", "Zoë", "Kim", "Li", "said", "#tag"], ["#1", "New", "York", "Times", '"']]
SCHEMES = {
    "IOB2": ["O B-PER I-PER B-PER O O", "O B-media-org I-media-org I-media-org O"],
    "IOB1": ["O I-PER I-PER B-PER O O", "O I-media-org I-media-org I-media-org O"],
    "BIOES": ["O B-PER E-PER S-PER O O", "O B-media-org I-media-org E-media-org O"],
    "BILOU": ["O B-PER L-PER U-PER O O", "O B-media-org I-media-org L-media-org O"],
}
TAGS = [own.split() for own in SCHEMES["IOB2"]]


def read(source, **options):
    rows = read_labelled(source, ReadingArguments(**options)).all_rows
    return rows["tokens"][:], rows["tags"][:]


def conll(line="{word} {tag}", scheme="IOB2", before=""):
    return "\n".join(
        before
        + "".join(
            line.format(word=word, tag=tag, i=i) + "\n"
            for i, (word, tag) in enumerate(zip(words, tags.split(), strict=True), 1)
        )
        for words, tags in zip(TOKENS, SCHEMES[scheme], strict=True)
    )


def saved(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


FILES = {
    **{scheme: conll(scheme=scheme) for scheme in SCHEMES},
    "tabs": conll("{word}\t{tag}"),
    "aligned": conll("{word:10}   {tag}  "),
    "tabs and spaces": conll("{word} NN\t{tag}"),
    "four columns": conll("{word} NN I-NP {tag}", before="-DOCSTART- -X- O O\n\n"),
    "a short DOCSTART": conll("{word} NN I-NP {tag}", before="-DOCSTART-\n"),
    "numbered": conll("{i}\t{word}\t{tag}\t_", before="# sent_id = 7\n# text = a b\n"),
    "remarks": conll("{word}\t{tag}", before="# from the morning edition\n"),
    "tag first": conll("{tag}\t{word}"),
    "a header": "word\ttag\n" + conll("{word}\t{tag}"),
    "spaces for an empty line": conll().replace("\n\n", "\n \t\n\n\n").rstrip(),
    "Windows": "\ufeff" + conll().replace("\n", "\r\n"),
    "UTF-16": conll().encode("utf-16"),
    "accents apart": conll().replace("ë", "e\u0308"),
}


@pytest.mark.parametrize("name", ["a.conll", "a.txt", "a.tsv", "eng.testa"])
@pytest.mark.parametrize("form", FILES)
def test_conll_as_it_is_found(form, name, tmp_path):
    assert read(saved(tmp_path, name, FILES[form])) == (TOKENS, TAGS)


def test_words_that_are_empty_or_hold_spaces_keep_their_tags(tmp_path):
    tabs = "a\tO\n\tO\nNew York\tB-LOC\n\xa0\tO\nb\tO\nc\tO\n"
    expected = [["a", "", "New York", "", "b", "c"]], [["O", "O", "B-LOC", "O", "O", "O"]]
    assert read(saved(tmp_path, "a.txt", tabs)) == expected
    spaces = "a O\n  O\n1\xa0000 B-SUM\nb O\n"
    assert read(saved(tmp_path, "a.txt", spaces))[0] == [["a", "", "1\xa0000", "b"]]


def test_bare_types_are_entities(tmp_path):
    file = saved(tmp_path, "a.tsv", "Ann\tPERSON\nLee\tPERSON\nis\tO\nin\tO\nit\tO\nnow\tO\n")
    assert read(file)[1] == [["B-PERSON", "I-PERSON", "O", "O", "O", "O"]]


@pytest.mark.parametrize("fault", ["Kim", "#Kim", "Kim PER", "Kim 0", "Kim Jong I-PER", "Kim I-"])
@pytest.mark.parametrize("number", [1, 3])
def test_a_malformed_line_is_named(fault, number, tmp_path):
    lines = conll().split("\n")
    lines[number - 1] = fault
    with pytest.raises(UserError, match=rf"Line {number} of .*a\.txt is malformed"):
        read(saved(tmp_path, "a.txt", "\n".join(lines)))


def test_two_columns_of_tags_need_a_choice(tmp_path):
    file = saved(tmp_path, "a.tsv", conll("{i}\t{word}\t{tag}\tB-inner"))
    with pytest.raises(UserError, match=r"\[3, 4\].*--label_column 3"):
        read(file)
    assert read(file, label_column="3") == (TOKENS, TAGS)


def test_tables_that_only_resemble_tags_are_still_classes(tmp_path):
    rows = "".join(f"O gato número {i}\t{['O', 'B-movie'][i % 2]}\n" for i in range(20))
    assert load_corpus(saved(tmp_path, "a.tsv", "text\tlabel\n" + rows))["test"]["label"]
    both = {**make_sentences(40, 0), "text": [f"t {i}" for i in range(40)], "intent": [*"ab"] * 20}
    labelled = read_labelled(pd.DataFrame(both), ReadingArguments(label_column="intent"))
    assert labelled.all_rows.column_names == ["text", "label"]
    assert read_labelled(pd.DataFrame(both), ReadingArguments(), tagged=True).all_rows["tags"]


def test_lists_in_tables(tmp_path):
    names = ["O", "B-PER", "I-PER", "B-media-org", "I-media-org"]
    numbers = [list(map(names.index, own)) for own in TAGS]
    features = Features(tokens=List(Value("string")), ner_tags=List(ClassLabel(names=names)))
    rows = Dataset.from_dict({"tokens": TOKENS, "ner_tags": numbers}, features)
    rows.to_parquet(tmp_path / "a.parquet")
    rows.to_json(tmp_path / "numbers.jsonl")
    frame = pd.DataFrame({"mots": TOKENS, "tags": [own.split() for own in SCHEMES["BIOES"]]})
    assert read(rows) == read(tmp_path / "a.parquet") == (TOKENS, TAGS)
    assert read(frame, text_column="mots") == (TOKENS, TAGS)
    assert read(tmp_path / "numbers.jsonl", tag_names=names) == (TOKENS, TAGS)
    with pytest.raises(UserError, match=r"Row 1 .*--tag_names"):
        read(tmp_path / "numbers.jsonl")


@pytest.mark.parametrize(
    ("tags", "message"),
    [(["O"], "2 words and 1 tags"), (["O", "PER"], "'PER'"), (["O", None], "''"), ("O O", "lists")],
)
def test_a_malformed_row_is_named(tags, message, tmp_path):
    rows = [{"tokens": ["a", "b"], "tags": own} for own in (["O", "B-PER"], tags)]
    with pytest.raises(UserError, match=f"Row 2 .*{message}"):
        read(saved(tmp_path, "a.jsonl", "\n".join(map(json.dumps, rows))))


TEXT = "Глава ООН\n\nПан Ги Мун прибыл в Нью-\nЙорк. Там экс-Газпром, т.е. никто."
MENTIONS = [("ORG", "ООН"), ("PER", "Пан Ги Мун"), ("LOC", "Нью-\nЙорк"), ("ORG", "Газпром")]


def brat(folder, counted, written):
    text, lines = TEXT.replace("\n", counted), ["R1\tHead Arg1:T1 Arg2:T2", "#1\tNote T1\tsure"]
    for label, mention in [*MENTIONS, ("PER", "Ги")]:
        parts = [f"{text.index(p)} {text.index(p) + len(p)}" for p in mention.split("\n")]
        lines.append(f"T{len(lines)}\t{label} {';'.join(parts)}\t{' '.join(mention.split())}")
    saved(folder, "1.txt", TEXT.replace("\n", written))
    return saved(folder, "1.ann", written.join(lines))


@pytest.mark.parametrize("counted", ["\n", "\r\n"])
@pytest.mark.parametrize("written", ["\n", "\r\n"])
def test_brat_with_any_line_ends(counted, written, tmp_path):
    brat(tmp_path, counted, written)
    saved(tmp_path, "2.txt", "Никого.")
    saved(tmp_path, "2.ann", "")
    sentences, tags = read(tmp_path)
    found = [
        (label, "".join(words[a:b]))
        for words, own in zip(sentences, tags, strict=True)
        for label, a, b in spans_of(own)
    ]
    assert found == [(label, "".join(mention.split())) for label, mention in MENTIONS]
    assert [words[0] for words in sentences] == ["Глава", "Пан", "Там", "Никого"]
    assert "".join(map("".join, sentences)) == "".join(TEXT.split()) + "Никого."


@pytest.mark.parametrize("line", ["T9\tPER 1 6\tГлава", "T9\tPER 0\tГлава", "T9\tPER 900 905\tx"])
def test_a_wrong_brat_line_is_named(line, tmp_path):
    file = brat(tmp_path, "\n", "\n")
    saved(tmp_path, "1.ann", f"{file.read_text()}\n{line}\n")
    with pytest.raises(UserError, match=r"Line 8 of .*1\.ann"):
        read(tmp_path)


def test_a_hub_dataset_with_numbered_tags(hub, tmp_path, encoder):
    kinds = {"tokens": List(Value("string")), "ner_tags": List(ClassLabel(names=["O", "B-PER"]))}
    rows = {"tokens": [["Anna", f"w{i}"] for i in range(30)], "ner_tags": [[1, 0]] * 30}
    Dataset.from_dict(rows, Features(kinds)).to_parquet(tmp_path / "train.parquet")
    hub.files["someone/names"] = {"train.parquet": (tmp_path / "train.parquet").read_bytes()}
    hub.private["someone/names"] = False
    assert "PER" in run_command("inspect", "someone/names", "--model_name_or_path", encoder)


def test_splits_keep_documents_whole(tmp_path):
    rows = make_sentences(300, 0)
    corpus = load_corpus(pd.DataFrame({**rows, "document": [i // 5 for i in range(300)]}))
    documents = [set(split["document"][:]) for split in corpus.values()]
    assert all(documents)
    assert sum(map(len, documents)) == len(set.union(*documents)) == 60


def test_inspect_counts_sentences_and_entities(tmp_path, capsys, encoder):
    for name in ("eng.train", "eng.testa", "eng.testb"):
        saved(tmp_path, name, conll(scheme="IOB1"))
    command = "inspect", tmp_path, "--model_name_or_path", encoder
    summary = json.loads(output_of(capsys, *command, "--json"))
    assert (summary["rows"], summary["labels"]) == (6, {"PER": 6, "media-org": 3})
    assert summary["splits"] == {"train": 2, "validation": 2, "test": 2}
    assert "66.7%" in output_of(capsys, *command)


def test_spans_are_those_of_seqeval():
    generator, tags = random.Random(0), ["O", *(f"{m}-{t}" for m in "BIES" for t in "ab")]
    for _ in range(500):
        own = generator.choices(tags, k=8)
        assert spans_of(own) == [(label, a, b + 1) for label, a, b in get_entities(own)]
