"""Face detection, landmarks, alignment and input quality checks."""
