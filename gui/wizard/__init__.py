"""The training wizard, which runs `scan` and `train` as subprocesses and polls their output."""
