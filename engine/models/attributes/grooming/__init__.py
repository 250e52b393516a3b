"""Make-up and eyebrow density. Every constant in this package was chosen by eye."""
