"""From whatever names word vectors to their file, and from that to an embedder."""

import re
import struct
import zlib
from pathlib import Path

from huggingface_hub import snapshot_download

from mtl_subphrase.errors import UserError
from mtl_subphrase.extras import require
from mtl_subphrase.models.composed import frozen_part
from mtl_subphrase.models.pretraining import PretrainingConfig, PretrainingModel
from mtl_subphrase.models.vectors.embedder import Pretrained
from mtl_subphrase.pretrained import load_config, load_trained

# In a folder, the first to match wins: a fastText `.bin` has n-grams that its `.vec` lacks.
_PATTERNS = (
    ("model.safetensors", "*.hdf5", "*.bin", "*.bin.gz"),
    ("*.vec", "*.vec.gz", "*.txt", "*.txt.gz"),
)
_COMPANIONS = ("config.json", "*options.json")
_DAMAGE = (
    AssertionError,
    EOFError,
    KeyError,
    MemoryError,
    NotImplementedError,
    OSError,
    ValueError,
)


def find_vectors(name: str) -> Path:
    """Return the file for a path, a run of `pretrain`, a Hub id, or a Hub id and a file in it."""
    path = Path(name).expanduser()
    if path.is_file():
        return path
    if path.is_dir():
        folder = path / "model" if (path / "model").is_dir() else path
        found = next(filter(None, (_choose(folder, tier, name) for tier in _PATTERNS)), None)
    elif (on_hub := re.fullmatch(r"(\w[\w.-]*/[\w.-]+)(?:/(.+))?", name)) and not (
        # A mistyped path should not be sent to the Hub.
        Path(path.parts[0]).exists() or re.search(r"\.(bin|gz|vec|txt|hdf5)$", on_hub[1])
    ):
        found = _download(*on_hub.groups())
    else:
        raise UserError(f"--vectors '{name}' is not a file, a folder or a Hub id (owner/name).")
    if found is None:
        kinds = ", ".join(pattern for tier in _PATTERNS for pattern in tier)
        raise UserError(f"There are no word vectors in '{name}': no such file, nor {kinds}.")
    return found


def _choose(folder: Path, patterns: tuple[str, ...], name: str) -> Path | None:
    for pattern in patterns:
        files = sorted(folder.glob(pattern))
        if len(files) > 1:
            listed = ", ".join(file.name for file in files)
            raise UserError(f"'{name}' has {listed}. Give one, as in {name}/{files[0].name}.")
        if files:
            return files[0]
    return None


def _download(repository: str, file: str | None) -> Path | None:
    for tier in [(file,)] if file else _PATTERNS:
        try:
            folder = snapshot_download(repository, allow_patterns=[*tier, *_COMPANIONS])
        except Exception as error:  # the Hub client passes on its HTTP library's errors too
            raise UserError(
                f"'{repository}' is not a local path, and could not be loaded from the Hub. {error}"
            ) from error
        if found := _choose(Path(folder), tier, repository):
            return found
    return None


def read_vectors(file: Path) -> Pretrained:
    try:
        if file.suffix == ".safetensors":
            return _read_ours(str(file.parent))
        require("vectors")
        if file.suffix in (".hdf5", ".h5"):
            from mtl_subphrase.models.vectors.elmo_files import read_elmo

            return read_elmo(file)
        from mtl_subphrase.models.vectors.gensim_files import read_word_vectors

        return read_word_vectors(file)
    except UserError:
        raise
    except (*_DAMAGE, struct.error, zlib.error) as error:
        raise UserError(
            f"Could not read {file} as word vectors. Is it complete? {error!r}"
        ) from error


def _read_ours(folder: str) -> Pretrained:
    config = load_config(folder)
    if not isinstance(config, PretrainingConfig):
        raise UserError(f"{folder} is a {config.model_type} model, not word vectors.")
    model = load_trained(PretrainingModel, folder, config=config)
    kind, alphabet = config.embedder["type"], model.alphabet
    weights = frozen_part(model.embedder).state_dict()
    return Pretrained(kind, config.embedder, weights, alphabet.letters + alphabet.symbols)
