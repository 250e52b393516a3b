"""Generator architectures, their shared components, and model file I/O."""
