"""Printing of the poster through the system's print dialog."""

from PySide6.QtCore import QCoreApplication
from PySide6.QtGui import QPageSize
from PySide6.QtWidgets import QWidget
lazy from PySide6.QtPrintSupport import QPrintDialog, QPrinter

from gui.documents.poster import PAPER_SIZES, draw_poster
from gui.documents.poster_content import build_poster_content
from gui.session.session import Session
from gui.workers.context import WorkerContext
from gui.workers.task import Task, create_single_step


def prompt_print_poster(parent: QWidget, session: Session, layout: str) -> None:
    """Print the poster as it is now. It is scaled to the printable area of the chosen paper."""
    case, files, case_token = session.case, dict(session.files), session.case_token
    printer = QPrinter(QPrinter.PrinterMode.HighResolution)
    printer.setDocName(QCoreApplication.translate("printing", "Poster"))
    if layout in PAPER_SIZES:
        printer.setPageSize(QPageSize(PAPER_SIZES[layout]))

    def print_poster(context: WorkerContext) -> None:
        draw_poster(printer, build_poster_content(case, files, context.detector), layout)

    def report_success() -> None:
        message = QCoreApplication.translate("printing", "Sent the poster to the printer")
        if case_token is session.case_token:
            session.log_event(message)
        session.status_message_posted.emit(message)

    task = Task(
        create_single_step(print_poster),
        on_success=report_success,
        title=QCoreApplication.translate("printing", "Printing the poster"),
        is_uninterruptible=True,
    )
    dialog = QPrintDialog(printer, parent)
    dialog.setOption(QPrintDialog.PrintDialogOption.PrintPageRange, False)
    # Qt's own file output would skip the metadata, and the guard against overwriting a photo.
    dialog.setOption(QPrintDialog.PrintDialogOption.PrintToFile, False)
    # The native dialogs are modal, and PySide does not expose `open()` without a receiver.
    if dialog.exec():
        session.worker.submit_task(task)
    dialog.deleteLater()
