"""The notice above the tabs that pins are outdated, with the button that remakes them."""

from PySide6.QtWidgets import QFrame

from engine.cases.publishing import describe_changed_facts
from gui.controllers.pins import PinController
from gui.session.session import Session
from gui.widgets.factories import create_button, create_label, create_row


class OutdatedBar(QFrame):
    """Hidden while no pin needs a remake."""

    def __init__(self, session: Session, pin_controller: PinController) -> None:
        super().__init__()
        self.setObjectName("warningBar")  # Selects a rule in resources/style.qss.
        self._session = session
        self._displayed_case = session.case
        self.message_label = create_label(wrap=True)
        self.remake_button = create_button(
            self.tr("Make again"),
            pin_controller.remake_outdated_pins,
            self.tr("Uses the new facts and the same settings. The old looks stay in the case."),
            role="primary",
        )
        self.setLayout(
            create_row(self.message_label, self.remake_button, grow=self.message_label, margin=6)
        )
        self.message_label.setContentsMargins(4, 0, 0, 0)
        self.hide()
        session.changed.connect(self._update_widgets)

    def _update_widgets(self) -> None:
        case = self._session.case
        if case is self._displayed_case:
            return  # Only a control changed, as on every frame of the timeline.
        self._displayed_case = case
        pins = case.list_pins_to_remake()
        self.setVisible(bool(pins))
        if not pins:
            return
        if len(pins) == 1:
            template = self.tr("A pinned look is outdated: {1}. Make it again to publish it.")
        else:
            template = self.tr(
                "{0} pinned looks are outdated: {1}. Make them again to publish them."
            )
        self.message_label.setText(
            template.format(len(pins), describe_changed_facts(case, pins[0]))
        )
