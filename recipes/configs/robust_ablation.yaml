# What each part of --robust adds. About 80 minutes on two cores with bfloat16.
#   mtl-subphrase sweep robust_ablation
#   mtl-subphrase report runs/robust_ablation --metric accuracy --baseline plain
datasets: [mr, airline, r8]
seeds: [42]
settings:
  model_name_or_path: sentence-transformers/all-MiniLM-L6-v2
  num_train_epochs: 3
  prior_adjustment: 0
models:
  plain: {}
  robust: {robust: true}
  robust without restoring: {robust: true, restore_typos: false}
  robust without noise: {restore_typos: true}
  robust without tags: {robust: true, n: 0}
robustness:
  trained: {levels: [0.05, 0.1], precision: bf16}
  unseen: {operations: [swap, keyboard], levels: [0.05], precision: bf16}
  # Roger Mitton's lists of misspellings, with the columns wrong and right.
  real: {misspellings: $MTL_SUBPHRASE_DATA/typos/en.parquet, levels: [0.3], precision: bf16}
