"""Train one of the typo study's classifiers. `--help` lists the flags.

accelerate launch recipes/train_noisy.py --dataset airline --preset charcnn-wordrnn
"""

import sys

from mtl_subphrase.cli import main

if __name__ == "__main__":
    sys.exit(main(["train-noisy", *sys.argv[1:]]))
