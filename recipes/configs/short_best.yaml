# best.yaml on two more corpora, with the settings of short_ablation.yaml.
#   mtl-subphrase sweep recipes/configs/short_best.yaml
#   mtl-subphrase report runs/short_best --metric f1_macro f1_micro --parts
datasets: [r52, mr]
seeds: [0]
settings:
  model_name_or_path: sentence-transformers/all-MiniLM-L6-v2
  max_length: 64
  num_train_epochs: 3
  num_threads: 1
models:
  best: {config: recipes/configs/best.yaml}
