# best.yaml with a small encoder. best_20ng.yaml has the fifth of the paper's corpora.
#   mtl-subphrase sweep best_minilm
#   mtl-subphrase report runs/best_minilm --metric f1_macro f1_micro --parts
datasets: [r52, ohsumed, r8, mr]
seeds: [0]
keep_models: false
models:
  best, MiniLM:
    config: best
    model_name_or_path: sentence-transformers/all-MiniLM-L6-v2
    num_train_epochs: 3
    num_threads: 1
