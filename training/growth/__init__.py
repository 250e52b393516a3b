"""Fitting of the growth prior: mean landmarks and tones per sex and age, and a wrinkle map."""
