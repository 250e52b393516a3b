"""Comparison with a relative, and the optional shift of features toward theirs."""
