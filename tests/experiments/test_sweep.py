import json
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy import stats

from mtl_subphrase import UserError, report_runs, run_sweep, train
from mtl_subphrase.experiments import robustness
from mtl_subphrase.experiments.grid import read_grid
from mtl_subphrase.names import AVERAGES
from tests.builders import QUICK, error_of, launch_two, make_rows, output_of, results_of
from tests.pages import HOSTILE, Page

ODD_NAME = f"../a|b_$\\input{{x}} {HOSTILE}"


def save_config(folder, corpus, encoder, **changes):
    config = {
        "output_dir": str(folder / "runs"),
        "datasets": [str(corpus)],
        "settings": {
            **QUICK,
            "num_train_epochs": 2,
            "model_name_or_path": str(encoder),
            "speller": "builtins:str",
            "learning_rate": "3e-3",
        },
        "models": {"plain": None, ODD_NAME: {"n": 0}},
        "protocols": ["original", "noisy-both"],
        "levels": [0.1],
        "seeds": [1, 2],
        "robustness": {"swaps": {"operations": ["swap"], "levels": [0.3]}},
    }
    config = {key: value for key, value in (config | changes).items() if value is not None}
    (folder / "grid.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    return folder / "grid.yaml"


@pytest.fixture(scope="module")
def swept(corpus, encoder, tmp_path_factory):
    config = save_config(tmp_path_factory.mktemp("sweep"), corpus, encoder)
    return config, run_sweep(config)


def test_every_cell_is_trained_inside_the_folder(swept):
    config, folders = swept
    assert all(folder.resolve().is_relative_to(config.parent / "runs") for folder in folders)
    found = {
        (r["n"], r["noise"]["protocol"], r["noise"]["level"], r["seed"])
        for r in map(results_of, folders)
    }
    conditions = (("original", 0), ("noisy-both", 0.1))
    assert found == {(n, *c, seed) for n in (0, 2) for c in conditions for seed in (1, 2)}
    assert not list(config.parent.rglob("checkpoint-*"))


def test_a_sweep_resumes_where_it_stopped(corpus, encoder, tmp_path, monkeypatch, steps):
    config = save_config(tmp_path, corpus, encoder, protocols=None, levels=None, seeds=[1])
    steps.interrupt_after(13)  # five steps into the second run
    with pytest.raises(KeyboardInterrupt):
        run_sweep(config)
    run_sweep(config)
    assert steps == [*range(8), *range(5), *range(4, 8)]
    monkeypatch.setattr(robustness, "measure_robustness", lambda *_, **__: steps.append("study"))
    run_sweep(config)
    assert len(steps) == 17


@pytest.mark.slow
def test_a_sweep_runs_on_two_processes(corpus, encoder, tmp_path):
    config = save_config(tmp_path, corpus, encoder, protocols=["noisy-train"], seeds=[1])
    launched = launch_two("-m", "mtl_subphrase", "sweep", config)
    assert launched.returncode == 0, launched.stderr
    folders = [Path(line) for line in launched.stdout.splitlines() if str(tmp_path) in line]
    assert [results_of(folder)["hardware"]["processes"] for folder in folders] == [2, 2]
    assert len(list(tmp_path.rglob("robustness.json"))) == 2


def test_a_failed_run_does_not_stop_the_rest(corpus, encoder, tmp_path):
    models = {"broken": {"max_length": 9999}, "fine": {}}
    config = save_config(
        tmp_path, corpus, encoder, models=models, protocols=None, levels=None, seeds=[1]
    )
    with pytest.raises(UserError, match=r"1 of 2 runs failed.*--max_length"):
        run_sweep(config)
    assert len(list(tmp_path.rglob("results.json"))) == 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"seed": 1}, "unknown keys: seed"),
        ({"seeds": [1, 1]}, "listed twice"),
        ({"seeds": list(range(10_000))}, "from 1 to 10,000"),
        ({"models": {"a": {}, "b": {"robost": True}}}, "Is it 'robust'"),
        ({"models": {"a": {"seed": 3}}}, "from its key seeds"),
        ({"levels": [0.1, 10]}, "from 0 to 1"),
        ({"levels": None}, "list of levels"),
        ({"protocols": None}, "no noisy protocol"),
        ({"protocols": ["original", "noisy"]}, "--protocol"),
        ({"robustness": {"a": {"operations": ["typo"]}}}, "--operations"),
    ],
)
def test_a_bad_grid_is_refused_before_any_run(capsys, corpus, encoder, tmp_path, changes, message):
    assert message in error_of(capsys, "sweep", save_config(tmp_path, corpus, encoder, **changes))
    assert not (tmp_path / "runs").exists()


def test_the_shipped_grids_expand(tmp_path, monkeypatch):
    monkeypatch.setenv("MTL_SUBPHRASE_DATA", str(tmp_path))
    monkeypatch.chdir(Path(__file__).parents[2])  # grids name other configs from there
    (tmp_path / "typos").mkdir()
    pd.DataFrame({"wrong": ["teh"], "right": ["the"]}).to_parquet(tmp_path / "typos" / "en.parquet")
    configs = Path(__file__).parents[2] / "recipes" / "configs"
    grids = [path for path in configs.glob("*.yaml") if path.stem not in ("paper", "best")]
    assert len(grids) > 5
    for path in grids:
        config = yaml.safe_load(path.read_text())
        assert read_grid(path).runs
        # Every model's flags are checked, under one condition.
        axes = [name for name in ("seeds", "datasets", "levels") if name in config]
        (tmp_path / path.name).write_text(
            yaml.dump(config | {name: config[name][:1] for name in axes})
        )
        assert run_sweep(tmp_path / path.name, dry_run=True)


def test_the_report_gives_means_and_intervals_over_seeds(capsys, swept, tmp_path):
    config, folders = swept
    flags = ("--output_dir", tmp_path, "--metric", "accuracy", "--baseline", "plain")
    printed = output_of(capsys, "report", config.parent, folders[0], *flags)
    for protocol in ("original", "noisy-both"):
        own = [f for f in folders if f.parts[-3] == "plain" and protocol in f.parts[-2]]
        scores = [results_of(folder)["test"]["accuracy"] for folder in own]
        margin = stats.t.ppf(0.995, 1) * np.std(scores, ddof=1) / 2**0.5
        assert f"| plain | {np.mean(scores):.3f} ± {margin:.3f} (2) |" in printed
    assert printed == (tmp_path / "tables.md").read_text()
    assert printed == report_runs(tmp_path / "scores.json", metrics=["accuracy"], baseline="plain")

    assert not re.search(r"[<$\\]|a\|b", printed)
    assert r"a\textbar{}b\_\$\textbackslash{}input\{x\}" in (tmp_path / "tables.tex").read_text()
    Page(tmp_path / "comparison.html").assert_inert()
    figures = [ElementTree.parse(path) for path in sorted(tmp_path.glob("*.svg"))]
    assert [len(each.findall(".//{*}polyline")) for each in figures] == [3, 4]  # with the SVM


def everywhere(score):
    return dict.fromkeys(AVERAGES, score)


def test_the_share_won_back_is_of_the_baselines_loss(tmp_path):
    def run(model, clean, noisy):
        points = [{"p": 0.0, **everywhere(clean)}, {"p": 0.1, **everywhere(noisy)}]
        study = {"split": "test", "operations": ["swap"], "points": points}
        named = {"dataset": "d", "model": model, "protocol": "original", "level": 0, "seed": 0}
        return {**named, "operations": [], "test": points[0], "studies": {"s": study}}

    runs = [run("plain", 0.9, 0.5), run("robust", 0.85, 0.8)]
    (tmp_path / "scores.json").write_text(json.dumps({"format_version": 1, "runs": runs}))
    assert "| robust | 0.850 | 0.800 | 75% |" in report_runs(
        tmp_path / "scores.json", baseline="plain"
    )


def test_gains_are_paired_by_seed_and_runs_share_their_linear_baseline(tmp_path):
    scores = {"plain": [0.5, 0.7, 0.9], "ours": [0.52, 0.73, 0.91, 0.1]}
    runs = [
        {"dataset": "d", "model": model, "protocol": "original", "level": 0, "seed": seed}
        | {"test": everywhere(f1), "linear": everywhere(0.4), "studies": {}}
        | {"operations": [], "parts": {"as trained": everywhere(0.3)}}
        for model, own in scores.items()
        for seed, f1 in enumerate(own)
    ]
    (tmp_path / "scores.json").write_text(json.dumps({"format_version": 1, "runs": runs}))
    tables = report_runs(tmp_path / "scores.json", baseline="plain", parts=True)
    low, high = stats.ttest_rel(scores["ours"][:3], scores["plain"]).confidence_interval(0.99)
    assert f"| ours | +0.020 ± {(high - low) / 2:.3f} (3) |" in tables
    assert "| TF-IDF and SVM | 0.400 ± 0.000 (4) |" in tables
    assert "| plain, as trained | 0.300 ± 0.000 (3) |" in tables


@pytest.mark.parametrize("setting", ["learning_rate", "dataset_config_name"])
def test_runs_with_other_settings_are_never_averaged(swept, tmp_path, setting):
    for name, rate, seed in (("a", 0.1, 1), ("b", 0.1, 2), ("c", 0.2, 3)):
        results = results_of(swept[1][0])
        results["arguments"] |= {setting: rate, "seed": seed}
        (tmp_path / name).mkdir()
        (tmp_path / name / "results.json").write_text(json.dumps({**results, "seed": seed}))
    shutil.copytree(tmp_path / "a", tmp_path / "copy")
    table = report_runs(tmp_path)
    assert re.search(
        rf"{setting[-4:]}=0.1 \| \S+ ± 0.000 \(2\) \|\n.*{setting[-4:]}=0.2 \| \S+ \|", table
    )


def test_runs_on_other_data_in_memory_are_never_averaged(encoder, tmp_path):
    settings = {"model_name_or_path": encoder, "n": 0, "max_steps": 1}
    for seed, data in enumerate([0, 0, 1]):
        rows = pd.DataFrame(make_rows(40, data))
        train(rows, output_dir=tmp_path / str(seed), seed=seed, **settings)
    printed = report_runs(tmp_path)
    assert len(set(re.findall(r"in memory \((\w+)\)", printed))) == 2
    assert printed.count(" (2) |") == 2  # the model's and the SVM's, on the first data


def test_what_is_not_a_run_is_named(capsys, tmp_path):
    assert "no finished run" in error_of(capsys, "report", tmp_path)
    (tmp_path / "results.json").write_text("{")
    assert "results.json is damaged" in error_of(capsys, "report", tmp_path)
