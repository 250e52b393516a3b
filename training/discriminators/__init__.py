"""Discriminators and their losses. Checkpoints store them; model files do not."""
