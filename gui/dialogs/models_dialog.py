"""A dialog that lists, imports and removes models, and selects the inference device."""

from pathlib import Path

from PySide6.QtWidgets import QDialog, QListWidget, QWidget

from engine.io.atomic_write import translate_write_errors
from engine.models.library import ModelInfo, add_model, get_model_path
from gui.session.session import Session
from gui.settings import get_setting, open_settings
from gui.widgets.combos import create_device_combo
from gui.widgets.error_bar import ErrorBar
from gui.widgets.factories import (
    create_button,
    create_column,
    create_container,
    create_form,
    create_row,
)
from gui.widgets.markdown_view import MarkdownView
from gui.widgets.prompts import prompt_choice, prompt_open_file
from gui.workers.context import WorkerContext
from gui.workers.task import Task, create_single_step


def create_model_import_task(
    session: Session, model_path: Path, title: str, error_bar: ErrorBar
) -> Task:
    """Return a task that validates the file at `model_path` and copies it into the library."""

    def import_model(context: WorkerContext) -> str:
        pipeline = context.pipeline
        # Setting the device clears the model cache, in which a name may map to outdated weights.
        pipeline.set_device(pipeline.device)
        pipeline.get_model(str(model_path))  # Raises UserError if the file is invalid.
        return add_model(model_path, title)

    return Task(
        create_single_step(import_model),
        on_success=session.reload_models,
        on_failure=error_bar.show_message,
    )


class ModelsDialog(QDialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent)
        self.setWindowTitle(self.tr("Models and device"))
        self._session = session
        self._models: list[ModelInfo] = []

        self.error_bar = ErrorBar()
        self.model_list = QListWidget()
        self.model_list.setAccessibleName(self.tr("Models"))
        self.model_list.currentRowChanged.connect(self._show_model_card)
        self.card_view = MarkdownView(self.tr("The model's card"))
        self.import_button = create_button(self.tr("Import…"), self._prompt_import)
        self.remove_button = create_button(self.tr("Remove"), self._prompt_removal)
        self.device_combo = create_device_combo()
        self.device_combo.setCurrentIndex(self.device_combo.findData(get_setting("device", "auto")))
        self.device_combo.activated.connect(self._change_device)

        sidebar = create_column(
            self.model_list,
            create_row(self.import_button, self.remove_button),
            create_form({self.tr("&Device"): self.device_combo}),
        )
        body = create_row(create_container(sidebar, 260), self.card_view)
        self.setLayout(create_column(self.error_bar, body, grow=body, margin=8))
        self.resize(960, 600)
        session.changed.connect(self._update_model_list)
        self._update_model_list()

    def _update_model_list(self) -> None:
        if self._models is self._session.models:
            return
        self._models = self._session.models
        self.model_list.clear()
        for model in self._models:
            template = self.tr("{} (shipped)") if model.is_shipped else self.tr("{} (yours)")
            self.model_list.addItem(template.format(model.title))
        self.model_list.setCurrentRow(0)

    def _show_model_card(self, index: int) -> None:
        if 0 <= index < len(self._models):
            model = self._models[index]
            self.card_view.show_markdown(model.header.card)
            self.remove_button.setEnabled(not model.is_shipped)

    def _prompt_import(self) -> None:
        name_filter = self.tr("Models (*.safetensors)")
        prompt_open_file(self, self.tr("Import a model"), name_filter, self._import_model)

    def _import_model(self, path: Path) -> None:
        self.error_bar.show_message("")
        # Every training run writes model.safetensors, so the run directory gives the title.
        title = path.parent.name if path.stem == "model" else path.stem
        task = create_model_import_task(self._session, path, title, self.error_bar)
        self._session.worker.submit_task(task)

    def _prompt_removal(self) -> None:
        model = self._models[self.model_list.currentRow()]
        question = self.tr("Delete {}? Looks made with it stay, but can no longer be verified.")
        prompt_choice(
            self,
            question.format(model.title),
            {self.tr("Delete"): lambda: self._remove_model(model), self.tr("Cancel"): None},
        )

    def _remove_model(self, model: ModelInfo) -> None:
        def delete_model_file(_: WorkerContext) -> None:
            path = get_model_path(model.name)
            with translate_write_errors(path):
                path.unlink(missing_ok=True)

        task = Task(
            create_single_step(delete_model_file),
            on_success=self._session.reload_models,
            on_failure=self.error_bar.show_message,
        )
        self._session.worker.submit_task(task)

    def _change_device(self) -> None:
        open_settings().setValue("device", self.device_combo.currentData())
        self._session.worker.submit_task(Task(create_single_step(WorkerContext.change_device)))
