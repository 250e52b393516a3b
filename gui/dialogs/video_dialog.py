"""A dialog for the first and the last age of the video."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QSpinBox, QWidget

from engine.images.video import select_frame_rate
from gui.session.age_span import get_default_span, get_supported_span
from gui.session.session import Session
from gui.widgets.factories import (
    STRETCH,
    create_button,
    create_column,
    create_form,
    create_label,
    create_row,
)


class VideoDialog(QDialog):
    def __init__(
        self, parent: QWidget, session: Session, on_accept: Callable[[tuple[int, int]], None]
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(self.tr("Save the timeline"))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        min_age, max_age = get_supported_span(session)
        self.first_age_box, self.last_age_box = (
            QSpinBox(minimum=min_age, maximum=max_age, value=age)
            for age in get_default_span(session)
        )
        self.first_age_box.valueChanged.connect(self._update_summary)
        self.last_age_box.valueChanged.connect(self._update_summary)
        self.summary_label = create_label(role="hint")
        self.save_button = create_button(self.tr("Save…"), self.accept, role="primary")
        self.save_button.setDefault(True)
        self.accepted.connect(lambda: on_accept(self._get_span()))
        form = create_form(
            {self.tr("&From age"): self.first_age_box, self.tr("To &age"): self.last_age_box}
        )
        buttons = create_row(
            STRETCH, create_button(self.tr("Cancel"), self.reject), self.save_button
        )
        self.setLayout(create_column(form, self.summary_label, buttons, margin=14, spacing=12))
        self.setMinimumWidth(340)
        self._update_summary()

    def _get_span(self) -> tuple[int, int]:
        return self.first_age_box.value(), self.last_age_box.value()

    def _update_summary(self) -> None:
        first_age, last_age = self._get_span()
        frame_count = abs(last_age - first_age) + 1
        self.save_button.setEnabled(frame_count > 1)
        summary = self.tr("{} pictures, one for each year, in {:.0f} seconds.").format(
            frame_count, frame_count / select_frame_rate(frame_count)
        )
        self.summary_label.setText(
            summary if frame_count > 1 else self.tr("Choose two different ages.")
        )
