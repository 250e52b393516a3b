"""The hairline layer: a warp for small changes, and overlays of scalp or hair for large ones."""
