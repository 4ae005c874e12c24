"""Pretrain word vectors on unlabelled text. `--help` lists the flags.

accelerate launch recipes/pretrain.py --dataset imdb --preset rove
"""

import sys

from mtl_subphrase.cli import main

if __name__ == "__main__":
    sys.exit(main(["pretrain", *sys.argv[1:]]))
