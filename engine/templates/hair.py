"""The subject's hair color, and its transfer to a template. Constants were chosen by eye."""

import numpy as np

from engine.arrays import FloatArray
from engine.models.attributes.gray_hair_colors import get_palette, predict_color, to_rgb
from engine.models.attributes.head import Head
from engine.templates.colors import Tones
from engine.templates.maps import (
    average_map,
    blend_maps,
    blur_map,
    from_log,
    limit_softly,
    ramp_values,
    to_log,
    to_luma,
)

_HAIR_LOG_GAIN_RANGE = (-1.4, 0.9)  # A larger change exposes every error of the matte.
# Ages, and the weight of the hair's measured color. An infant's scalp shows through the hair.
_CERTAINTY_CURVE = ((0, 3), (0.3, 1))
_RELIABLE_CELL_COUNTS = (30, 200)  # Of the hair mask.
_MIN_GRAY_AGE = 18


def estimate_hair_color(head: Head, age: float) -> FloatArray:
    """Return the RGB of the subject's hair, which is inferred from the brows if it is hidden."""
    palette = get_palette(head)
    certainty = palette.pigment_certainty * float(np.interp(age, *_CERTAINTY_CURVE))
    natural_color = predict_color(palette._replace(pigment_certainty=certainty), "natural")
    # Little or no hair gives a color that is too near the skin's, which would read as red hair.
    reliability = np.interp(float((head.hair_mask > 0.75).sum()), _RELIABLE_CELL_COUNTS, (0, 1))
    natural_color[0] *= 0.75 + 0.25 * reliability
    natural_color[1:] *= 0.5 + 0.5 * reliability
    # Hair that is already gray stays so.
    grayness = head.attributes.gray * reliability * (age >= _MIN_GRAY_AGE)
    return np.asarray(
        to_rgb(natural_color.lerp(palette.hair, float(grayness))).flatten().cpu().numpy()
    )


def recolor_hair(
    image: FloatArray, hair: FloatArray, color: FloatArray, tones: Tones
) -> FloatArray:
    """Return all of `image` recolored, so that its mean under `hair` is the RGB `color`."""
    black = to_luma(tones.black)
    log_luma = to_log(to_luma(image) - black)
    weights = hair**4
    mean_luma = to_log(average_map(to_luma(image), weights) - black)
    log_gain = float(np.clip(to_log(to_luma(color) - black) - mean_luma, *_HAIR_LOG_GAIN_RANGE))
    # Light hair has less contrast than dark hair, whose highlights keep their brightness.
    shading = (log_luma - mean_luma) * (1 - 0.3 * max(log_gain, -1))
    shading += (shading - blur_map(shading, 3)) * 0.5 * min(max(-log_gain, 0), 1) * weights
    highlights = shading.clip(min=0)
    shading += limit_softly(highlights, 2 - 1.5 * max(log_gain, 0)) - highlights
    luma = from_log(mean_luma + log_gain + shading)
    chroma = (color - tones.black + 0.02) / (to_luma(color) - black + 0.02)
    # Highlights have the color of the light.
    saturation = 1 - 0.6 * ramp_values(blur_map(shading, 1), 0.2, 1.4)
    chroma_map = blend_maps(np.ones_like(image), chroma, saturation)
    return np.asarray(tones.black + (luma[..., None] + 0.02) * chroma_map - 0.02, np.float32)
