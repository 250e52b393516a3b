"""Generator losses, and the differentiable rendering that they are computed on."""
