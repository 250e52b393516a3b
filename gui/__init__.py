"""The desktop GUI. No other package imports Qt."""
