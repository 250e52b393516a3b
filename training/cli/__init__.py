"""The commands that scan data, and that train, fit and evaluate models."""
