"""Train a classifier that also tags class phrases. `--help` lists the flags.

accelerate launch recipes/train_mtl.py --dataset r52 --n 100
"""

import sys

from mtl_subphrase.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
