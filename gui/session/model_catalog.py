"""The installed models, shipped and imported."""

from dataclasses import replace

from engine.cases.controls import DEFAULT_CONTROLS, ControlValues
from engine.models.library import ModelInfo, list_models


class ModelCatalog:
    """The result of one scan of the model directories."""

    def __init__(self) -> None:
        self.models = list_models()

    def get_model(self, name: str) -> ModelInfo:
        [model] = [model for model in self.models if model.name == name]
        return model

    def get_aging_models(self, from_age: float) -> list[ModelInfo]:
        """Return the aging models whose age range includes `from_age`."""
        return [model for model in self.models if model.supports_age(from_age)]

    def get_titles(self, *, translate_sex: bool) -> dict[str, str]:
        """Return {name: title} of the sex translators if `translate_sex`, else of the others."""
        return {
            model.name: model.title
            for model in self.models
            if model.is_sex_translator == translate_sex
        }

    def convert_to_titles(self, controls: ControlValues) -> ControlValues:
        """Return `controls` for storing: an imported model's name is a path on this computer."""
        return controls.replace_models({model.name: model.title for model in self.models})

    def convert_to_names(self, controls: ControlValues) -> ControlValues:
        """Reverse `convert_to_titles`, for the models that are installed."""
        return controls.replace_models({model.title: model.name for model in self.models[::-1]})

    def replace_missing_models(self, controls: ControlValues) -> ControlValues:
        """Return `controls` with the default in place of each model that is not installed."""
        names = {model.name for model in self.models}
        if controls.model not in names:
            controls = replace(controls, model=DEFAULT_CONTROLS.model)
        if controls.translator_model not in names:
            controls = replace(controls, translator_model=DEFAULT_CONTROLS.translator_model)
        return controls
