"""A template's teeth in the size, light, color and sharpness of another mouth.

Lengths are in frame pixels, and the constants were chosen by eye.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import FloatArray
from engine.studio.lip_contours import POSITIONS, LipContours
from engine.studio.mouth import MouthAnalysis
from engine.studio.patches import sample_frame
from engine.templates.maps import blend_maps, blur_map, ramp_values, to_luma

_MIN_SCALE = 0.9  # A narrow mouth shows fewer teeth, and not smaller ones.
_MAX_VERTICAL_STRETCH = 1.2
_HIDDEN_TOP_SHARE = 0.35  # Of the template's opening that the lips hide. Gums are hidden first.
_MIDLINE = len(POSITIONS) // 2


@dataclass(frozen=True, eq=False)
class TeethTransfer:
    template: MouthAnalysis
    mouth: MouthAnalysis
    contours: LipContours
    """The lips of `mouth` after aging."""
    is_mirrored: bool

    @cached_property
    def scale(self) -> float:
        return max(_MIN_SCALE, self.contours.width_px / self.template.contours.width_px)

    def compute_max_gaps(self) -> FloatArray:
        """Return the tallest opening that the template can fill, at each point of `contours`."""
        upper_y, lower_y = self.template.contours.interpolate_edges(
            self._map_x(self.contours.upper[:, 0])
        )
        return _MAX_VERTICAL_STRETCH * self.scale * (lower_y - upper_y) + 1.5 * (1 - POSITIONS**4)

    def render_teeth(
        self, x: FloatArray, y: FloatArray, opening: LipContours, frame_px_per_px: float
    ) -> tuple[FloatArray, FloatArray]:
        """Return the colors (H, W, 3) and the opacity (H, W) of the inside of `opening`."""
        upper_y, lower_y = opening.interpolate_edges(x)
        template_x = self._map_x(x)
        template_upper_y, template_lower_y = self.template.contours.interpolate_edges(template_x)
        template_gap = template_lower_y - template_upper_y
        visible_gap = np.minimum(template_gap, (lower_y - upper_y) / self.scale)
        depth = ((y - upper_y) / (lower_y - upper_y + 1e-3)).clip(0, 1)
        template_y = (
            template_upper_y
            + _HIDDEN_TOP_SHARE * (template_gap - visible_gap)
            + depth * visible_gap
        )
        colors = self._match_colors(
            sample_frame(self.template.subject, template_x, template_y, 1 / frame_px_per_px)
        )

        position = abs(np.interp(x, opening.upper[:, 0], POSITIONS))
        shadow = 0.25 * ramp_values(y - upper_y, 2, 0) + 0.5 * ramp_values(position, 0.65, 1)
        colors = blend_maps(colors, self.mouth.shadow_color, shadow)
        variance = self.mouth.blur_px**2 - (self.scale * self.template.blur_px) ** 2
        if variance > 0.01:
            colors = blur_map(colors, variance**0.5 / frame_px_per_px)
        feather_px = max(0.6, 1.2 * self.mouth.blur_px, 0.7 * frame_px_per_px)
        alpha = ramp_values(np.minimum(y - upper_y, lower_y - y), -feather_px, feather_px)
        return colors, alpha * ramp_values(position, 1, 0.88)

    def _map_x(self, x: FloatArray) -> FloatArray:
        """Return the template's frame coordinates for `x`, with the midlines aligned."""
        offsets = (x - self.contours.upper[_MIDLINE, 0]) / self.scale
        template_x = self.template.contours.upper[:, 0]
        return np.asarray(template_x[_MIDLINE] + (-offsets if self.is_mirrored else offsets))

    def _match_colors(self, colors: FloatArray) -> FloatArray:
        """Return `colors` with the template's shadow, teeth and lips mapped to the mouth's."""
        levels, tints = _decompose_colors(colors, self.template)
        _, template_lip_tint = _decompose_colors(self.template.lip_color, self.template)
        _, lip_tint = _decompose_colors(self.mouth.lip_color, self.mouth)
        # In a monochrome template, the midtones are gums.
        gum_prior = 2.5 * (levels * (1 - levels)).clip(min=0)
        redness = (tints @ template_lip_tint + 30 * gum_prior) / (
            template_lip_tint @ template_lip_tint + 30
        )
        span = self.mouth.tooth_color - self.mouth.shadow_color
        return np.asarray(
            self.mouth.shadow_color
            + levels[..., None].clip(-0.05, 1.15) * span
            + redness.clip(-0.1, 1.1)[..., None] * lip_tint,
            np.float32,
        )


def _decompose_colors(colors: FloatArray, mouth: MouthAnalysis) -> tuple[FloatArray, FloatArray]:
    """Return the position of `colors` from shadow (0) to teeth (1), and the residual color."""
    span = mouth.tooth_color - mouth.shadow_color
    levels = to_luma(colors - mouth.shadow_color) / max(float(to_luma(span)), 1)
    return levels, colors - mouth.shadow_color - levels[..., None] * span
