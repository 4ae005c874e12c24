# Tables 2 to 4 of Kimura, Komamizu and Hatano (2022), for a machine with GPUs. It has not been run.
#   accelerate launch -m mtl_subphrase sweep paper_tables
#   mtl-subphrase report runs/paper_tables --metric f1_macro f1_micro f1_weighted
datasets: [20ng, r8, r52, ohsumed, mr]
keep_models: false
models:
  RoBERTa-base: {config: paper, n: 0}
  RoBERTaGCN:
    # The rates, length and epochs of Lin et al. (2021).
    command: train-gcn
    max_length: 128
    total_batch_size: 64
    num_train_epochs: 50
    learning_rate: 1.0e-5
    head_learning_rate: 1.0e-3
    early_stopping_patience: 0
    prior_adjustment: 0
  Proposed: {config: paper}
