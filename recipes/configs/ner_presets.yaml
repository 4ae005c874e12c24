# The slides' eight rows on CoNLL-03 as it is, and the two taggers that the authors put under typos.
#   mtl-subphrase sweep ner_presets
#   mtl-subphrase report runs/ner_presets
datasets: [conll2003]
seeds: [0]
settings:
  num_threads: 1
models:
  learned-char-cnn: {preset: learned-char-cnn}
  learned-cnn: {preset: learned-cnn}
  random-char-cnn: {preset: random-char-cnn}
  random-cnn: {preset: random-cnn}
  fasttext-char-cnn: {preset: fasttext-char-cnn}
  fasttext-cnn: {preset: fasttext-cnn}
  word2vec-char-cnn: {preset: word2vec-char-cnn}
  word2vec-cnn: {preset: word2vec-cnn}
  learned-char-bilstm: {preset: learned-char-bilstm}
  fasttext-char-bilstm: {preset: fasttext-char-bilstm}
