import os
from pathlib import Path

# Before datasets is imported: it would report each load to a download counter.
os.environ["HF_UPDATE_DOWNLOAD_COUNTS"] = "0"

import pytest

from mtl_subphrase.training.trainer import Trainer
from tests import builders, servers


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
def subword_encoder(tmp_path_factory):
    """A tiny RoBERTa without dropout that can read any text."""
    return builders.save_subword_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    return builders.save_corpus(tmp_path_factory.mktemp("corpus"))


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """A loopback Hub, for this process and its children, with no token set."""
    state = servers.Hub()
    with servers.serve(state.respond) as state.address:
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", state.address)
        files = state.address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", files)
        monkeypatch.setattr("huggingface_hub.constants.HF_TOKEN_PATH", str(tmp_path / "no-token"))
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_XET", True)
        monkeypatch.setenv("HF_ENDPOINT", state.address)
        monkeypatch.setenv("HF_HUB_DISABLE_XET", "1")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
        for name in ("HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"):
            monkeypatch.delenv(name, raising=False)
        yield state


@pytest.fixture(scope="session")
def tagged_corpus(tmp_path_factory):
    return builders.save_tagged_corpus(tmp_path_factory.mktemp("tagged"))


@pytest.fixture
def steps(monkeypatch):
    """Lists the steps trained. `steps.interrupt_after(n)` interrupts once, after n more."""

    class Steps(list):
        limit = None

        def interrupt_after(self, more):
            self.limit = len(self) + more

    taken, original = Steps(), Trainer.training_step

    def step(self, *args):
        if len(taken) == taken.limit:
            taken.limit = None
            raise KeyboardInterrupt
        taken.append(self.state.global_step)
        return original(self, *args)

    monkeypatch.setattr(Trainer, "training_step", step)
    return taken
