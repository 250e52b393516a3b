import ast
from pathlib import Path
from unittest.mock import Mock

from gui import splash


def test_pyi_splash_is_named_in_import_statement():
    """PyInstaller does not bundle a module that is imported by string."""
    nodes = ast.walk(ast.parse(Path(splash.__file__).read_text(encoding="utf-8")))
    imports = [node for node in nodes if isinstance(node, ast.Import)]
    assert "pyi_splash" in {alias.name for node in imports for alias in node.names}


def test_splash_is_closed_only_if_bootloader_shows_one(monkeypatch):
    pyi_splash = Mock()
    # setattr would read the old value, and so resolve the lazy import.
    monkeypatch.setitem(vars(splash), "pyi_splash", pyi_splash)
    splash.close_splash()
    pyi_splash.close.assert_not_called()
    monkeypatch.setenv("_PYI_SPLASH_IPC", "0")
    splash.close_splash()
    pyi_splash.close.assert_called_once()


def test_startup_error_without_terminal_is_shown_in_native_dialog(monkeypatch, capsys):
    show_dialog = Mock()
    monkeypatch.setattr(splash, "_show_native_error_dialog", show_dialog)
    splash.close_splash("Qt could not be loaded.")
    show_dialog.assert_called_once_with("Qt could not be loaded.")
