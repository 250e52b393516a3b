"""Training and evaluation of models. This package does not use Qt."""
