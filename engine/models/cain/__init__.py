"""CAIN-GAN: a generator conditioned on age by class-aware instance normalization."""
