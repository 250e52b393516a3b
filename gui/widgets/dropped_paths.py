"""The files of a drag-and-drop event."""

from pathlib import Path

from PySide6.QtGui import QDropEvent


def get_dropped_paths(event: QDropEvent) -> list[Path]:
    """Return the paths of the event's URLs, or an empty list if any is not a local file."""
    urls = event.mimeData().urls()
    is_local = all(url.isLocalFile() for url in urls)
    return [Path(url.toLocalFile()) for url in urls] if is_local else []
