"""The base of all GAN recipes: a generator, its EMA and a discriminator."""

import copy
from collections.abc import Mapping
from functools import cached_property
from typing import Any, override

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.swa_utils import get_ema_multi_avg_fn

from engine.arrays import ImageArray
from engine.errors import UserError
from engine.models.base import Generator
from engine.models.face_analyzer import FaceAnalyzer
from engine.models.library import get_model_path
from engine.models.procedural.base import PriorBasedGenerator
from engine.models.registry import (
    load_face_analyzer,
    load_face_analyzer_weights,
    load_growth_prior_weights,
)
from engine.models.serialization import load_weights, read_weights
from engine.models.shared_tensors import FACE_ANALYZER_PREFIX
from engine.models.tensor_names import to_stored_names
from training import distributed
from training.config.recipes import AdversarialConfig, TunedConfig
from training.data.loader import StepDataset, StepLoader
from training.data.samplers import PairSampler
from training.evaluation.features import FeatureExtractor
from training.evaluation.validation import compute_validation_metrics, render_sample_sheet
from training.recipes.base import Losses, Recipe, TrainingContext, get_trainable_parameters

DISCRIMINATOR_LOSS_NAME = "critic"
_LEARNING_RATE_RAMP_STEPS = 30
_DECAY_START_FRACTION = 0.6


class AdversarialRecipe[G: Generator[Any]](Recipe):
    config: AdversarialConfig

    def __init__(
        self,
        context: TrainingContext,
        generator: G,
        discriminator: nn.Module,
        betas: tuple[float, float],
    ) -> None:
        super().__init__(context)
        self.generator = generator
        self.face_analyzer: FaceAnalyzer
        if isinstance(generator, PriorBasedGenerator):
            self.face_analyzer = generator.face_analyzer
        else:
            # Validation and the identity loss need one. It is checkpointed, so that resuming
            # does not depend on the shipped weights.
            self.face_analyzer = FaceAnalyzer().requires_grad_(False)
            self.register_modules(face_analyzer=self.face_analyzer)
        if not self.is_resumed:
            self._load_initial_weights()
        self.ema_generator = copy.deepcopy(generator).eval()
        self.register_modules(
            generator=generator, ema_generator=self.ema_generator, discriminator=discriminator
        )
        for name in ("generator", "discriminator"):
            parameters = get_trainable_parameters(self.modules[name])
            self.optimizers[name] = torch.optim.Adam(parameters, betas=betas, fused=True)
        self.loss_weights = self.config.to_stored_values()

    def _load_initial_weights(self) -> None:
        run_config = self.run_config
        if run_config.initial_model:
            path = get_model_path(run_config.initial_model)
            header, tensors = read_weights(path)
            if header.architecture != run_config.architecture:
                raise UserError(
                    f"--start-from {path.name} is a {header.family} model with the {header.preset} "
                    f"preset. Use a model of architecture {run_config.architecture}."
                )
            load_weights(self.generator, tensors, path)
        if not isinstance(self.generator, PriorBasedGenerator):
            load_face_analyzer_weights(self.face_analyzer, run_config.face_analyzer_path)
            return
        if run_config.face_analyzer_path or not run_config.initial_model:
            load_face_analyzer_weights(self.face_analyzer, run_config.face_analyzer_path)
        if run_config.growth_prior_path or not run_config.initial_model:
            load_growth_prior_weights(self.generator.growth_prior, run_config.growth_prior_path)

    @override
    def restore_modules(self, tensors: Mapping[str, Tensor]) -> None:
        has_face_analyzer = any(name.startswith(FACE_ANALYZER_PREFIX) for name in tensors)
        if "face_analyzer" in self.modules and not has_face_analyzer:
            # A format 1 checkpoint of a paper preset omits it; that run used the shipped one.
            shipped_tensors = load_face_analyzer().state_dict(prefix=FACE_ANALYZER_PREFIX)
            tensors = {**tensors, **to_stored_names(shipped_tensors)}
        super().restore_modules(tensors)

    def create_loader[Batch](self, sampler: PairSampler[Batch]) -> StepLoader[Batch]:
        config = self.config
        dataset = StepDataset(
            sampler,
            batch_size=config.batch_size,
            degradation_probability=(
                config.degradation_probability if isinstance(config, TunedConfig) else 0
            ),
            seed=self.run_config.seed,
            rank=distributed.get_rank(),
        )
        return StepLoader(dataset, self.device.torch_device)

    def update_generator(self, losses: Losses, step: int, rate_factor: float = 1.0) -> None:
        """Take one optimizer step on the weighted sum of `losses`, and update the EMA."""
        ema_steps = self.config.ema_steps
        if self.run_config.initial_model:
            # Model files have no discriminator. A new one gives harmful gradients until it has
            # warmed up, and remains weaker than the one that trained the initial model.
            if step < self.config.warmup_steps:
                return
            rate_factor *= self.config.fine_tuning_learning_rate_factor
        else:
            # EMA warm-up: cap the window, so that the random initialization decays quickly.
            ema_steps = min(ema_steps, 1 + step / 10)
        weighted_losses = [self.loss_weights[name] * loss for name, loss in losses.items()]
        self.compute_gradients("generator", torch.stack(weighted_losses).sum())
        self.step_optimizer("generator", rate_factor * self.config.learning_rate)
        self._update_ema(decay=1 - 1 / ema_steps)

    def update_discriminator(self, loss: Tensor, rate_factor: float = 1.0) -> None:
        self.compute_gradients("discriminator", loss)
        self.step_optimizer("discriminator", rate_factor * self.config.discriminator_learning_rate)

    def update_simultaneously(
        self, generator_losses: Losses, discriminator_loss: Tensor, step: int, rate_factor: float
    ) -> Losses:
        """Update both networks from one forward pass, which saves a third of the computation."""
        self.compute_gradients("discriminator", discriminator_loss, retain_graph=True)
        self.update_generator(generator_losses, step, rate_factor)
        self.step_optimizer("discriminator", rate_factor * self.config.discriminator_learning_rate)
        return generator_losses | {DISCRIMINATOR_LOSS_NAME: discriminator_loss}

    @torch.no_grad()
    def _update_ema(self, decay: float) -> None:
        ema_parameters: list[Tensor] = [*get_trainable_parameters(self.ema_generator)]
        parameters: list[Tensor] = [*get_trainable_parameters(self.generator)]
        get_ema_multi_avg_fn(decay)(ema_parameters, parameters, None)
        # Batch norm statistics are already moving averages, so they are copied.
        for ema_module, module in zip(
            self.ema_generator.modules(), self.generator.modules(), strict=True
        ):
            if isinstance(module, nn.BatchNorm2d):
                for ema_buffer, buffer in zip(ema_module.buffers(), module.buffers(), strict=True):
                    ema_buffer.copy_(buffer)

    @override
    def export_weights(self) -> Mapping[str, Tensor]:
        return self.ema_generator.state_dict()

    @override
    def render_samples(self) -> ImageArray:
        age_range = self.compute_age_range()
        return render_sample_sheet(
            self.ema_generator, self.validation_faces, age_range, self.device
        )

    @override
    def compute_metrics(self) -> dict[str, float]:
        return compute_validation_metrics(
            self.ema_generator,
            self.validation_faces,
            self.compute_age_range(),
            self.feature_extractor,
        )

    @cached_property
    def feature_extractor(self) -> FeatureExtractor:
        return FeatureExtractor(self.device, self.face_analyzer, self.run_config.facenet_path)


def compute_rate_factor(config: TunedConfig, step: int, fraction: float) -> float:
    """Return the learning rate relative to its peak: linear ramp-up, plateau, linear decay."""
    decay = np.interp(fraction, (_DECAY_START_FRACTION, 1), (1, config.final_learning_rate_factor))
    return float(min((step + 1) / _LEARNING_RATE_RAMP_STEPS, decay))
