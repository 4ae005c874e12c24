# The two best presets on CoNLL-03's validation split, on Russian and on French.
#   mtl-subphrase sweep ner_languages
#   mtl-subphrase report runs/ner_languages
datasets: [collection5, europeana_fr]
seeds: [0]
settings:
  num_threads: 1
models:
  learned-char-bilstm: {preset: learned-char-bilstm}
  learned-char-cnn: {preset: learned-char-cnn}
