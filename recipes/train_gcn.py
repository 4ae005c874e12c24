"""Train RoBERTaGCN, the transductive baseline. `--help` lists the flags.

accelerate launch recipes/train_gcn.py --dataset r52
"""

import sys

from mtl_subphrase.cli import main

if __name__ == "__main__":
    sys.exit(main(["train-gcn", *sys.argv[1:]]))
