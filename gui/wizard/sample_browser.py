"""A viewer for a run's sample images, with a slider that selects the training step."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QSlider, QWidget

from gui.widgets.factories import create_column
from gui.widgets.zoom_view import ZoomView


class SampleBrowser(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._sample_paths: list[Path] = []
        self.view = ZoomView(self.tr("Samples"))
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setAccessibleName(self.tr("Step of the samples"))
        self.slider.setMaximum(0)
        self.slider.valueChanged.connect(self._show_selected_sample)
        self.setLayout(create_column(self.view, self.slider, margin=6))
        self._show_selected_sample()

    def set_sample_paths(self, sample_paths: list[Path]) -> None:
        """Replace the list of images. A slider at its maximum advances to the newest one."""
        if sample_paths == self._sample_paths:
            return
        was_at_maximum = self.slider.value() == self.slider.maximum()
        self._sample_paths = sample_paths
        self.slider.setMaximum(max(0, len(sample_paths) - 1))
        if was_at_maximum:
            self.slider.setValue(self.slider.maximum())
        self._show_selected_sample()

    def _show_selected_sample(self) -> None:
        if not self._sample_paths:
            self.view.set_image(None, hint=self.tr("The first samples come within a minute or so."))
            return
        path = self._sample_paths[self.slider.value()]
        title = self.tr("Step {:,}").format(int(path.stem))
        caption = self.tr("Each row is a real face, and then what the model makes of it")
        self.view.set_image(QImage(str(path)), title, caption)
