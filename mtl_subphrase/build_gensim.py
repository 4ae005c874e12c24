"""Build and install gensim: `python -m mtl_subphrase.build_gensim`. It needs a C++ compiler.

gensim has no wheel for Python 3.14, and the generated C in its source archive is too old for it.
Its wheels for 3.13 hold newer C, which goes in its place.
"""

import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

VERSION = "4.4.0"
_WHEEL = ("--only-binary=gensim", "--python-version=3.13", "--platform=manylinux_2_28_x86_64")


def _pip(*arguments: str | Path) -> None:
    if status := subprocess.call([sys.executable, "-m", "pip", "--quiet", *arguments]):
        sys.exit(status)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        download = ("download", "--no-deps", "--dest", folder, f"gensim=={VERSION}")
        _pip(*download, "--no-binary=gensim")
        _pip(*download, *_WHEEL)
        source = Path(folder, f"gensim-{VERSION}")
        with tarfile.open(f"{source}.tar.gz") as archive:
            archive.extractall(folder)
        with zipfile.ZipFile(next(Path(folder).glob("*.whl"))) as wheel:
            wheel.extractall(source, [n for n in wheel.namelist() if n.endswith((".c", ".cpp"))])
        _pip("install", source)


if __name__ == "__main__":
    main()
