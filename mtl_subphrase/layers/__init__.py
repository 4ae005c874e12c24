"""Plain `torch.nn` building blocks that know nothing of transformers or the Hub."""
