"""The parts of the batch dialog."""
