"""The tabbed column of input panels at the left of the workbench."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTabWidget, QWidget

from gui.widgets.factories import STRETCH, create_column, create_scroll_area, create_separator

_WIDTH_PX = 316
_MARGIN_PX = 10


class Inspector(QTabWidget):
    def __init__(self) -> None:
        super().__init__(documentMode=True, usesScrollButtons=False)
        self.setFixedWidth(_WIDTH_PX)
        self.tabBar().setObjectName("compact")  # Selects a rule in resources/style.qss.
        self.tabBar().setExpanding(True)

    def add_panels(self, title: str, first_panel: QWidget, *other_panels: QWidget) -> None:
        """Add a tab that has the panels in a column. It scrolls only in a small window."""
        items = [first_panel]
        for panel in other_panels:
            items += [create_separator(), panel]
        column = create_column(*items, STRETCH)
        column.setContentsMargins(_MARGIN_PX, 8, _MARGIN_PX, 0)
        scroll_area = create_scroll_area(column)
        scroll_area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.addTab(scroll_area, title)

    def show_panel(self, panel: QWidget) -> None:
        for index in range(self.count()):
            if (tab := self.widget(index)) and tab.isAncestorOf(panel):
                self.setCurrentIndex(index)
