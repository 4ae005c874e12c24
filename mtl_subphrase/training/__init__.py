"""The one training path: arguments, batches, the Trainer, checkpoints and the Hub."""
