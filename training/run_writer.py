"""Write a run's outputs: the model file, checkpoint, sample sheets and stats."""

from engine.models.header import ModelHeader
from engine.models.serialization import write_weights
from training.checkpoint import save_checkpoint
from training.contact_sheets import write_contact_sheet
from training.model_card import format_model_card
from training.progress import TrainingProgress
from training.recipes.base import Recipe
from training.run_directory import RunDirectory
from training.stats_logger import DivergenceError, StatsLogger


class RunWriter:
    """Only rank 0 has one."""

    def __init__(
        self, recipe: Recipe, run_directory: RunDirectory, progress: TrainingProgress
    ) -> None:
        self._recipe = recipe
        self._run_directory = run_directory
        self._progress = progress
        self.stats_logger = StatsLogger(run_directory, recipe.run_config, recipe.device, progress)

    def start_run(self) -> None:
        """Discard output that is newer than the checkpoint. Validate an initial model at step 0."""
        self._run_directory.truncate_after_step(self._progress.step)
        if self._progress.step == 0 and self._recipe.run_config.initial_model:
            self._write_validation()

    def save_snapshot(self) -> None:
        """Replace the model file and checkpoint, unless a loss or weight is not finite."""
        recipe = self._recipe
        config = recipe.run_config
        self.stats_logger.flush_losses()
        # Model files store float16, which overflows before float32.
        if not all(weight.half().isfinite().all() for weight in recipe.modules.parameters()):
            raise DivergenceError("a weight", self._progress.step)
        header = ModelHeader(
            family=config.family,
            preset=config.preset,
            architecture=config.architecture,
            ablations=config.ablations,
            age_range=recipe.compute_age_range(),
            card=format_model_card(config, recipe.training_faces, self._progress),
        )
        write_weights(self._run_directory.model_file, header, recipe.export_weights())
        save_checkpoint(self._run_directory.checkpoint_file, recipe, self._progress)
        self._write_validation()

    def _write_validation(self) -> None:
        self.stats_logger.write_validation_metrics(self._recipe.compute_metrics())
        sample_file = self._run_directory.get_sample_file(self._progress.step)
        write_contact_sheet(sample_file, self._recipe.render_samples())
