"""A dismissible bar that shows an error message."""

from PySide6.QtWidgets import QFrame

from gui.widgets.factories import create_button, create_label, create_row


class ErrorBar(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("errorBar")  # Selects a rule in resources/style.qss.
        self.message_label = create_label(wrap=True)
        dismiss_button = create_button(self.tr("Dismiss"), lambda: self.show_message(""))
        self.setLayout(
            create_row(self.message_label, dismiss_button, grow=self.message_label, margin=6)
        )
        self.hide()

    def show_message(self, message: str) -> None:
        """Show `message`, or hide the bar if it is empty."""
        self.message_label.setText(message)
        self.setVisible(bool(message))
