"""How each tagged corpus of the catalogue is made from its pinned source."""

import io
import tarfile
import tempfile
from collections.abc import Callable, Iterable
from itertools import pairwise
from pathlib import Path, PurePosixPath

from mtl_subphrase.data.arguments import ReadingArguments
from mtl_subphrase.data.download import PinnedFile, fetch_archive
from mtl_subphrase.data.formats.brat import read_brat
from mtl_subphrase.data.formats.conll import read_conll
from mtl_subphrase.data.table import Row
from mtl_subphrase.data.tags import spans_of, to_iob2
from mtl_subphrase.errors import UserError

type Sentences = dict[str, list[Row]]  # split -> (tokens, tags, document)

_CONLL = "synalp/NER/c0ea07c81ec3512b5047dcd804b0ac2b10a3bdfc/corpus/CoNLL-2003"
_WNUT = "leondz/emerging_entities_17/e52a2d2a71ac1a051ca2d532eef28653c5c02603"
_EUROPEANA = "EuropeanaNewspapers/ner-corpora/6bf838d23112c255fd81431b1187ab30ef6c2d90"
_COLLECTION5 = "chambliss/Multilingual_NER", "8d3afffd4c99774e0585f4c7d721bb99481fd60f"
_COLLECTION5_FOLDER = "data/ru/Persons-1000/Collection5"
_COLLECTION5_SIZE = {"documents": 1000, "entities": 26_407}
_CHECKSUMS = {
    "eng.train": "eac0822f501353f265383ddf1edb0dcd42a1b6eefd3e383d7074db98c38eb41c",
    "eng.testa": "aedc4ccbd1ae9795feaa0e86fe72d195b0258abed9d705b630d1c889276fac1e",
    "eng.testb": "0632f32c090ef31c223135b7fee3187a7cf8e65c4015c7866bb7783428cdd9a6",
    "wnut17train.conll": "731820e13f71af324c6b55a1575ec2ce59fbaa2a0806f8f0400b98d56cd6a7a5",
    "emerging.dev.conll": "e053b752b8155113ca66e7db08af5f2f5f43ab993694e4774f1ec5bad42312d8",
    "emerging.test.annotated": "2aa79b764e56ec9264a1b30fdd9b70195bd00ff400b62edd8f399d5f13c178f0",
    "enp_FR.bnf.bio": "730402f0f21c4d538b93a969a8eeedbec37edc49d2133cd18a26b925d93b0961",
}
_UTF8 = ReadingArguments(encoding="utf-8")


def _pinned_conll(folder: str, name: str) -> list[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, name)
        path.write_bytes(PinnedFile(f"{folder}/{name}", _CHECKSUMS[name]).fetch())
        return [(words, to_iob2(tags), i) for words, tags, i in read_conll(path, _UTF8)]


def _three_splits(folder: str, *names: str) -> Sentences:
    splits = zip(("train", "validation", "test"), names, strict=True)
    return {split: _pinned_conll(folder, name) for split, name in splits}


def _europeana() -> Sentences:
    """The source has no sentence breaks and no splits."""
    ((words, tags, _),) = _pinned_conll(f"{_EUROPEANA}/enp_FR.bnf.bio", "enp_FR.bnf.bio")
    ends = (i for i, word in enumerate(words, 1) if word in (".", "!", "?"))
    bounds = sorted({0, len(words), *(i for i in ends if tags[i - 1] == "O")})
    rows: list[Row] = [(words[a:b], tags[a:b], 0) for a, b in pairwise(bounds)]
    cut = len(rows) * 4 // 5
    return {"train": rows[:cut], "test": rows[cut:]}


def _collection5() -> Sentences:
    """Every fifth document is for testing."""
    with tempfile.TemporaryDirectory() as scratch:
        try:
            _unpack(fetch_archive(*_COLLECTION5), Path(scratch))
        except (tarfile.TarError, EOFError) as error:
            raise UserError(f"its archive is damaged ({error})") from error
        annotations = sorted(Path(scratch).glob("*.ann"))
        rows = list(read_brat("collection5", annotations, _UTF8))
    size = {"documents": len(annotations), "entities": _count_entities(rows)}
    if size != _COLLECTION5_SIZE:
        raise UserError(f"its source has {size}, and should have {_COLLECTION5_SIZE}")
    return {
        "train": [row for row in rows if row[2] % 5 != 4],
        "test": [row for row in rows if row[2] % 5 == 4],
    }


def _unpack(archive: bytes, folder: Path) -> None:
    with tarfile.open(fileobj=io.BytesIO(archive), mode="r|gz") as members:
        for member in members:
            path = PurePosixPath(member.name)
            if member.isfile() and path.parent.match(_COLLECTION5_FOLDER):
                (folder / path.name).write_bytes(members.extractfile(member).read())  # type: ignore[union-attr]


def _count_entities(rows: Iterable[Row]) -> int:
    return sum(len(spans_of(tags)) for _, tags, _ in rows)


TAGGED_DOWNLOADS: dict[str, Callable[[], Sentences]] = {
    "collection5": _collection5,
    "conll2003": lambda: _three_splits(_CONLL, "eng.train", "eng.testa", "eng.testb"),
    "europeana_fr": _europeana,
    "wnut17": lambda: _three_splits(
        _WNUT, "wnut17train.conll", "emerging.dev.conll", "emerging.test.annotated"
    ),
}
