"""Posters and method reports. Qt renders them, because it shapes text in any script."""
