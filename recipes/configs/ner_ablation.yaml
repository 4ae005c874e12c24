# What each part of --robust adds to a tagger, on validation.
#   mtl-subphrase sweep recipes/configs/ner_ablation.yaml
#   mtl-subphrase report runs/ner_ablation
command: train-ner
datasets: [conll2003]
seeds: [0]
settings:
  model_name_or_path: sentence-transformers/all-MiniLM-L6-v2
  num_train_epochs: 2
  learning_rate: 2.0e-4
  num_threads: 1
models:
  fresh typos: {robust: true, noise: 0.2, restore_typos: false}
  fresh typos and restored words: {robust: true, noise: 0.2, restore_typos: true}
  plain: {}
robustness:
  replace: {levels: [0.1, 0.2], split: validation, precision: bf16}
