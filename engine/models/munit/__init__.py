"""MUNIT with DIN and CBAM: translation between the sexes, with a style vector."""
