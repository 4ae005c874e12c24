import hashlib
import io
import socket
import subprocess
import tarfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn.datasets import _twenty_newsgroups

from mtl_subphrase import UserError, load_corpus
from mtl_subphrase.data import catalogue, download, upstream_tagged
from mtl_subphrase.data import upstream as recipes
from tests.builders import make_rows, save_corpus
from tests.servers import serve


def read_named(name):
    return {path.stem: pq.read_table(path) for path in catalogue.locate(name).glob("*.parquet")}


@pytest.fixture(autouse=True)
def _no_supplied_data(monkeypatch):
    monkeypatch.delenv("MTL_SUBPHRASE_DATA", raising=False)


@pytest.fixture(scope="module")
def upstream(corpora):
    with tarfile.open(corpora / "upstream.tar.xz") as archive:
        return {m.name.lstrip("./"): archive.extractfile(m).read() for m in archive if m.isfile()}


@pytest.mark.parametrize("name", ["r8", "r52", "mr", "ohsumed", "airline", "rusentitweet"])
def test_download_equals_the_reference_copy(name, upstream, corpora, monkeypatch):
    with serve(lambda method, path, *_: (200, upstream[path[1:]])) as address:
        monkeypatch.setenv("MTL_SUBPHRASE_MIRROR", address)
        read_named(name)
    for split, table in read_named(name).items():  # from the cache: the server is gone
        reference = pq.read_table(corpora / name / f"{split}.parquet")
        assert table["label"].to_pylist() == reference["label"].to_pylist()
        pairs = zip(table["text"].to_pylist(), reference["text"].to_pylist(), strict=True)
        unequal = [(ours.split(), theirs.split()) for ours, theirs in pairs if ours != theirs]
        assert all(ours == theirs for ours, theirs in unequal)
        # One abstract has a double space that its source does not tell from a line break.
        assert len(unequal) == ((name, split) == ("ohsumed", "train"))


@pytest.mark.parametrize("name", ["wnut17", "europeana_fr"])
def test_tagged_download_equals_the_reference_copy(name, upstream, corpora, monkeypatch):
    with serve(lambda method, path, *_: (200, upstream[path[1:]])) as address:
        monkeypatch.setenv("MTL_SUBPHRASE_MIRROR", address)
        tables = read_named(name)
    for file in (corpora / name).iterdir():
        assert (
            tables[file.stem].drop_columns("document").to_pylist()
            == pq.read_table(file).to_pylist()
        )


def test_conll2003_becomes_iob2(monkeypatch):
    content = b"-DOCSTART- -X- O O\n\nAnn NNP I-NP I-PER\nleft VBD I-VP O\n"
    for name in ("eng.train", "eng.testa", "eng.testb"):
        monkeypatch.setitem(upstream_tagged._CHECKSUMS, name, hashlib.sha256(content).hexdigest())
    with serve(lambda *_: (200, content)) as address:
        monkeypatch.setenv("MTL_SUBPHRASE_MIRROR", address)
        corpus = load_corpus("conll2003")
    assert [split["tags"][:] for split in corpus.values()] == [[["B-PER", "O"]]] * 3


def test_collection5_comes_out_of_an_archive(monkeypatch):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for i in range(5):
            for name, text in ((f"{i}.txt", f"{i}\nАнна"), (f"{i}.ann", "T1\tPER 3 7\tАнна\n")):
                for folder in ("Persons-1000/Collection5", "other"):
                    member = tarfile.TarInfo(f"root/data/ru/{folder}/{name}")
                    member.size = len(text.encode())
                    archive.addfile(member, io.BytesIO(text.encode()))
    with serve(lambda *_: (200, buffer.getvalue())) as address:
        monkeypatch.setenv("MTL_SUBPHRASE_MIRROR", address)
        with pytest.raises(UserError, match=r"should have.*tokens and tags"):
            read_named("collection5")
        monkeypatch.setattr(upstream_tagged, "_COLLECTION5_SIZE", {"documents": 5, "entities": 5})
        assert read_named("collection5")["test"]["tokens"].to_pylist() == [["4"], ["Анна"]]


def test_a_bad_second_file_leaves_nothing_and_a_retry_works(monkeypatch, tmp_path):
    content = b"earn\tprofit rose \nacq\tfirm bought \n"
    for split in ("train", "test"):
        monkeypatch.setitem(
            recipes._CHECKSUMS, f"R8/{split}.txt", hashlib.sha256(content).hexdigest()
        )
    answers = [content, content[:-3], content, content]
    with serve(lambda *_: (200, answers.pop(0))) as address:
        monkeypatch.setenv("MTL_SUBPHRASE_MIRROR", address)
        with pytest.raises(UserError, match="checksum"):
            read_named("r8")
        assert not [path for path in (tmp_path / "cache").iterdir() if path.is_dir()]
        assert read_named("r8")["test"].to_pydict() == {
            "text": ["profit rose", "firm bought"],
            "label": ["earn", "acq"],
        }


def point_newsgroups_at(monkeypatch, address, checksum=""):
    source = _twenty_newsgroups.ARCHIVE._replace(url=address, checksum=checksum)
    monkeypatch.setattr(_twenty_newsgroups, "ARCHIVE", source)


def test_newsgroups_come_through_scikit_learn(monkeypatch):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name in ("train/sci.med/2", "train/rec.autos/1", "test/rec.autos/3", "test/sci.med/4"):
            post = f"Subject: café {name[-1]}\n\n> quoted\n".encode("latin-1")
            member = tarfile.TarInfo(f"20news-bydate-{name}")
            member.size = len(post)
            archive.addfile(member, io.BytesIO(post))
    with serve(lambda *_: (200, buffer.getvalue())) as address:
        point_newsgroups_at(monkeypatch, address, hashlib.sha256(buffer.getvalue()).hexdigest())
        assert read_named("20ng")["train"].to_pylist() == [
            {"text": "Subject: café 1\n\n> quoted", "label": "rec.autos"},
            {"text": "Subject: café 2\n\n> quoted", "label": "sci.med"},
        ]


@pytest.mark.filterwarnings("ignore:Retry downloading")
@pytest.mark.parametrize("name", ["r52", "20ng"])
@pytest.mark.parametrize("silent", [False, True])
def test_without_a_network_says_how_to_supply_the_files(name, silent, monkeypatch):
    monkeypatch.setattr(download, "TIMEOUT_SECONDS", 0.1)
    monkeypatch.setattr(recipes, "TIMEOUT_SECONDS", 0.1)
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if silent:
            port.listen()
        address = f"http://127.0.0.1:{port.getsockname()[1]}"
        monkeypatch.setenv("MTL_SUBPHRASE_MIRROR", address)
        point_newsgroups_at(monkeypatch, address)
        with pytest.raises(UserError, match=r"train\.parquet.*MTL_SUBPHRASE_DATA"):
            load_corpus(name)


def test_rutweetcorp_loses_its_brackets_and_is_split_70_15_15(monkeypatch):
    files = {}
    for label, smiley in (("negative", ":("), ("positive", ":))")):
        rows = (f'"{i}";"0";"user";"твит; {i}\n""{label}"" {smiley}";"1"\n' for i in range(1000))
        files[f"{label}.csv"] = content = "".join(rows).encode()
        blob = subprocess.check_output(["git", "hash-object", "--stdin"], input=content)
        monkeypatch.setitem(recipes._CHECKSUMS, f"{label}.csv", blob.decode().strip())
    with serve(lambda _, path, *__: (200, files[path.rpartition("/")[2]])) as address:
        monkeypatch.setenv("MTL_SUBPHRASE_MIRROR", address)
        corpus = load_corpus("rutweetcorp")
    assert [n / 2000 for n in corpus.num_rows.values()] == pytest.approx(
        [0.7, 0.15, 0.15], abs=0.02
    )
    rows = {(row["text"], row["label"]) for split in corpus.values() for row in split}
    assert rows == {
        (f'твит; {i}\n"{c}" :', c) for i in range(1000) for c in ("negative", "positive")
    }


def test_a_supplied_part_of_rutweetcorp_loses_its_brackets_too(corpora, monkeypatch):
    with pytest.raises(UserError, match="MTL_SUBPHRASE_DATA"):
        load_corpus("rutweetcorp_5k")
    monkeypatch.setenv("MTL_SUBPHRASE_DATA", str(corpora))
    corpus = load_corpus("rutweetcorp_5k")
    assert [n / 5000 for n in corpus.num_rows.values()] == pytest.approx(
        [0.7, 0.15, 0.15], abs=0.02
    )
    assert not set("()") & {c for rows in corpus.values() for text in rows["text"] for c in text}


def test_imdb_comes_from_a_pinned_revision_on_the_hub(monkeypatch, tmp_path):
    def fetch(repository, name, *, repo_type, revision):
        assert (repository, repo_type, len(revision)) == ("stanfordnlp/imdb", "dataset", 40)
        pq.write_table(pa.table({"text": [name, "good"], "label": [0, 1]}), tmp_path / "part")
        return tmp_path / "part"

    monkeypatch.setattr(recipes, "hf_hub_download", fetch)
    assert read_named("imdb")["test"].to_pydict() == {
        "text": ["plain_text/test-00000-of-00001.parquet", "good"],
        "label": ["negative", "positive"],
    }


def test_supplied_data_wins_over_the_cache(monkeypatch, tmp_path):
    (tmp_path / "cache").mkdir()
    save_corpus(tmp_path / "cache" / "r8", train=make_rows(30, 0))
    save_corpus(tmp_path / "r8", train=make_rows(20, 0))
    assert len(read_named("r8")["train"]) == 30
    monkeypatch.setenv("MTL_SUBPHRASE_DATA", str(tmp_path))
    assert len(read_named("r8")["train"]) == 20


def test_the_sample_ships_with_the_package():
    corpus = load_corpus("tickets")
    assert len({text for rows in corpus.values() for text in rows["text"]}) == 600
    assert [len(rows.unique("label")) for rows in corpus.values()] == [8, 8, 8]
