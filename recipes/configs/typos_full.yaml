# The papers' whole grid, with their vectors and the authors' learning rates: 1,320 runs, for a GPU.
# Set FASTTEXT to a fastText .bin, ELMO to ELMo's .hdf5, and ROVE to a run of pretrain, all English.
# For Russian, set them to Russian vectors and change the datasets to [rutweetcorp].
#   mtl-subphrase sweep typos_full
#   mtl-subphrase report runs/typos_full --metric f1_weighted --output_dir runs/typos_full/report
datasets: [airline, imdb]
protocols: [original, noisy-both, noisy-train]
levels: [0, 0.05, 0.1, 0.15, 0.2]
seeds: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
keep_models: false  # each would hold its own copy of the vectors
settings:
  num_train_epochs: 30
  lr_scheduler_type: constant
  warmup_steps: 0
models:
  charcnn: {preset: charcnn, learning_rate: 1.0e-4}
  fasttext-gru: {preset: fasttext-gru, learning_rate: 6.0e-4, vectors: $FASTTEXT}
  charcnn-wordrnn: {preset: charcnn-wordrnn, learning_rate: 1.0e-3}
  charcnn-wordrnn-attention: {preset: charcnn-wordrnn-attention, learning_rate: 1.0e-3}
  rove-gru: {preset: rove-gru, learning_rate: 6.0e-4, vectors: $ROVE}  # no rate is published
  elmo-gru: {preset: elmo-gru, learning_rate: 6.0e-4, vectors: $ELMO}
