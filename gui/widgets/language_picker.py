"""The choice of one language or two for exports."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from engine.cases.poster import LANGUAGE_NAMES
from engine.languages import ENGLISH, Languages
from gui.widgets.factories import create_column, create_combo, create_label, create_row


class LanguagePicker(QWidget):
    languages_changed = Signal()
    """Emitted when the user changes the choice."""

    def __init__(self) -> None:
        super().__init__()
        names: dict[str, str] = {code: self.tr(name) for code, name in LANGUAGE_NAMES.items()}
        self.first_combo = create_combo(names, self.tr("First language"))
        self.second_combo = create_combo(
            {"": self.tr("No other")} | names, self.tr("Second language")
        )
        self.notice_label = create_label(
            self.tr("The translations are model-made. Have a speaker check them."),
            "small",
            wrap=True,
        )
        for combo in (self.first_combo, self.second_combo):
            combo.activated.connect(self._commit_choice)
        combo_row = create_row(self.first_combo, self.second_combo, spacing=4)
        self.setLayout(create_column(combo_row, self.notice_label, spacing=2))
        self.set_languages(ENGLISH)

    @property
    def languages(self) -> Languages:
        codes = self.first_combo.currentData(), self.second_combo.currentData()
        return tuple(dict.fromkeys(filter(None, codes)))

    def set_languages(self, languages: Languages) -> None:
        for combo, code in zip(
            (self.first_combo, self.second_combo), (*languages, ""), strict=False
        ):
            combo.setCurrentIndex(combo.findData(code))

    def _commit_choice(self) -> None:
        self.set_languages(self.languages)  # Clears a second language that equals the first.
        self.languages_changed.emit()
