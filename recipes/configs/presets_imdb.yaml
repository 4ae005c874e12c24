# The four classifiers of Malykh and Lyalin (2018) on IMDb as it is.
#   mtl-subphrase sweep presets_imdb
#   mtl-subphrase report runs/presets_imdb --metric f1_weighted
datasets: [imdb]
seeds: [0]
settings:
  num_threads: 1
models:
  charcnn: {preset: charcnn}
  fasttext-gru: {preset: fasttext-gru}
  charcnn-wordrnn: {preset: charcnn-wordrnn}
  charcnn-wordrnn-attention: {preset: charcnn-wordrnn-attention}
