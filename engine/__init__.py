"""Inference: image I/O, face detection, models, rendering, cases and batches. Imports no Qt."""
