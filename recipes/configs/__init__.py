"""Shipped as `mtl_subphrase.configs`, so that a config can be given by its name."""
