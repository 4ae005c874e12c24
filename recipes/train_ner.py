"""Train a tagger of named entities. `--help` lists the flags.

accelerate launch recipes/train_ner.py --dataset conll2003 --preset learned-char-bilstm
"""

import sys

from mtl_subphrase.cli import main

if __name__ == "__main__":
    sys.exit(main(["train-ner", *sys.argv[1:]]))
