"""Dialogs opened from the Tools and Help menus."""
