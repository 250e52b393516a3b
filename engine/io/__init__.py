"""File utilities: atomic writes, locks, hashing, file names and CSV tables."""
