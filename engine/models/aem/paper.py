"""The AEM generator, `paper` preset."""

from dataclasses import dataclass
from itertools import pairwise
from typing import override

import torch
from torch import Tensor, nn

from engine.models.aem.layers import create_editing_module, interpolate_age_groups
from engine.models.aging import AgeCondition, AgingGenerator
from engine.models.base import Ablations, Latent
from engine.rendering.edit import Edit, create_residual_edit
from engine.rendering.tensor_ops import downsample_2x, mask_invalid_pixels

AGE_GROUPS = ((21, 30), (31, 40), (41, 50), (51, 62))
WIDTHS = (3, 64, 128, 256, 512, 1024)
_GROUP_CENTER_AGES = tuple((min_age + max_age + 1) / 2 for min_age, max_age in AGE_GROUPS)


@dataclass(frozen=True, eq=False)
class PaperAemLatent(Latent):
    features: Tensor
    """The bottleneck, (N, 1024, 4, 4)."""
    reconstruction: Tensor
    """`features` decoded without editing: RGB in [0, 1], (N, 3, 128, 128)."""


class PaperAem(AgingGenerator[PaperAemLatent]):
    def __init__(self, ablations: Ablations = ()) -> None:
        super().__init__()
        self.encoder = nn.Sequential()
        for in_channels, out_channels in pairwise(WIDTHS):
            self.encoder.append(nn.Conv2d(in_channels, out_channels, 4, stride=2, padding=1))
            self.encoder.extend([nn.BatchNorm2d(out_channels), nn.LeakyReLU(0.2)])
        self.decoder = nn.Sequential()
        for in_channels, out_channels in pairwise(reversed(WIDTHS[1:])):
            self.decoder.append(
                nn.ConvTranspose2d(in_channels, out_channels, 4, stride=2, padding=1)
            )
            self.decoder.extend([nn.BatchNorm2d(out_channels), nn.ReLU()])
        self.output_conv = nn.ConvTranspose2d(WIDTHS[1], 3, 4, stride=2, padding=1)
        self.age_remover = create_editing_module(WIDTHS[-1], len(AGE_GROUPS), ablations)
        self.age_injector = create_editing_module(WIDTHS[-1], len(AGE_GROUPS), ablations)

    @override
    def encode(self, frames: Tensor, valid_mask: Tensor) -> PaperAemLatent:
        images = downsample_2x(mask_invalid_pixels(frames, valid_mask))
        features = self.encoder((images * 2 - 1).to(self.output_conv.weight.dtype))
        return PaperAemLatent(features, reconstruction=self.decode_features(features))

    def decode_features(self, features: Tensor) -> Tensor:
        """Return RGB images in [0, 1], shape (N, 3, 128, 128)."""
        return torch.tanh(self.output_conv(self.decoder(features)).float()) / 2 + 0.5

    @override
    def decode(self, latent: PaperAemLatent, condition: AgeCondition) -> Edit:
        device = latent.features.device
        source_code, target_code = condition.encode_ages(device, _GROUP_CENTER_AGES)
        age_invariant_features = self.age_remover(latent.features, source_code)
        aged_features = interpolate_age_groups(
            lambda group_code: self.age_injector(age_invariant_features, group_code), target_code
        )
        # The bottleneck blurs both images equally, so the blur cancels in the residual.
        residual = self.decode_features(aged_features) - latent.reconstruction
        return create_residual_edit(residual).scale(condition.compute_edit_strength(device))
