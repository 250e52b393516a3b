"""The interface between the training loop and each architecture."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from engine.ages import MAX_AGE
from engine.arrays import ImageArray
from engine.devices import Device
from engine.models.layers import move_to_device
from engine.models.tensor_names import from_stored_names
from training import distributed
from training.config import RecipeConfig, RunConfig
from training.data.cache import AlignedFaces

type Losses = dict[str, Tensor]


@dataclass(frozen=True)
class TrainingContext:
    run_config: RunConfig
    training_faces: AlignedFaces
    validation_faces: AlignedFaces
    """Equal to `training_faces` if the dataset is too small to split."""
    device: Device
    is_resumed: bool = False
    """If True, a checkpoint will supply all weights, so the recipe must not read initial ones."""


class Recipe(ABC):
    config: RecipeConfig
    """A subclass narrows this annotation to its own config class."""

    def __init__(self, context: TrainingContext) -> None:
        self.run_config = context.run_config
        self.config = context.run_config.hyperparameters
        self.training_faces = context.training_faces
        self.validation_faces = context.validation_faces
        self.device = context.device
        self.is_resumed = context.is_resumed
        self.modules = nn.ModuleDict()
        """Every module that the checkpoint stores."""
        self.optimizers: dict[str, torch.optim.Optimizer] = {}
        """Keyed like `modules`."""

    @abstractmethod
    def train_step(self, step: int, fraction: float, rng: np.random.Generator) -> Losses:
        """Train on one batch and return its losses. `fraction` of the run is complete.

        All randomness must derive from `step`, `rng` or torch's global RNG, which the loop seeds
        for each step, so that a resumed run equals an uninterrupted one.
        """

    @abstractmethod
    def render_samples(self) -> ImageArray:
        """Return a contact sheet of the current model's output for a fixed set of faces."""

    @abstractmethod
    def export_weights(self) -> Mapping[str, Tensor]:
        """Return the tensors of the model file."""

    def prepare_training(self) -> None:  # noqa: B027
        """Compute whatever depends on the weights. It is called after they are loaded."""

    def compute_metrics(self) -> dict[str, float]:
        """Return the metrics on `validation_faces`."""
        return {}

    def compute_age_range(self) -> tuple[float, float]:
        """Return the range of the training ages, widened to multiples of 5 years."""
        ages = self.training_faces.ages
        min_age = np.floor(ages.min() / 5) * 5
        max_age = np.ceil(ages.max() / 5) * 5
        return min(float(min_age), MAX_AGE), float(np.clip(max_age, 5, MAX_AGE))

    def register_modules(self, **modules: nn.Module) -> None:
        """Add `modules` to the checkpoint, and move all registered modules to the device."""
        self.modules.update(modules)
        move_to_device(self.modules, self.device.torch_device)

    def restore_modules(self, tensors: Mapping[str, Tensor]) -> None:
        """Load `modules` from a checkpoint's `tensors`, which are keyed by stored name."""
        self.modules.load_state_dict(from_stored_names(tensors, self.modules.state_dict()))

    def compute_gradients(
        self, module_name: str, loss: Tensor, *inputs: Tensor, retain_graph: bool = False
    ) -> None:
        """Backpropagate to one module's parameters, averaged over the ranks, and to `inputs`."""
        parameters = self.optimizers[module_name].param_groups[0]["params"]
        torch.autograd.backward(loss, inputs=[*parameters, *inputs], retain_graph=retain_graph)
        distributed.average_gradients(parameters)

    def step_optimizer(self, module_name: str, learning_rate: float) -> None:
        """Apply one module's gradients, then clear them."""
        optimizer = self.optimizers[module_name]
        for group in optimizer.param_groups:
            group["lr"] = learning_rate
        optimizer.step()
        optimizer.zero_grad()


def get_trainable_parameters(module: nn.Module) -> list[nn.Parameter]:
    return [parameter for parameter in module.parameters() if parameter.requires_grad]
