"""Corpora: the catalogue, readers and splits. All end in `text` and `label` columns."""
