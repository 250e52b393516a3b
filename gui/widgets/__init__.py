"""Widgets shared by the pages, the dialogs and the training wizard."""
