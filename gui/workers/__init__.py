"""Background tasks, and the single worker thread that owns the models and runs them."""
