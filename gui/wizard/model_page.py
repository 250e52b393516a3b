"""The wizard page that selects the model family and its initial weights."""

from collections.abc import Callable

from PySide6.QtWidgets import QButtonGroup, QRadioButton, QWidget, QWizardPage

from gui.widgets.error_bar import ErrorBar
from gui.widgets.factories import STRETCH, create_column, create_container, create_label, create_row
from gui.wizard.request import FINE_TUNE, TrainingRequest

_DESCRIPTION_INDENT_PX = 20


class ModelPage(QWizardPage):
    def __init__(self, request: TrainingRequest) -> None:
        super().__init__()
        self.error_bar = ErrorBar()
        self.radio_buttons: dict[str, QRadioButton] = {}
        """Keyed by the value of `request.family` or `request.starting_point` that each selects."""
        families = {
            "cain": (
                "CAIN",
                self.tr("Ages a face. It is the default model, and draws the finest detail."),
            ),
            "aem": ("AEM", self.tr("Ages a face by another method, for a second opinion.")),
            "munit": (
                "MUNIT",
                self.tr("Shows a person as the other sex. It needs adults of both."),
            ),
        }
        starting_points = {
            FINE_TUNE: (
                self.tr("Fine-tune the shipped model"),
                self.tr("Best for most people. It adapts to your photos, and needs no download."),
            ),
            "tuned": (
                self.tr("Start fresh, with the tuned preset"),
                self.tr("It needs thousands of faces, and a few hours on a CPU."),
            ),
            "paper": (
                self.tr("Start fresh, as in the paper"),
                self.tr("For research. It needs a GPU, a large dataset and days."),
            ),
        }
        self.setLayout(
            create_column(
                self.error_bar,
                create_label(self.tr("Model"), "heading"),
                *self._create_radio_group(families, request.family, request.set_family),
                create_label(),
                create_label(self.tr("Starting point"), "heading"),
                *self._create_radio_group(
                    starting_points, request.starting_point, request.set_starting_point
                ),
                STRETCH,
                spacing=12,
            )
        )

    def _create_radio_group(
        self,
        choices: dict[str, tuple[str, str]],
        initial_value: str,
        on_selected: Callable[[str], None],
    ) -> list[QWidget]:
        """Return a radio button and a label for each `value: (title, description)` in `choices`."""
        button_group = QButtonGroup(self)
        widgets: list[QWidget] = []
        for index, (value, (title, description)) in enumerate(choices.items()):
            radio_button = QRadioButton(title)
            radio_button.setChecked(value == initial_value)
            radio_button.setAccessibleDescription(description)
            button_group.addButton(radio_button, index)
            self.radio_buttons[value] = radio_button
            description_label = create_label(description, "hint", wrap=True)
            # The style sheet overrides the label's own indent.
            description_row = create_row(description_label)
            description_row.setContentsMargins(_DESCRIPTION_INDENT_PX, 0, 0, 0)
            widgets.append(
                create_container(create_column(radio_button, description_row, spacing=2))
            )

        def report_selection(index: int, is_checked: bool) -> None:
            if is_checked:
                on_selected(list(choices)[index])

        button_group.idToggled.connect(report_selection)
        return widgets
