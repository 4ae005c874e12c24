"""Typos: making them, correcting them, and the protocols that use both."""
