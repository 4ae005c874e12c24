"""Pretrained embedders, from files in their published formats or from our own pretraining."""
