"""Scores for classes and tags."""
