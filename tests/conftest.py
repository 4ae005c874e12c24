import os
from pathlib import Path

# Before datasets is imported: it would report each load to a download counter.
os.environ["HF_UPDATE_DOWNLOAD_COUNTS"] = "0"

import pytest

from tests import builders


@pytest.fixture(autouse=True)
def _private_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("MTL_SUBPHRASE_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def corpora():
    if not os.environ.get("MTL_SUBPHRASE_DATA"):
        pytest.skip("MTL_SUBPHRASE_DATA does not point at the real corpora")
    return Path(os.environ["MTL_SUBPHRASE_DATA"]).resolve()


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    """A tiny RoBERTa with dropout."""
    return builders.save_encoder(tmp_path_factory.mktemp("encoder"), "roberta", dropout=0.1)


@pytest.fixture(scope="session")
def exact_encoder(tmp_path_factory):
    """A tiny RoBERTa without dropout."""
    return builders.save_encoder(tmp_path_factory.mktemp("encoder"), "roberta", dropout=0.0)


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    return builders.save_corpus(tmp_path_factory.mktemp("corpus"))
