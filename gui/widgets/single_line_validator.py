"""A validator for QLineEdit, which otherwise keeps pasted line breaks without showing them."""

import re
from typing import override

from PySide6.QtGui import QValidator

_CONTROL_CHARACTER = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")


class SingleLineValidator(QValidator):
    """Replaces each line break, tab or other control character with a space."""

    @override
    def validate(self, text: str, position: int) -> tuple[QValidator.State, str, int]:
        return QValidator.State.Acceptable, _CONTROL_CHARACTER.sub(" ", text), position
