# best_minilm.yaml for 20NG, whose long texts are cut in half to fit a CPU without bf16.
#   mtl-subphrase sweep best_20ng
#   mtl-subphrase report runs/best_20ng --metric f1_macro f1_micro --parts
datasets: [20ng]
seeds: [0]
keep_models: false
models:
  best, MiniLM:
    config: best
    model_name_or_path: sentence-transformers/all-MiniLM-L6-v2
    num_train_epochs: 3
    max_length: 128
    num_threads: 2
