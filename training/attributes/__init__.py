"""Training of the head analyzer, and fitting of the attribute layers' tables."""
