"""Image decoding, preprocessing, labeling and encoding."""
