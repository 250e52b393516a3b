"""The scale below the timeline's slider, with ticks at the age in the photo and the age today."""

from typing import override

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from engine.age_estimates import Age, format_age
from engine.ages import MAX_AGE, MIN_TARGET_AGE
from gui.theme import get_theme_color
from gui.widgets.value_slider import ValueSlider

_SCALE_AGES = (MIN_TARGET_AGE, *range(10, MAX_AGE + 1, 10))
_FONT_SIZE_PX = 11
_LABEL_TOP_PX = 3
_LABEL_HEIGHT_PX = 14
_LABEL_PADDING_PX = 10


class AgeMarkers(QWidget):
    def __init__(self, slider: ValueSlider) -> None:
        super().__init__()
        self._slider = slider
        self._ages: tuple[Age | None, Age | None] = (None, None)
        self.setFixedHeight(_LABEL_TOP_PX + _LABEL_HEIGHT_PX)

    def set_ages(self, photo_age: Age | None, current_age: Age | None) -> None:
        if (photo_age, current_age) != self._ages:
            self._ages = (photo_age, current_age)
            self.update()

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            font = painter.font()
            font.setPixelSize(_FONT_SIZE_PX)
            painter.setFont(font)
            marker_rects = self._draw_markers(painter)
            painter.setPen(get_theme_color("hint"))
            for age in _SCALE_AGES:
                rect = self._get_label_rect(painter, age, str(age), 0)
                if not any(map(rect.intersects, marker_rects)):
                    painter.drawText(rect, Qt.AlignmentFlag.AlignCenter, str(age))

    def _draw_markers(self, painter: QPainter) -> list[QRectF]:
        """Draw the ticks and their labels, and return the bounds of the labels."""
        templates = (self.tr("Photo, {}"), self.tr("Today, {}"))
        color = get_theme_color("link")
        painter.setPen(color)
        rects: list[QRectF] = []
        for age, template in zip(self._ages, templates, strict=True):
            if age is None or age.years > MAX_AGE:
                continue
            years = max(age.years, MIN_TARGET_AGE)
            text = template.format(format_age(age))
            rects.append(
                self._get_label_rect(painter, years, text, rects[-1].right() if rects else 0)
            )
            painter.fillRect(QRectF(self._slider.map_value_to_x(years) - 1, 0, 2, 4), color)
            painter.drawText(rects[-1], Qt.AlignmentFlag.AlignCenter, text)
        return rects

    def _get_label_rect(self, painter: QPainter, age: float, text: str, min_left: float) -> QRectF:
        width = painter.fontMetrics().horizontalAdvance(text) + _LABEL_PADDING_PX
        left = min(self._slider.map_value_to_x(age) - width / 2, self.width() - width)
        return QRectF(max(min_left, left), _LABEL_TOP_PX, width, _LABEL_HEIGHT_PX)
