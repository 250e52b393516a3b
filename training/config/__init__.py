"""Typed configuration of a training run. This package imports no torch, so the GUI can use it."""

from training.config.recipes import ABLATIONS, RECIPE_CONFIGS, RecipeConfig, get_recipe_config_class
from training.config.run import FORMAT_VERSION, RunConfig

__all__ = [
    "ABLATIONS",
    "FORMAT_VERSION",
    "RECIPE_CONFIGS",
    "RecipeConfig",
    "RunConfig",
    "get_recipe_config_class",
]
