"""Non-blocking file dialogs and message boxes, which pass their result to a callback."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QCoreApplication, Qt
from PySide6.QtWidgets import QAbstractButton, QFileDialog, QMessageBox, QWidget

from engine.images.decoding import PHOTO_SUFFIXES
from gui.settings import get_setting, open_settings

type PathCallback = Callable[[Path], object]

IMAGE_FILTERS = {"PNG (*.png)": "png", "JPEG (*.jpg *.jpeg)": "jpg", "TIFF (*.tif *.tiff)": "tif"}
PDF_FILTERS = {"PDF (*.pdf)": "pdf"}
_LAST_DIRECTORY_KEY = "folder"


def prompt_open_file(
    parent: QWidget, title: str, name_filter: str, on_accept: PathCallback
) -> None:
    dialog = _create_file_dialog(parent, title, on_accept)
    dialog.setNameFilters([name_filter, QCoreApplication.translate("prompts", "All files (*)")])
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    dialog.open()


def prompt_open_photo(
    parent: QWidget, title: str, on_accept: PathCallback, *extra_suffixes: str
) -> None:
    patterns = " ".join(f"*{suffix}" for suffix in (*PHOTO_SUFFIXES, *extra_suffixes))
    prompt_open_file(parent, title, f"{title} ({patterns})", on_accept)


def prompt_open_photos(
    parent: QWidget, title: str, on_accept: Callable[[list[Path]], object]
) -> None:
    dialog = _create_file_dialog(
        parent, title, lambda _: on_accept(list(map(Path, dialog.selectedFiles())))
    )
    dialog.setNameFilter(f"{title} ({' '.join(f'*{suffix}' for suffix in PHOTO_SUFFIXES)})")
    dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
    dialog.open()


def prompt_directory(parent: QWidget, title: str, on_accept: PathCallback) -> None:
    dialog = _create_file_dialog(parent, title, on_accept)
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly)
    dialog.open()


def prompt_save_file(
    parent: QWidget,
    title: str,
    suffixes_by_filter: dict[str, str],
    stem: str,
    on_accept: PathCallback,
) -> None:
    """Prompt for an output path. The default file name is `stem` with the first suffix."""
    default_suffix = next(iter(suffixes_by_filter.values()))
    dialog = _create_file_dialog(parent, title, on_accept)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setNameFilters(list(suffixes_by_filter))
    # The dialog appends a missing suffix itself, so that its overwrite check sees the final path.
    dialog.setDefaultSuffix(default_suffix)
    dialog.filterSelected.connect(
        lambda name_filter: dialog.setDefaultSuffix(suffixes_by_filter[name_filter])
    )
    dialog.selectFile(f"{stem}.{default_suffix}")
    dialog.open()


def prompt_choice(
    parent: QWidget, text: str, callbacks_by_label: dict[str, Callable[[], object] | None]
) -> None:
    """Show a message box with one button for each label.

    The first button is the default. Escape selects the last, which must be non-destructive.
    """
    message_box = QMessageBox(QMessageBox.Icon.NoIcon, "Likeness", text, parent=parent)
    message_box.setTextFormat(Qt.TextFormat.PlainText)
    buttons = [
        message_box.addButton(label, QMessageBox.ButtonRole.ActionRole)
        for label in callbacks_by_label
    ]
    message_box.setDefaultButton(buttons[0])
    message_box.setEscapeButton(buttons[-1])
    callbacks: dict[QAbstractButton, Callable[[], object] | None] = dict(
        zip(buttons, callbacks_by_label.values(), strict=True)
    )

    def run_callback() -> None:
        message_box.deleteLater()
        if callback := callbacks.get(message_box.clickedButton()):
            callback()

    message_box.finished.connect(run_callback)
    message_box.open()


def _create_file_dialog(parent: QWidget, title: str, on_accept: PathCallback) -> QFileDialog:
    """Return a dialog that starts in the directory of the last accepted path."""
    dialog = QFileDialog(parent, title, get_setting(_LAST_DIRECTORY_KEY, str(Path.home())))
    dialog.setOption(QFileDialog.Option.HideNameFilterDetails)

    def handle_result(result_code: int) -> None:
        dialog.deleteLater()
        if result_code == QFileDialog.DialogCode.Accepted:
            path = Path(dialog.selectedFiles()[0])
            open_settings().setValue(_LAST_DIRECTORY_KEY, str(path.parent))
            on_accept(path)

    dialog.finished.connect(handle_result)
    return dialog
