# RoBERTa-base on CoNLL-03, with and without --robust.
#   mtl-subphrase sweep recipes/configs/ner_roberta.yaml
#   mtl-subphrase report runs/ner_roberta
command: train-ner
datasets: [conll2003]
seeds: [0]
settings:
  model_name_or_path: FacebookAI/roberta-base
  num_train_epochs: 4
  learning_rate: 5.0e-5
  num_threads: 1
models:
  RoBERTa: {}
