"""Training of the glasses remover, and the fit of the lens shape."""
