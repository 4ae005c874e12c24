"""Run the docs' examples, with tiny models and corpora under the names of the real ones."""

import io
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
import yaml

import mtl_subphrase
from mtl_subphrase.cli import _COMMANDS, main
from mtl_subphrase.settings.configs import shipped_configs
from mtl_subphrase.training.arguments import PretrainingRunArguments, RunArguments
from tests.builders import save_corpus, save_tagged_corpus, save_vectors

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


def shorten_trainings(monkeypatch):
    settle = RunArguments.__post_init__

    def briefly(self):
        self.num_train_epochs, self.bf16, self.num_threads = 1, False, 1
        self.max_steps = -1 if isinstance(self, PretrainingRunArguments) else 1
        settle(self)

    monkeypatch.setattr(RunArguments, "__post_init__", briefly)


@pytest.fixture(scope="module")
def reader(subword_encoder, tmp_path_factory):
    """A folder with the files that the examples expect. A Hub id is a relative path too."""
    folder = tmp_path_factory.mktemp("reader")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        shorten_trainings(patch)
        for name in ("FacebookAI/roberta-base", "sentence-transformers/all-MiniLM-L6-v2"):
            shutil.copytree(subword_encoder, name)
        rows = mtl_subphrase.load_corpus("tickets")["test"].to_pandas()
        rows.to_excel("tickets.xlsx", index=False)
        rows.assign(subject="Help", body=rows.text, team=rows.label).to_csv("tickets.csv")
        rows[["text"]].to_excel("new.xlsx", index=False)
        for name in ("new.csv", "letters.csv"):
            rows[["text"]].to_csv(name, index=False)
        for name in ("clean.txt", "avis.txt", "reviews.txt"):
            Path(name).write_text("".join(f"{' '.join(text.split())}\n" for text in rows.text))
        Path("mine.conll").write_text("".join(f"Anna B-PER\nhas O\n{i} O\n\n" for i in range(30)))
        Path("my_module.py").write_text("correct = str.lower")
        save_vectors(folder, "fasttext").rename("cc.en.300.bin")
        Path("corpora").mkdir()
        save_tagged_corpus(Path("corpora/conll2003"))
        rows["label"] = ["negative", "neutral", "positive"] * 40
        for name in ("r52", "airline", "imdb"):
            save_corpus(Path("corpora", name), train=rows[:90], test=rows[90:])
        mtl_subphrase.train(rows[rows.label != "neutral"], output_dir="made/sst2")
        shutil.copytree("made/sst2/model", SST2)
        mtl_subphrase.train("tickets.xlsx", output_dir="made/plain")
        mtl_subphrase.train_ner("corpora/conll2003", output_dir="made/names")
        shutil.copytree("made/names/model", "dslim/bert-base-NER")
    return folder


def commands_in(block):
    for line in block.replace("\\\n", " ").splitlines():
        words = shlex.split(line, comments=True)
        for script in filter(re.compile(r"(recipes|benchmarks)/[\w/]+\.\w+$").match, words):
            assert (ROOT / script).exists()
        if words[:1] == ["mtl-subphrase"]:
            yield words[1:]
        elif words[:2] == ["accelerate", "launch"]:  # tests/training launches for real
            at = next(i for i, w in enumerate(words) if w == "mtl_subphrase" or w.endswith(".py"))
            script = (ROOT / words[at]).read_text() if words[at].endswith(".py") else ""
            yield re.findall(r'main\(\["(.+?)"', script) + words[at + 1 :]


def run_command(words, monkeypatch):
    words = [str(ROOT / word) if word.startswith("benchmarks/") else word for word in words]
    if "<" in words:
        stream = io.BytesIO(Path(words[words.index("<") + 1]).read_bytes())
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(stream))
        words = words[: words.index("<")]
    if words[0] in ("sweep", "report") and words[1].removeprefix("runs/") in shipped_configs():
        return  # hours long; tests/experiments checks the settings of each
    assert main(words) == 0 or "--min_f1" in words, words
    assert "--min_f1" not in words or list(Path("runs").glob("robustness-*/robustness.html"))


@pytest.mark.parametrize("page", [p for p in PAGES if "```" in p.read_text()], ids=lambda p: p.name)
def test_the_examples_run(page, reader, tmp_path, monkeypatch, request):
    text = page.read_text()
    monkeypatch.chdir(shutil.copytree(reader, tmp_path / "reader"))
    monkeypatch.setenv("MTL_SUBPHRASE_DATA", "corpora")
    shorten_trainings(monkeypatch)
    if "--push_to_hub" in text:
        monkeypatch.setenv("HF_TOKEN", request.getfixturevalue("hub").TOKEN)
    # Runs that the page takes from another one.
    for run, made in {"demo": "plain", "mine": "plain", "plain": "plain", "names": "names"}.items():
        if not re.search(rf"output_dir[ =\"]+runs/{run}", text):
            shutil.copytree(f"made/{made}", f"runs/{run}")
    blocks, names = BLOCK.findall(text), {}
    for grid in (yaml.safe_load(code) for language, code in blocks if language == "yaml"):
        Path("grid.yaml").write_text(
            yaml.dump(grid | {"seeds": [0], "protocols": ["noisy-both"], "levels": [0.1]})
        )
    for language, code in blocks:
        if language == "python":
            exec(code, names)
        for words in commands_in(code) if not language else ():
            run_command(words, monkeypatch)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (file or page.name)
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.+)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]


def test_the_references_are_whole():
    commands, python = ((ROOT / "docs" / name).read_text() for name in ("commands.md", "python.md"))
    assert set(re.findall(r"^\| \[`([\w-]+) ", commands, re.MULTILINE)) == set(_COMMANDS)
    assert all(f"`{name}" in python for name in mtl_subphrase.__all__)
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_text())
    assert citation["version"] == mtl_subphrase.__version__
