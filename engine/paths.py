"""Paths of the bundled resources and of the per-user directories."""

import os
from pathlib import Path
from typing import Literal

from platformdirs import PlatformDirs

RESOURCE_DIRECTORY = Path(__file__).resolve().parent.parent / "resources"
WEIGHTS_DIRECTORY = RESOURCE_DIRECTORY / "weights"
ATTRIBUTE_WEIGHTS_DIRECTORY = WEIGHTS_DIRECTORY / "attributes"
DETECTOR_WEIGHTS_PATH = RESOURCE_DIRECTORY / "detector" / "mtcnn.safetensors"
SHAPE_MODEL_PATH = RESOURCE_DIRECTORY / "relatives" / "shape_model.safetensors"
SAMPLE_PHOTO_PATH = RESOURCE_DIRECTORY / "sample.jpg"
ICON_PATH = RESOURCE_DIRECTORY / "icon.svg"
MANUAL_DIRECTORY = RESOURCE_DIRECTORY.parent / "docs"
STYLE_SHEET_PATH = RESOURCE_DIRECTORY / "style.qss"

type UserDirectoryName = Literal[
    "faces", "logs", "models", "recovery", "runs", "settings", "downloads", "templates"
]


def get_user_directory(name: UserDirectoryName) -> Path:
    """Return the directory `name` under LIKENESS_HOME, or else at the platform's default path."""
    if home_directory := os.environ.get("LIKENESS_HOME"):
        return Path(home_directory).absolute() / name
    directories = PlatformDirs("Likeness", appauthor=False)
    if name == "logs":
        return directories.user_log_path
    if name == "faces":
        return directories.user_cache_path / name
    return directories.user_data_path / name
