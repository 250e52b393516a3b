"""A one-line summary of warnings, which expands to their full text."""

from collections.abc import Sequence
from typing import override

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QToolButton

from gui.icons import get_icon
from gui.widgets.elided_label import ElidedLabel
from gui.widgets.factories import create_button, create_label, create_row, set_plain_tooltip

_CONTROLS_WIDTH_PX = 90  # The icon, the button and the margins.
_MIN_HEIGHT_PX = 25  # With or without the button.


class WarningBar(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("warningBar")  # Selects a rule in resources/style.qss.
        self.setMinimumHeight(_MIN_HEIGHT_PX)
        self._is_expanded = False
        self.summary_label = ElidedLabel()
        self.details_label = create_label(wrap=True)
        self.expand_button = create_button("", self._toggle_details, role="link")
        icon = QToolButton()  # Unlike a QLabel's pixmap, a button's icon follows the theme.
        icon.setIcon(get_icon("alert-outline", "on_caution"))
        icon.setText(self.tr("Warning"))
        icon.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        icon.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        labels = create_row(self.summary_label, self.details_label)
        layout = create_row(icon, labels, self.expand_button, grow=labels, spacing=6)
        layout.setContentsMargins(8, 2, 6, 2)
        self.setLayout(layout)
        self._update_expansion()
        self.hide()

    def show_warnings(self, warnings: Sequence[str]) -> None:
        """Show `warnings`, or hide the bar if there are none."""
        details = "\n".join(warnings)
        if details != self.details_label.text():
            # A warning's first sentence names the problem, and the others give the remedy.
            problems = [warning.split(". ")[0].rstrip(".") + "." for warning in warnings]
            self.summary_label.setText("   ".join(problems if len(warnings) > 1 else warnings))
            set_plain_tooltip(self.summary_label, details)
            self.details_label.setText(details)
        self.setVisible(bool(warnings))
        self._update_expansion()

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        self._update_expansion()

    def _toggle_details(self) -> None:
        self._is_expanded = not self._is_expanded
        self._update_expansion()

    def _update_expansion(self) -> None:
        self.summary_label.setVisible(not self._is_expanded)
        self.details_label.setVisible(self._is_expanded)
        summary = self.summary_label.text()
        is_elided = (
            self.fontMetrics().horizontalAdvance(summary) > self.width() - _CONTROLS_WIDTH_PX
        )
        has_more = is_elided or summary != self.details_label.text()
        self.expand_button.setVisible(self._is_expanded or has_more)
        self.expand_button.setText(self.tr("Less") if self._is_expanded else self.tr("More"))
