# All sixteen CRF taggers on CoNLL-03 as it is.
#   mtl-subphrase sweep recipes/configs/ner_presets.yaml
#   mtl-subphrase report runs/ner_presets
datasets: [conll2003]
seeds: [0]
settings:
  num_threads: 1
models:
  learned-char-bilstm: {preset: learned-char-bilstm}
  learned-bilstm: {preset: learned-bilstm}
  random-char-bilstm: {preset: random-char-bilstm}
  random-bilstm: {preset: random-bilstm}
  word2vec-char-bilstm: {preset: word2vec-char-bilstm}
  word2vec-bilstm: {preset: word2vec-bilstm}
  fasttext-char-bilstm: {preset: fasttext-char-bilstm}
  fasttext-bilstm: {preset: fasttext-bilstm}
  learned-char-cnn: {preset: learned-char-cnn}
  learned-cnn: {preset: learned-cnn}
  random-char-cnn: {preset: random-char-cnn}
  random-cnn: {preset: random-cnn}
  word2vec-char-cnn: {preset: word2vec-char-cnn}
  word2vec-cnn: {preset: word2vec-cnn}
  fasttext-char-cnn: {preset: fasttext-char-cnn}
  fasttext-cnn: {preset: fasttext-cnn}
