"""Combo boxes that appear in more than one page or dialog."""

from PySide6.QtCore import QCoreApplication
from PySide6.QtWidgets import QComboBox

from gui.widgets.factories import create_combo


def create_framing_combo() -> QComboBox:
    return create_combo(
        {
            "portrait": QCoreApplication.translate("combos", "Head and shoulders"),
            "photo": QCoreApplication.translate("combos", "Whole photo"),
        }
    )


def create_device_combo() -> QComboBox:
    return create_combo(
        {
            "auto": QCoreApplication.translate("combos", "GPU, if there is one"),
            "cpu": QCoreApplication.translate("combos", "CPU only"),
        }
    )
