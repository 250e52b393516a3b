"""The save dialog of each export, with its file filters and default file name."""

import math
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from engine.cases.case import Pin
from engine.io.file_names import sanitize_stem
from engine.render_parameters import RenderParameters
from gui.controllers.exports import ExportController
from gui.dialogs.video_dialog import VideoDialog
from gui.documents.poster import PAPER_SIZES
from gui.session.session import Session
from gui.widgets.prompts import IMAGE_FILTERS, PDF_FILTERS, PathCallback, prompt_save_file

_PSD_FILTERS = {"Photoshop (*.psd)": "psd"}
_VIDEO_FILTERS = {"MP4 (*.mp4)": "mp4", "GIF (*.gif)": "gif"}


class ExportDialogs(QObject):
    def __init__(self, window: QWidget, session: Session, exporter: ExportController) -> None:
        super().__init__(window)
        self._window = window
        self._session = session
        self._exporter = exporter

    def get_default_stem(self) -> str:
        """Return a file stem from the person's name, or else from the photo's file name."""
        photo = self._session.state.photo
        photo_stem = Path(photo.name).stem if photo else ""
        return sanitize_stem(self._session.case.person.name.strip() or photo_stem)

    def prompt_save_image(self) -> None:
        tag = _format_age_tag(self._session.state.resolved.parameters)
        export = self._exporter.export_image
        self._prompt_path(self.tr("Save the picture"), IMAGE_FILTERS, tag, export)

    def prompt_save_comparison(self) -> None:
        export = self._exporter.export_comparison
        self._prompt_path(self.tr("Save the comparison"), IMAGE_FILTERS, "comparison", export)

    def prompt_save_age_grid(self) -> None:
        export = self._exporter.export_age_grid
        self._prompt_path(self.tr("Save the age groups"), IMAGE_FILTERS, "age-groups", export)

    def prompt_save_video(self) -> None:
        """Ask for the ages, then for the path."""

        def prompt_path(span: tuple[int, int]) -> None:
            export = partial(self._exporter.export_video, span=span)
            self._prompt_path(self.tr("Save the timeline"), _VIDEO_FILTERS, "timeline", export)

        VideoDialog(self._window, self._session, prompt_path).open()

    def prompt_save_pin(self, pin: Pin) -> None:
        tag = _format_age_tag(pin.parameters)
        export = partial(self._exporter.export_pin, pin)
        self._prompt_path(self.tr("Save the picture"), IMAGE_FILTERS, tag, export)

    def prompt_save_psd(self, pin: Pin) -> None:
        tag = _format_age_tag(pin.parameters)
        export = partial(self._exporter.export_psd, pin)
        self._prompt_path(self.tr("Save the layered picture"), _PSD_FILTERS, tag, export)

    def prompt_save_report(self, pin: Pin) -> None:
        tag = f"{_format_age_tag(pin.parameters)}-report"
        export = partial(self._exporter.export_report, pin)
        self._prompt_path(self.tr("Save the method report"), PDF_FILTERS, tag, export)

    def prompt_save_poster(self, layout: str) -> None:
        filters = PDF_FILTERS if layout in PAPER_SIZES else IMAGE_FILTERS
        export = partial(self._exporter.export_poster, layout)
        self._prompt_path(self.tr("Save the poster"), filters, f"poster-{layout}", export)

    def _prompt_path(
        self, title: str, filters: dict[str, str], tag: str, on_selected: PathCallback
    ) -> None:
        """Show a save dialog whose default file name ends in `tag`."""
        stem = f"{self.get_default_stem()}-{tag}"
        prompt_save_file(self._window, title, filters, stem, on_selected)


def _format_age_tag(parameters: RenderParameters | None) -> str:
    return f"at-{math.floor(parameters.to_age)}" if parameters else ""
