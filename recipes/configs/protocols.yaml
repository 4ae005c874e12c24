# The grid of Malykh and Lyalin (2018) for a transformer, with and without --robust. It is 440 runs,
# so it is for a GPU.
#   mtl-subphrase sweep protocols
#   mtl-subphrase report runs/protocols --metric f1_weighted --output_dir runs/protocols/report
datasets: [airline, imdb]
protocols: [original, noisy-both, noisy-train]
levels: [0, 0.05, 0.1, 0.15, 0.2]
seeds: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
settings:
  model_name_or_path: FacebookAI/roberta-base
models:
  RoBERTa: {}
  RoBERTa robust: {robust: true}
