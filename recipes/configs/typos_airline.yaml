# The figures of Malykh and Lyalin (2018) on Airline, small enough for a CPU, with MiniLM beside them.
#   mtl-subphrase sweep typos_airline
#   mtl-subphrase report runs/typos_airline --metric f1_weighted --output_dir runs/typos_airline/report
datasets: [airline]
protocols: [noisy-both, noisy-train]
levels: [0, 0.1, 0.2]
seeds: [0, 1, 2]
settings:
  num_threads: 1
  per_device_train_batch_size: 32
models:
  charcnn: {preset: charcnn}
  fasttext-gru: {preset: fasttext-gru}
  charcnn-wordrnn: {preset: charcnn-wordrnn, num_train_epochs: 6}
  charcnn-wordrnn-attention: {preset: charcnn-wordrnn-attention, num_train_epochs: 6}
  MiniLM: &minilm
    model_name_or_path: sentence-transformers/all-MiniLM-L6-v2
    num_train_epochs: 1
    learning_rate: 2.0e-4
    prior_adjustment: 0
  MiniLM robust: {<<: *minilm, robust: true}
