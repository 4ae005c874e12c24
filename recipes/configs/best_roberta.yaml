# best.yaml on the paper's five corpora, with a shorter and steeper schedule to fit a CPU.
#   mtl-subphrase sweep best_roberta
#   mtl-subphrase report runs/best_roberta --metric f1_macro f1_micro --parts
datasets: [r52, mr, ohsumed, r8, 20ng]
seeds: [0]
keep_models: false
models:
  best, RoBERTa-base:
    config: best
    num_train_epochs: 3
    learning_rate: 5.0e-5
    num_threads: 1
