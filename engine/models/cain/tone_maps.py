"""Conversion of the tuned CAIN decoder's raw outputs to constrained tone maps.

The maps change brightness and saturation, and add color only along the skin's hue, so the
generator cannot tint a photo. Tone channels are log gain, log saturation and offset.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from engine.models.aging import AgeCondition
from engine.models.procedural.base import ProceduralLatent
from engine.rendering.tensor_ops import blur_binomial, downsample_4x, upsample_2x, upsample_by
from engine.transfers import get_constant

# The change of each tone channel for a decoder output of 1.
_SKIN_TONE_SCALES = (0.25, 0.08, 0.03)
_HAIR_TONE_SCALES = (0.4, 0.3, 0.02)


def compute_tone_residuals(
    latent: ProceduralLatent,
    condition: AgeCondition,
    hair_output: Tensor,
    skin_output: Tensor,
    fine_output: Tensor,
) -> tuple[Tensor, Tensor]:
    """Return the tones (N, 3, 128, 128) and detail gain (N, 1, 256, 256) to add to the prior.

    `hair_output` (N, 3, 32, 32) and `skin_output` (N, 3, 64, 64) hold tone channels.
    `fine_output` (N, 5, 128, 128) holds four subpixels of log gain, then an offset.
    """
    device = skin_output.device
    hair_matte = latent.appearance.hair_matte
    subpixel_gain, fine_offset = fine_output.split([4, 1], dim=1)
    hair_tones = _scale_channels(hair_output, _HAIR_TONE_SCALES)
    hair_tones = upsample_by(hair_tones, 4)
    log_gain, log_saturation, offset = skin_output.split(1, dim=1)
    # Low-pass filter the saturation: small desaturated patches resemble bruises.
    log_saturation = blur_binomial(downsample_4x(log_saturation))
    log_saturation = upsample_by(log_saturation, 8)
    skin_tones = torch.cat(
        [upsample_2x(log_gain), log_saturation, upsample_2x(offset) + fine_offset], dim=1
    )
    skin_tones = _scale_channels(skin_tones, _SKIN_TONE_SCALES)
    strength = latent.face.head_mask * condition.compute_edit_strength(device)
    tones = torch.addcmul(skin_tones, hair_tones, hair_matte) * strength

    detail_scale = strength * (1 - hair_matte) * _SKIN_TONE_SCALES[0]
    # The binomial filter is zero at a period of 2 px, which removes checkerboard artifacts.
    detail_gain = blur_binomial(F.pixel_shuffle(subpixel_gain * detail_scale, 2))
    detail_gain = blur_binomial(detail_gain).lerp(detail_gain, latent.appearance.sharpness)
    return _clamp_residuals(tones, detail_gain, latent, condition.compute_log_age_gap(device) < 0)


def colorize_offset(tones: Tensor, detail_gain: Tensor, latent: ProceduralLatent) -> Tensor:
    """Return `tones` (N, 3, 128, 128) with its offset expanded to RGB along the skin's hue.

    Without the hue, an offset, desaturated lips or a darkened highlight would appear blue.
    """
    appearance = latent.appearance
    log_gain, log_saturation, offset = tones.split(1, dim=1)
    highlight_darkening = F.relu(-(log_gain + detail_gain)).detach() * appearance.highlight_weight
    chroma_loss = -torch.expm1(log_saturation.clamp(max=0)) * appearance.luma
    chroma = (offset + 0.6 * chroma_loss) * latent.face.skin_mask
    chroma = chroma + 2.5 * highlight_darkening.clamp(max=0.25)
    return torch.cat([log_gain, log_saturation, offset + appearance.skin_hue * chroma], dim=1)


def _clamp_residuals(
    tones: Tensor, detail_gain: Tensor, latent: ProceduralLatent, is_target_younger: Tensor
) -> tuple[Tensor, Tensor]:
    """Limit hair saturation and positive detail gain unless the target age is younger.

    At an older target age they would appear as hair dye and specular highlights.
    """
    younger_weight = is_target_younger[:, None, None, None].float()
    log_gain, log_saturation, offset = tones.split(1, dim=1)
    max_saturation = 0.15 * latent.face.skin_mask + younger_weight * latent.appearance.hair_matte
    tones = torch.cat([log_gain, log_saturation.minimum(max_saturation), offset], dim=1)
    return tones, detail_gain.minimum(0.07 + 0.25 * younger_weight)


def _scale_channels(maps: Tensor, scales: tuple[float, ...]) -> Tensor:
    return maps * get_constant(scales, maps.device)[:, None, None]
