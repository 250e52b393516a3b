"""Loaders for the third-party pretrained networks that training uses but does not ship."""
