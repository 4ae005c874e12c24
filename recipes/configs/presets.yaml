# All six small classifiers on English and Russian tweets as they are.
#   mtl-subphrase sweep presets
#   mtl-subphrase report runs/presets --metric f1_weighted
datasets: [airline, rutweetcorp_5k]
seeds: [0]
settings:
  num_threads: 1
models:
  charcnn: {preset: charcnn}
  fasttext-gru: {preset: fasttext-gru}
  charcnn-wordrnn: {preset: charcnn-wordrnn}
  charcnn-wordrnn-attention: {preset: charcnn-wordrnn-attention}
  rove-gru: {preset: rove-gru}
  elmo-gru: {preset: elmo-gru}
