"""Resumable batch rendering from a job list."""
