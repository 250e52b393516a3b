"""The wizard's entries, and the `likeness train` arguments that start or resume a run."""

from dataclasses import dataclass, field
from pathlib import Path

from training.config import RecipeConfig, get_recipe_config_class
from training.run_directory import RunDirectory

FINE_TUNE = "shipped"
"""The starting point that fine-tunes the family's shipped model with the tuned preset."""


@dataclass
class TrainingRequest:
    family: str = "cain"
    starting_point: str = FINE_TUNE
    """`FINE_TUNE`, or the name of a preset to train from random initialization."""
    dataset_paths: list[Path] = field(default_factory=list)
    has_numbered_ages: bool = False
    """Whether directories that are named with a number are ages."""
    group_starts: list[int] = field(default_factory=list)
    device: str = "auto"
    ablation: str = ""
    facenet_path: Path | None = None
    should_download_facenet: bool = False
    overrides: dict[str, float] = field(default_factory=dict)
    """The edited hyperparameters, keyed by their `--set` names."""

    @property
    def is_fine_tuning(self) -> bool:
        return self.starting_point == FINE_TUNE

    @property
    def config_class(self) -> type[RecipeConfig]:
        preset = "tuned" if self.is_fine_tuning else self.starting_point
        return get_recipe_config_class(self.family, preset)

    @property
    def supports_groups(self) -> bool:
        return self.config_class.supports_age_groups

    @property
    def supports_facenet(self) -> bool:
        return self.family == "aem"

    def set_family(self, family: str) -> None:
        self.family = family
        self._clear_recipe_entries()

    def set_starting_point(self, starting_point: str) -> None:
        self.starting_point = starting_point
        self._clear_recipe_entries()

    def validate_overrides(self) -> None:
        """Raise `UserError` if a value in `overrides` is invalid for the recipe."""
        self.config_class.create_default().copy_with_overrides(self.overrides)

    def build_data_argv(self) -> list[object]:
        """Return the arguments that `likeness scan` and `likeness train` share."""
        return [*self.dataset_paths, *(["--numbered-ages"] if self.has_numbered_ages else [])]

    def build_argv(self, *, is_timing_run: bool = False) -> list[object]:
        """Return the arguments of `likeness train`, except for `--minutes` and `--out`.

        A timing run omits `--start-from`, because the warm-up steps of fine-tuning update only
        the discriminator and so are faster than the later steps.
        """
        argv = ["train", self.family, *self.build_data_argv(), "--device", self.device]
        if not self.is_fine_tuning:
            argv += ["--preset", self.starting_point]
            if self.ablation:
                argv += ["--without", self.ablation]
        elif not is_timing_run:
            argv += ["--start-from", self.family]
        if self.supports_groups and self.group_starts:
            argv += ["--groups", *self.group_starts]
        if self.supports_facenet and self.should_download_facenet:
            argv.append("--download-facenet")
        elif self.supports_facenet and self.facenet_path:
            argv += ["--facenet", self.facenet_path]
        return [*argv, *_format_overrides(self.overrides)]

    def _clear_recipe_entries(self) -> None:
        self.ablation = ""
        self.overrides = {}


def get_run_device(run: RunDirectory) -> str:
    """Return the value of `--device`. A run that was on the CPU stays on the CPU."""
    return "cpu" if run.read_state().device.startswith("CPU") else "auto"


def build_resume_argv(run: RunDirectory, *, halve_batch_and_rate: bool = False) -> list[object]:
    config = run.read_config()
    device = get_run_device(run)
    argv: list[object] = ["train", config.family, *config.dataset_paths, "--device", device]
    argv += ["--out", run.path, "--resume"]
    if halve_batch_and_rate:
        # The batch size must remain even and at least 2.
        batch_size = max(2, config.hyperparameters.batch_size // 4 * 2)
        learning_rate = config.hyperparameters.learning_rate / 2
        argv += _format_overrides({"batch": batch_size, "rate": learning_rate})
    return argv


def _format_overrides(overrides: dict[str, float]) -> list[str]:
    return [f"--set={name}={value}" for name, value in overrides.items()]
