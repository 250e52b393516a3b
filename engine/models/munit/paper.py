"""MUNIT with DIN and CBAM, `paper` preset. Sizes that the paper omits are the original MUNIT's."""

from dataclasses import dataclass
from typing import override

import torch
import torch.nn.functional as F
from torch import Tensor

from engine.models.aging import AgeCondition
from engine.models.base import Ablations
from engine.models.munit.base import SexTranslator, TranslatorLatent
from engine.models.munit.domains import Domains, MunitConfig
from engine.rendering.edit import Edit, create_residual_edit
from engine.rendering.tensor_ops import mask_invalid_pixels

_CONFIG = MunitConfig(
    in_channels=3,
    out_channels=3,
    content_widths=(64, 128, 256),
    style_widths=(64, 128, 256, 256, 256),
    style_pool_size=1,
    residual_block_count=4,
    outer_kernel_size=7,
    upsampler_kernel_size=5,
    mlp_width=256,
)
# The paper crops out the background. This preset masks it, which preserves frame coordinates.
_FACE_REGION = slice(48, 232), slice(48, 208)


@dataclass(frozen=True, eq=False)
class PaperMunitLatent(TranslatorLatent):
    """`encoder_input` is RGB in [-1, 1] and 0 outside `face_mask`, (N, 3, 256, 256)."""

    face_mask: Tensor
    """The valid pixels of the face region, (N, 1, 256, 256)."""


class PaperMunit(SexTranslator[PaperMunitLatent]):
    def __init__(self, ablations: Ablations = ()) -> None:
        super().__init__()
        self.domains = Domains(_CONFIG, ablations)

    @override
    def encode(self, frames: Tensor, valid_mask: Tensor) -> PaperMunitLatent:
        face_mask = torch.zeros_like(valid_mask)
        face_mask[:, :, *_FACE_REGION] = valid_mask[:, :, *_FACE_REGION]
        encoder_input = mask_invalid_pixels(frames, face_mask) * 2 - 1
        return PaperMunitLatent(encoder_input, face_mask)

    @override
    def apply_decoder_output(self, latent: PaperMunitLatent, decoder_output: Tensor) -> Tensor:
        return torch.tanh(decoder_output) * latent.face_mask

    @override
    def create_edit(
        self, latent: PaperMunitLatent, decoder_output: Tensor, condition: AgeCondition
    ) -> Edit:
        blurred_mask = F.avg_pool2d(latent.face_mask, 17, stride=1, padding=8)
        feather_mask = blurred_mask.mul(2).sub(1).relu()
        residual = (self.apply_decoder_output(latent, decoder_output) - latent.encoder_input) / 2
        return create_residual_edit(residual * feather_mask)
