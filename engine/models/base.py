"""The base classes of all generators: encode a face once, then decode many edits from it."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass, fields, replace
from typing import Self

import torch
from torch import Tensor, nn

from engine.faces.alignment import MARGIN_PX

type Ablations = Collection[str]
"""The names of the components that an ablation study omits."""


@dataclass(frozen=True, eq=False)
class Latent:
    """An encoder's output. Each field is a batch-first tensor, a nested `Latent` or None."""

    def expand_batch(self, batch_size: int) -> Self:
        """Return a view of this single-sample latent with `batch_size` identical samples."""
        expanded: dict[str, Tensor | Latent] = {}
        for field in fields(self):
            value = getattr(self, field.name)
            if isinstance(value, Latent):
                expanded[field.name] = value.expand_batch(batch_size)
            elif value is not None:
                expanded[field.name] = value.expand(batch_size, *value.shape[1:])
        return replace(self, **expanded)


class Generator[L: Latent](nn.Module, ABC):
    @abstractmethod
    def encode(self, frames: Tensor, valid_mask: Tensor) -> L:
        """Return the latent of `frames` (N, 3, 256, 256), whose values are in [0, 1].

        `valid_mask` (N, 1, 256, 256) is 1 for pixels inside the photo and 0 for padding.
        """

    def encode_extended_frames(self, extended_frames: Tensor, valid_mask: Tensor) -> L:
        """Return the latent of frames with a margin of `MARGIN_PX`, which only inference has."""
        return self.encode(crop_margin(extended_frames), crop_margin(valid_mask))

    def fold_layers(self) -> None:
        """Merge consecutive linear layers for inference. The result cannot be trained or saved."""

    def get_quantizable_layers(self) -> list[nn.Conv2d]:
        """Return the layers that are slow in float32, and whose int8 error is invisible."""
        return []

    def set_dtype(self, dtype: torch.dtype) -> None:
        """Convert the layers to `dtype`. Buffers hold geometry, so they stay in float32."""
        for module in self.modules():
            if isinstance(module, nn.Conv2d | nn.ConvTranspose2d | nn.Linear | nn.GRUCell):
                module.to(dtype)


def crop_margin(extended_frames: Tensor) -> Tensor:
    return extended_frames[..., MARGIN_PX:-MARGIN_PX, MARGIN_PX:-MARGIN_PX].contiguous()
