# The paper's method, its baselines and best.yaml, cut to fit a CPU.
#   mtl-subphrase sweep ablation
#   mtl-subphrase report runs/ablation --metric f1_macro f1_micro --baseline "no phrases"
datasets: [ohsumed, r52]
seeds: [0, 1, 2]
keep_models: false
settings:
  model_name_or_path: sentence-transformers/all-MiniLM-L6-v2
  max_length: 32
  num_train_epochs: 2
  num_threads: 1
models:
  no phrases: {n: 0, loss: bce, prior_adjustment: 0}
  the paper's method: {n: 100, loss: bce, prior_adjustment: 0}
  GCN: {command: train-gcn, prior_adjustment: 0}
  best: {config: best}
