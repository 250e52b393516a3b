"""The tuned MUNIT generator for use with the attribute layers, which render the style."""

from dataclasses import replace
from typing import NamedTuple, override

import torch
from torch import Tensor

from engine.ages import SEXES
from engine.models.canonical_face import CANONICAL_FACE_PX, get_frame_coordinates, warp_to_face
from engine.models.munit.tuned import TunedMunit, TunedMunitLatent, create_lip_mask
from engine.rendering.edit import Edit
from engine.rendering.tensor_ops import apply_smoothstep, compute_luma


class _Target(NamedTuple):
    tone_scale: float
    flow_scale: float
    shadow_half_width_px: float
    """The lower face is not darkened within this distance of the midline."""


# The scales are the best of three settings for identity and classified sex.
# A woman's cheeks keep their contour shading. A man's whole jaw is left to the beard layer.
_TARGETS = {"female": _Target(1.05, 1.1, 30), "male": _Target(0.82, 1.0, 128)}


class LayeredMunit(TunedMunit):
    """It has the tensors and the recipe of `TunedMunit`, but decodes only the mean style.

    The decoder's 48 px maps render facial hair and make-up as smudges. `engine.grooming` maps the
    style vector to the targets of the beard and grooming layers instead.
    """

    @override
    def create_presentation_edit(
        self, latent: TunedMunitLatent, content: Tensor, sex_index: int, age: float, style: Tensor
    ) -> Edit:
        edit = self.translate_content(latent, content, sex_index, age, torch.zeros_like(style))
        target = _TARGETS[SEXES[1 - sex_index]]
        tones = _correct_tones(edit.tones, latent, target.shadow_half_width_px)
        return replace(edit, tones=target.tone_scale * tones, flow=target.flow_scale * edit.flow)


def _correct_tones(tones: Tensor, latent: TunedMunitLatent, half_width_px: float) -> Tensor:
    """Return `tones` without a beard shadow, gray patches or a change in the lips' brightness.

    The constants were chosen by eye.
    """
    x, y = get_frame_coordinates(CANONICAL_FACE_PX, tones.device)
    lips = create_lip_mask(CANONICAL_FACE_PX, tones.device)
    lower_face = apply_smoothstep((y[:, None] - 125) / 30)
    lower_face = lower_face * apply_smoothstep(1 + (half_width_px - abs(x - x.mean())) / 14)
    canonical_masks = torch.stack([lower_face, lips]).expand(len(tones), -1, -1, -1)
    masks = warp_to_face(canonical_masks, latent.face) / latent.face.skin_mask.clamp(min=1e-3)
    lower_face_mask, lip_mask = masks.chunk(2, dim=1)

    log_gain, log_saturation, offset = tones.split([1, 1, 3], dim=1)
    cheek_color = latent.canonical_face.cheek_color
    cheek_luma = compute_luma(cheek_color).clamp(min=1e-3)
    skin_log_gain = (log_gain.exp() + compute_luma(offset) / cheek_luma).log()
    darkening = (-skin_log_gain).relu()
    correction = torch.lerp(lower_face_mask * darkening, -skin_log_gain, lip_mask)
    skin_log_saturation = (log_saturation - 0.4 * correction).clamp(0, 0.12)
    log_saturation = torch.lerp(skin_log_saturation, log_saturation.clamp(max=0.05), lip_mask)
    # A darkened highlight is gray unless it receives the skin's chroma.
    chroma = (darkening - correction).relu().clamp(max=0.2) * (cheek_color - cheek_luma)
    offset = offset * correction.exp() + 2.5 * cheek_luma**2 * chroma
    return torch.cat([log_gain + correction, log_saturation, offset], dim=1)
