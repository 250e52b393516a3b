"""Resolve the arguments of `likeness train` into a validated `RunConfig`."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import torch
from pydantic import ValidationError

from engine.errors import UserError
from engine.models.header import LAYERED_ARCHITECTURES, read_header
from engine.models.library import SHIPPED_MODELS, get_model_path
from training.batch_size import select_batch_size
from training.config import ABLATIONS, RunConfig
from training.pretrained.facenet import resolve_facenet_path
from training.run_directory import RunDirectory

_IMMUTABLE_KEYS = ("family", "preset", "seed", "without", "start_from", "onlooker", "label_rules")


def resolve_run_config(
    arguments: Namespace, run_directory: RunDirectory, device: torch.device
) -> RunConfig:
    """Merge, in order of precedence, `arguments`, the stored config and the recipe's defaults."""
    stored_values = _read_stored_values(run_directory, arguments.resume)
    requested_values = _get_requested_values(arguments)
    if stored_values:
        _validate_resume(requested_values, stored_values, run_directory.path)
    try:
        config = RunConfig.model_validate(stored_values | requested_values)
    except ValidationError as error:
        detail = error.errors()[0]
        raise UserError(
            f"--{detail['loc'][0]} {detail['input']} is invalid. {detail['msg']}."
        ) from error
    _validate_recipe_support(config)
    overrides = dict(arguments.set)
    if not stored_values:
        _select_network(config)
        # A later item takes precedence, also where `--set` uses the field name.
        overrides = {"batch": select_batch_size(config.hyperparameters, device)} | overrides
    config.hyperparameters = config.hyperparameters.copy_with_overrides(overrides)
    if not (config.steps or config.minutes):
        config.steps = config.hyperparameters.default_steps
    return config


def _select_network(config: RunConfig) -> None:
    """Give a new run the network of its initial model, or else its recipe's latest one."""
    recipe_key = config.family, config.preset
    if config.initial_model:
        header = read_header(get_model_path(config.initial_model))
        config.ablations = config.ablations or header.ablations
        if (header.family, header.preset) == recipe_key:
            config.architecture = header.architecture
    elif config.preset == "tuned" and config.family in LAYERED_ARCHITECTURES:
        config.architecture = LAYERED_ARCHITECTURES[config.family]


def _read_stored_values(run_directory: RunDirectory, is_resume: bool) -> dict[str, Any]:
    if run_directory.is_empty():
        return {}
    if not is_resume:
        raise UserError(
            f"--out {run_directory.path} is not empty. Add --resume, or choose another directory."
        )
    return run_directory.read_config().model_dump()


def _get_requested_values(arguments: Namespace) -> dict[str, Any]:
    """Return the options that were given, by stored key.

    Paths become absolute, so that the run resumes from any working directory.
    """
    initial_model = arguments.start_from
    if initial_model and initial_model not in SHIPPED_MODELS:
        initial_model = str(Path(initial_model).absolute())
    values = {
        "family": arguments.family,
        "preset": arguments.preset,
        "without": tuple(sorted(set(arguments.without or ()))) or None,
        "data": [path.absolute() for path in arguments.data],
        "label_rules": arguments.label_rules,
        "seed": arguments.seed,
        "ages": arguments.ages,
        "groups": tuple(sorted(set(arguments.groups or ()))) or None,
        "start_from": initial_model,
        "guide": arguments.guide and arguments.guide.absolute(),
        "growth": arguments.growth and arguments.growth.absolute(),
        "facenet": resolve_facenet_path(arguments),
        "onlooker": arguments.onlooker,
    }
    requested_values = {key: value for key, value in values.items() if value is not None}
    if arguments.steps is not None or arguments.minutes is not None:
        # Either option replaces both stored durations.
        requested_values |= {"steps": arguments.steps, "minutes": arguments.minutes}
    return requested_values


def _validate_resume(
    requested_values: dict[str, Any], stored_values: dict[str, Any], run_path: Path
) -> None:
    if "facenet" in requested_values and not stored_values["facenet"]:
        raise UserError(f"{run_path} does not use FaceNet. Omit --facenet, or start a new run.")
    for key in _IMMUTABLE_KEYS:
        if requested_values.get(key, stored_values[key]) != stored_values[key]:
            raise UserError(
                f"The {key} of {run_path} is {stored_values[key]} and cannot change to "
                f"{requested_values[key]}. Start a new run."
            )


def _validate_recipe_support(config: RunConfig) -> None:
    recipe_name = f"{config.family} ({config.preset})"
    supported_ablations = ABLATIONS.get(config.family, ())
    if unknown_ablations := set(config.ablations) - set(supported_ablations):
        remedy = f"Use {' or '.join(supported_ablations)}" if supported_ablations else "Omit it"
        raise UserError(
            f"--without {min(unknown_ablations)} is not an ablation of {config.family}. {remedy}."
        )
    if config.has_dinov2_losses and not config.hyperparameters.supports_dinov2:
        raise UserError(f"--onlooker applies to cain (tuned), not to {recipe_name}. Omit it.")
    if config.age_group_starts and not config.hyperparameters.supports_age_groups:
        cause = (
            "it samples by sex, not by age group"
            if config.family == "munit"
            else "the network's inputs are the paper's four fixed age groups"
        )
        raise UserError(f"--groups does not apply to {recipe_name}, because {cause}. Omit it.")
