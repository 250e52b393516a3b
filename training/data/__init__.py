"""Dataset reading, alignment, caching, augmentation and sampling."""
