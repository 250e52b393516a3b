"""Fitting of the beard layer: its density maps and its matting network."""
