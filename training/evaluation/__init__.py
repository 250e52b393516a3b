"""Evaluation and validation metrics of a generator on labeled photos."""
