"""The toolbar: the commonest actions of the menus, and the workbench's tabs."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSizePolicy, QToolBar, QToolButton, QWidget

from gui.menus import Menus
from gui.pages.workbench import Workbench
from gui.widgets.factories import ICON_SIZE


class Toolbar(QToolBar):
    def __init__(self, menus: Menus, workbench: Workbench) -> None:
        super().__init__(movable=False, iconSize=ICON_SIZE)
        self.setWindowTitle(self.tr("Toolbar"))
        # The toolbar has the only tab selector, so the context menu must not offer to hide it.
        self.toggleViewAction().setVisible(False)
        self.addActions([menus.open_action, menus.save_action])
        self.addSeparator()
        self.addActions([menus.undo_action, menus.redo_action])
        self.addSeparator()
        self.addActions([menus.batch_action, menus.guide_action])
        self._add_stretch()
        self.addActions(menus.tab_actions)
        for action in menus.tab_actions:
            button = self.widgetForAction(action)
            assert isinstance(button, QToolButton)
            button.setObjectName("tab")  # Selects a rule in resources/style.qss.
            button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self._add_stretch()
        for push_button, action in (
            (workbench.pin_button, menus.pin_action),
            (workbench.save_button, menus.save_picture_action),
        ):
            push_button.setToolTip(action.toolTip())
            self.addWidget(push_button)

    def _add_stretch(self) -> None:
        spacer = QWidget()
        spacer.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.addWidget(spacer)
