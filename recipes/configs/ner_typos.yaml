# A preset trained and tested at the slides' replacement rates.
#   mtl-subphrase sweep ner_typos
#   mtl-subphrase report runs/ner_typos
datasets: [conll2003]
protocols: [noisy-both]
levels: [0.1, 0.2]
seeds: [0]
settings:
  num_threads: 1
models:
  learned-char-bilstm: {preset: learned-char-bilstm}
