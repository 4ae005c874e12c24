# One cell of ablation.yaml with the default five epochs, to see whether the GCN catches up.
#   mtl-subphrase sweep gcn_longer
#   mtl-subphrase report runs/gcn_longer --metric f1_macro f1_micro
datasets: [ohsumed]
seeds: [0]
keep_models: false
settings:
  model_name_or_path: sentence-transformers/all-MiniLM-L6-v2
  max_length: 32
  prior_adjustment: 0
  num_threads: 1
models:
  GCN: {command: train-gcn}
  no phrases: {n: 0}
