# How far --robust and the plain model vary with the seed, on the corpus where they are closest.
#   mtl-subphrase sweep robust_seeds
#   mtl-subphrase report runs/robust_seeds --metric accuracy --baseline plain
datasets: [mr]
seeds: [1, 2, 42]
settings:
  model_name_or_path: sentence-transformers/all-MiniLM-L6-v2
  num_train_epochs: 3
  prior_adjustment: 0
models:
  plain: {}
  robust: {robust: true}
robustness:
  trained: {levels: [0.05, 0.1], precision: bf16}
