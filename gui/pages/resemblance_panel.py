"""The controls that move features toward the selected relative's."""

from PySide6.QtWidgets import QCheckBox, QGridLayout, QWidget

from engine.cases.relatives import Relative
from engine.relatives.parameters import (
    DEFAULT_AMOUNT,
    FEATURE_LABELS,
    FULL_AMOUNT_GAP_YEARS,
    MAX_AMOUNT,
    Resemblance,
)
from gui.session.session import Session
from gui.widgets.factories import (
    create_button,
    create_column,
    create_container,
    create_label,
    set_optional_text,
)
from gui.widgets.labeled_slider import LabeledSlider

_AMOUNT_STEP = 0.05
_CHECKBOX_COLUMN_COUNT = 3


class ResemblancePanel(QWidget):
    """The resemblance is on exactly while one or more features are checked."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._relative: Relative | None = None
        self.checkboxes = {
            feature: QCheckBox(self.tr(label)) for feature, label in FEATURE_LABELS.items()
        }
        grid = QGridLayout()
        grid.setSpacing(2)
        for index, checkbox in enumerate(self.checkboxes.values()):
            checkbox.clicked.connect(self._set_features)
            is_last = index == len(self.checkboxes) - 1
            grid.addWidget(checkbox, *divmod(index, _CHECKBOX_COLUMN_COUNT), 1, 2 if is_last else 1)
        self.amount_slider = LabeledSlider(
            self.tr("Amount from the relative"),
            (self.tr("The person's"), self.tr("Halfway")),
            (0, MAX_AMOUNT),
            _AMOUNT_STEP,
            lambda _amount: self._store_resemblance(),
        )
        self.amount_slider.set_value_silently(DEFAULT_AMOUNT)
        self.amount_slider.setToolTip(
            self.tr("The full amount applies from {} years after the photo.").format(
                FULL_AMOUNT_GAP_YEARS
            )
        )
        self._controls = create_container(create_column(grid, self.amount_slider))
        self.status_label = create_label(wrap=True)
        self.off_button = create_button(
            self.tr("Turn off"), lambda: session.set_controls(resemblance=None)
        )
        explanation = self.tr(
            "Off by default: in studies, blending in the parents made results over a long gap "
            "harder to recognise. Only the shape moves."
        )
        self.setLayout(
            create_column(
                create_label(self.tr("Features from the relative"), "heading"),
                create_label(explanation, "hint", wrap=True),
                self._controls,
                self.status_label,
                self.off_button,
            )
        )

    def show_relative(self, relative: Relative | None) -> None:
        self._relative = relative
        resemblance = self._session.controls.resemblance
        is_own = bool(resemblance and relative and resemblance.reference == relative.reference)
        features = resemblance.features if resemblance and is_own else ()
        for feature, checkbox in self.checkboxes.items():
            checkbox.setChecked(feature in features)
        if resemblance and is_own:
            self.amount_slider.set_value_silently(resemblance.amount)
        self.amount_slider.setEnabled(is_own)
        is_complete = bool(relative and relative.create_resemblance(("nose",), DEFAULT_AMOUNT))
        self._controls.setEnabled(is_complete)
        status = ""
        if resemblance and not (is_own and is_complete):
            status = self._describe_resemblance(resemblance)
        self.off_button.setVisible(bool(status))
        if not (status or is_complete):
            status = self.tr("This needs the relative's face, age and sex.")
        set_optional_text(self.status_label, status)

    def _describe_resemblance(self, resemblance: Resemblance) -> str:
        """Describe `resemblance`. One restored from a pin may have no relative in the case."""
        relatives = self._session.case.relatives
        titles = (item.title for item in relatives if item.reference == resemblance.reference)
        return self.tr("In use from {}: {}, {:.0%}.").format(
            next(titles, resemblance.reference.name),
            resemblance.describe_features(),
            resemblance.amount,
        )

    def _set_features(self) -> None:
        self._session.history.end_merging()
        self._store_resemblance()
        self._session.history.end_merging()

    def _store_resemblance(self) -> None:
        if self._relative:
            features = tuple(name for name, box in self.checkboxes.items() if box.isChecked())
            amount = self.amount_slider.get_value()
            resemblance = self._relative.create_resemblance(features, amount)
            self._session.set_controls(resemblance=resemblance)
