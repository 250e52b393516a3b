"""The state of the open case. Widgets display and modify it, and keep no copy of it."""
