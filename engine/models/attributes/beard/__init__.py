"""Facial hair: its synthesis, and the recoloring and removal of existing facial hair."""
