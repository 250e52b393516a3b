"""The model card that a run writes into its model file."""

from engine.models.library import get_model_title
from training.config import RunConfig
from training.data.cache import AlignedFaces
from training.progress import TrainingProgress


def format_model_card(config: RunConfig, faces: AlignedFaces, progress: TrainingProgress) -> str:
    """Return Markdown. It omits directory names, because users share model files."""
    dataset_names = ", ".join(path.name for path in config.dataset_paths)
    details = ""
    if config.initial_model:
        details += f" Started from {get_model_title(config.initial_model)}."
    if config.ablations:
        details += f" Without {' and '.join(config.ablations)}."
    if config.family == "aem":
        identity_network = "FaceNet" if config.facenet_path else "the face analyser"
        details += f" Identity network: {identity_network}."
    titles = config.hyperparameters.get_titles()
    hyperparameters = "; ".join(
        f"{titles[name]} {value:g}"
        for name, value in config.hyperparameters.to_stored_values().items()
    )
    return (
        f"# {config.family}, {config.preset} preset\n\n"
        f"Data: {len(faces):,} faces aged {faces.ages.min():g} to {faces.ages.max():g}, from "
        f"{dataset_names}. Their terms apply, as do those of any weights that the run built on.\n\n"
        f"Training: {progress.step:,} steps, {progress.sample_count:,} faces seen.{details}\n\n"
        f"Settings: {hyperparameters}.\n"
    )
