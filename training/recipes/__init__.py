"""One recipe per architecture: its modules, optimizers and training step.

Losses are keyed by their stored names, which stats.jsonl and the aliases in `training.config` use.
"""
