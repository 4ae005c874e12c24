# Kimura, Komamizu and Hatano (2022). Add --dataset. docs/papers.md lists the departures.
model_name_or_path: FacebookAI/roberta-base
n: [10, 100, 1000, 10000]
loss: bce
tagging_weight: 1.0
prior_adjustment: 0
max_length: 256
validation_fraction: 0.1
num_train_epochs: 100
total_batch_size: 128
early_stopping_patience: 0

# The paper names the Trainer's AdamW and gives no rate or schedule: these are the stock defaults.
learning_rate: 5.0e-5
head_learning_rate: 5.0e-5
warmup_steps: 0
