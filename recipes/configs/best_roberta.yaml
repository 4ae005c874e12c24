# best.yaml as it is, on the paper's five corpora.
#   mtl-subphrase sweep best_roberta
#   mtl-subphrase report runs/best_roberta --metric f1_macro f1_micro --parts
datasets: [mr, r52, ohsumed, r8, 20ng]
seeds: [0]
keep_models: false
models:
  best, RoBERTa-base: {config: best}
