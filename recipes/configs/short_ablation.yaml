# The paper's method, its baselines and best.yaml, cut to fit an hour of one core.
#   mtl-subphrase sweep recipes/configs/short_ablation.yaml
#   mtl-subphrase report runs/short_ablation --metric f1_macro f1_micro --parts --baseline "no phrases"
datasets: [ohsumed]
seeds: [0]
settings:
  model_name_or_path: sentence-transformers/all-MiniLM-L6-v2
  max_length: 64
  num_train_epochs: 3
  num_threads: 1
models:
  best: {config: recipes/configs/best.yaml}
  GCN: {command: train-gcn}
  no phrases: {n: 0}
  phrases: {n: 100}
