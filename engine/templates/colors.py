"""The change of a template's colors to the subject's. Constants were chosen by eye."""

import numpy as np

from engine.arrays import FloatArray
from engine.templates.maps import (
    average_map,
    ramp_values,
    to_log,
    to_luma,
)
from engine.templates.portrait import Portrait

_CAST_FRACTION = 0.5  # Of the difference in skin chroma. The rest is complexion, and not light.
_MAX_LOG_CAST = 0.2
_MAX_BLACK_LEVEL = 0.35
_MIN_WHITE_LEVEL = 0.6
_MAX_MONOCHROME_RESIDUAL = 4  # In 8-bit levels, at the 90th percentile.


class Tones:
    """The range and the tint of a photo."""

    def __init__(self, portrait: Portrait) -> None:
        is_sampled = (portrait.valid > 0.5) & (portrait.regions.outline_distance > -40)
        colors = portrait.image[is_sampled if is_sampled.any() else portrait.valid >= 0][::3]
        luma = to_luma(colors)
        black_luma, white_luma = np.quantile(luma, (0.005, 0.995))
        self.white_luma = float(white_luma)
        self._luma_range = float(black_luma), float(white_luma)
        self._tint = np.linalg.lstsq(_expand_powers(luma), colors - luma[:, None])[0]
        residuals = np.linalg.norm(colors - self.apply_tint(luma), axis=1)
        residual = 255 * float(np.quantile(residuals, 0.9))
        self.is_monochrome = residual < _MAX_MONOCHROME_RESIDUAL
        # A photo of little but skin has few hues, however fresh it is.
        scene_fraction = 1 - float(average_map(portrait.skin, is_sampled.astype(np.float32)))
        fading = float(ramp_values(residual, 18, 2) * ramp_values(scene_fraction, 0.15, 0.4))
        self.colorfulness = 0.0 if self.is_monochrome else 1 - fading
        """0 for a black-and-white or sepia photo, and 1 for a color photo that has not faded."""
        darkest = colors[luma <= black_luma].mean(axis=0)
        # In a fresh photo, the darkest pixels can be brown hair and not the photo's black.
        black = darkest + 0.7 * self.colorfulness * (darkest.min() - darkest)
        self.black = black if self.is_monochrome else black.clip(max=_MAX_BLACK_LEVEL)

    def apply_tint(self, luma: FloatArray) -> FloatArray:
        """Return the photo's typical RGB at each `luma`."""
        chroma = _expand_powers(luma.clip(*self._luma_range)) @ self._tint
        return np.asarray(luma[..., None] + chroma)

    def limit_saturation(self, image: FloatArray) -> FloatArray:
        tinted = self.apply_tint(to_luma(image))
        return tinted + self.colorfulness * (image - tinted)


def _expand_powers(luma: FloatArray) -> FloatArray:
    return np.stack([np.ones_like(luma), luma, luma * luma], axis=-1)


def match_tones(template: Portrait, face: Portrait, tones: Tones) -> FloatArray:
    """Return the template's image with the black, white and color cast of the subject's photo."""
    template_tones = Tones(template)
    has_color = not template_tones.is_monochrome
    luma = to_luma(template.image)[..., None]
    image = luma + has_color * (template.image - luma)
    black = min(float(to_luma(template_tones.black)), 0.1)
    white = max(min(1.1 * tones.white_luma, 1), _MIN_WHITE_LEVEL)
    image = tones.black + (image - black) / (1 - black) * (white - tones.black)
    log_ratio = to_log(face.measure_skin_color() - tones.black) - to_log(
        average_map(image, template.regions.cheeks * template.skin) - tones.black
    )
    log_cast = (_CAST_FRACTION * (log_ratio - to_luma(log_ratio))).clip(
        -_MAX_LOG_CAST, _MAX_LOG_CAST
    )
    gain = np.exp(log_cast * has_color)
    return np.asarray(tones.black + (image - tones.black) * gain, np.float32)
