"""Time the graph of a corpus's whole texts, and its memory.

python benchmarks/graph_speed.py --output benchmarks/results/graph_speed.json
"""

import argparse
import json
import resource
import time
from pathlib import Path

import torch

from mtl_subphrase import DEFAULT_ENCODER, load_corpus
from mtl_subphrase.layers.gcn import Gcn
from mtl_subphrase.models.graph import Graph
from mtl_subphrase.phrases.tokens import tokenize
from mtl_subphrase.pretrained import load_tokenizer
from mtl_subphrase.training import hardware


def measure(dataset: str) -> dict[str, float]:
    corpus, tokenizer = load_corpus(dataset), load_tokenizer(DEFAULT_ENCODER)
    start = time.perf_counter()
    texts = [own for rows in corpus.values() for own in tokenize(rows["text"], tokenizer, None)]
    tokenized = time.perf_counter()
    graph = Graph.of(texts, tokenizer.all_special_ids)
    gcn = Gcn(768, 20, width=200, words=len(graph.words), documents=len(texts))
    gcn.start(texts, graph.words, graph.idf, graph.pmi)
    return {
        "documents": len(texts),
        "tokens": sum(map(len, texts)),
        "words": len(graph.words),
        "edges_between_words": graph.pmi.nnz // 2,
        "tokenizing_seconds": tokenized - start,
        "graph_seconds": time.perf_counter() - tokenized,
        "peak_gigabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6,  # on Linux
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, required=True)
    options = parser.parse_args()
    # The small one first, since the peak of memory never falls.
    results = {name: measure(name) for name in ("r52", "20ng")}
    text = json.dumps({**results, "hardware": hardware.describe(torch.device("cpu"))}, indent=2)
    options.output.write_text(text + "\n")
    print(text)
