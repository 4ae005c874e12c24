"""The built wheel, as someone without the checkout or any extra would use it."""

import configparser
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
USE = """
import sys
from importlib.metadata import distribution
from mtl_subphrase.extras import MODULES_OF_EXTRA

sys.modules |= {name: None for names in MODULES_OF_EXTRA.values() for name in names}
(script,) = distribution("mtl_subphrase").entry_points
for command in (
    f"train --config best --dataset tickets --model_name_or_path {sys.argv[1]} --robust "
    "--num_train_epochs 1 --output_dir run",
    "predict run tickets --output routed.csv",
    "report run --output_dir tables",
):
    assert script.load()(command.split()) == 0
print(*(m.__file__ for name, m in sys.modules.items() if name.startswith("mtl_subphrase")))
"""


def files_in(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc")
    return {path.relative_to(folder) for path in found}


def test_the_wheel_is_whole_and_works_on_its_own(tmp_path, subword_encoder):
    source, site = tmp_path / "source", tmp_path / "site"
    for folder in ("mtl_subphrase", "recipes"):
        shutil.copytree(ROOT / folder, source / folder)
    for file in ("setup.cfg", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / file, source)
    build = [sys.executable, "-c", "from setuptools.build_meta import *; build_wheel('..')"]
    subprocess.run(build, cwd=source, check=True, capture_output=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(site)
    configs = {"configs" / path for path in files_in(ROOT / "recipes" / "configs")}
    assert files_in(site / "mtl_subphrase") == files_in(ROOT / "mtl_subphrase") | configs

    child = subprocess.run(
        [sys.executable, "-c", USE, subword_encoder],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(site)},
        capture_output=True,
        text=True,
    )
    assert child.returncode == 0, child.stderr
    assert all(file.startswith(str(site)) for file in child.stdout.splitlines()[-1].split())
    assert len((tmp_path / "routed.csv").read_text().splitlines()) > 120
    assert "Macro-F1" in (tmp_path / "tables" / "comparison.html").read_text()


def test_each_lower_bound_is_the_version_that_is_tested():
    setup = configparser.ConfigParser()
    setup.read(ROOT / "setup.cfg")
    ranges = "".join(
        [setup["options"]["install_requires"], *setup["options.extras_require"].values()]
    )
    pins = (ROOT / "constraints.txt").read_text().lower().splitlines()
    bounds = {
        f"{name}=={lowest}" for name, lowest in re.findall(r"([\w-]+)>=([\d.]+)", ranges.lower())
    }
    assert len(bounds) > 30
    assert bounds <= set(pins)
