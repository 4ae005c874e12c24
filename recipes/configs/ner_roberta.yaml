# One RoBERTa-base tagger for CoNLL-03 at the slides' replacement rates.
#   mtl-subphrase sweep ner_roberta
#   mtl-subphrase report runs/ner_roberta
command: train-ner
datasets: [conll2003]
seeds: [0]
models:
  RoBERTa robust:
    model_name_or_path: FacebookAI/roberta-base
    robust: true
    noise: 0.2
    num_train_epochs: 2
    learning_rate: 8.0e-5
    num_threads: 1
robustness:
  replace: {levels: [0.1, 0.2]}
