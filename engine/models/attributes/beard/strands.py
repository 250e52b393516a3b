"""Individual facial hairs: their curves, and their rasterization at a given beard value.

Every constant in this module was chosen by eye. Lengths are in frame pixels, of about 1.1 mm.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from engine.faces.landmarks import CHIN, MOUTH_LEFT, MOUTH_RIGHT, UPPER_LIP_INNER
from engine.models.attributes.filters import blur_gaussian
from engine.rendering.overlay import Box
from engine.rendering.tensor_ops import apply_smoothstep

_HAIRS_PER_PX = 2
_HAIR_WIDTH_PX = 0.15
_MAX_LENGTH_PX = 13.0
_CLUMP_SPACING_PX = 2.6
# The grown fraction of each hair's length, at these beard values.
_BEARD_VALUES = (0.0, 0.3, 0.6, 1.0)
_GROWN_FRACTIONS = (0.0, 0.11, 0.4, 1.0)


class StrandMaps(NamedTuple):
    """Maps of shape (N, 1, H, W). `pigmented` and `gray` are brightnesses times their coverage."""

    alpha: Tensor
    pigmented: Tensor
    gray: Tensor


@dataclass(frozen=True, eq=False)
class Strands:
    """Points along all hairs, one overlay pixel apart. Each tensor has one value per point."""

    size: tuple[int, int]
    pixel_indices: Tensor
    start_fractions: Tensor
    """The grown fraction at which the point starts to appear."""
    coverage_slopes: Tensor
    """The point's visibility per unit of grown fraction."""
    weights: Tensor
    """The occlusion weight, which is higher for hairs in front."""
    brightness: Tensor
    gray_ranks: Tensor
    """The gray fraction at which the point's hair turns gray."""
    point_coverage: float

    def rasterize(self, beard_value: float, gray: float, blur_px: float) -> StrandMaps:
        """Return the hairs at `beard_value`, blurred by `blur_px` overlay pixels."""
        grown_fraction = float(np.interp(beard_value, _BEARD_VALUES, _GROWN_FRACTIONS))
        visibility = (grown_fraction - self.start_fractions).mul_(self.coverage_slopes).clamp_(0, 1)
        weights = visibility * self.weights
        gray_weights = (0.9 * gray - self.gray_ranks).mul_(10).clamp_(0, 1).mul_(weights)
        depth, weight_sum, brightness_sum, gray_sum = (
            values.new_zeros(math.prod(self.size))
            .scatter_add_(0, self.pixel_indices, values)
            .view(1, 1, *self.size)
            for values in (visibility, weights, weights * self.brightness, gray_weights)
        )
        # Weighted order-independent transparency: the hairs in front dominate a pixel's color.
        alpha = 1 - depth.mul_(-self.point_coverage).exp_()
        brightness = brightness_sum / weight_sum.add_(1e-6)
        gray_alpha = alpha * gray_sum / weight_sum
        # Light scatters through unpigmented hair, which lowers its contrast.
        gray_brightness = 0.42 + 0.6 * brightness
        maps = torch.cat(
            [alpha, (alpha - gray_alpha) * brightness, gray_alpha * gray_brightness], 1
        )
        return StrandMaps(*blur_gaussian(maps, blur_px).split(1, dim=1))


def grow_strands(
    density: Tensor, landmarks: Tensor, box: Box, scale: int, coil: float, seed: int = 0
) -> Strands:
    """Return hairs rooted in `density`, whose two channels are for short and for full beards.

    `density` covers `box` at the frame's scale. `coil` is 0 for straight and 1 for coiled hair.
    """
    height, width = density.shape[2:]
    random_state = np.random.RandomState(seed)

    def draw_uniform(*shape: int) -> Tensor:
        return torch.from_numpy(random_state.random_sample(shape)).to(density)

    # One candidate root per pixel and layer gives an even spacing, like that of follicles.
    thresholds = draw_uniform(_HAIRS_PER_PX, height, width)
    layers, rows, columns = (thresholds < density[0, 1]).nonzero().unbind(1)
    uniform = draw_uniform(9, len(rows))
    x, y = columns + uniform[0] + box.left - 0.5, rows + uniform[1] + box.top - 0.5
    short_density, full_density = density[0, :, rows, columns]
    is_late = thresholds[layers, rows, columns] > short_density
    # Neighboring hairs share the noise of their clump. The clumps lie in a brick pattern.
    clump_columns = (x / _CLUMP_SPACING_PX + 0.6 * uniform[2]).floor()
    clump_rows = (y / (1.6 * _CLUMP_SPACING_PX) + 0.618 * clump_columns).floor()
    clump = draw_uniform(5, 4099)[:, (clump_rows * 131 + clump_columns).long() % 4099]

    angles, lengths, chin_weights = _compute_growth_field(x, y, landmarks)
    angles += (0.5 + 1.6 * coil) * (clump[0] - 0.5) + (0.6 + 3 * coil) * (uniform[3] - 0.5)
    lengths *= (0.45 + 0.55 * full_density) * (0.5 + 0.25 * (uniform[4] + clump[1]))
    curvatures = (0.2 + 0.7 * coil) * (clump[2] - 0.5) + (0.3 + 1.6 * coil) * (uniform[5] - 0.5)
    arc_lengths = torch.arange(round(_MAX_LENGTH_PX * scale), device=x.device) / scale
    hairs, steps = (arc_lengths < lengths[:, None]).nonzero().unbind(1)
    arc = arc_lengths[steps]

    def gather_points(hair_values: Tensor) -> Tensor:
        return hair_values.index_select(0, hairs)

    # Each hair is a circular arc, whose chord turns by half of the arc's angle.
    half_turn = gather_points(curvatures) * arc / 2 + 1e-4
    chord, chord_angle = arc * half_turn.sin() / half_turn, gather_points(angles) + half_turn
    point_x = gather_points(x - box.left + 0.5) + chord * chord_angle.sin()
    point_y = gather_points(y - box.top + 0.5) + chord * chord_angle.cos()
    point_rows = (point_y * scale).long().clamp_(0, height * scale - 1)
    point_columns = (point_x * scale).long().clamp_(0, width * scale - 1)

    delays = gather_points(is_late * 0.5 * uniform[6])
    slopes = gather_points(lengths * scale) / (1 - delays)
    depth = gather_points(0.5 * uniform[7] + 0.5 * clump[3])
    highlights = (chord_angle + half_turn + gather_points(6.3 * clump[4])).mul_(2).sin_()
    gray_ranks = (0.85 * uniform[8] + 0.15 * clump[4]) ** (0.8 + 1.1 * chin_weights) * 0.88
    return Strands(
        size=(height * scale, width * scale),
        pixel_indices=point_rows * width * scale + point_columns,
        start_fractions=delays + steps / slopes,
        coverage_slopes=slopes,
        weights=(4 * depth).exp(),
        brightness=(0.15 + 2.2 * depth.square()) * (1 + 0.45 * highlights),
        gray_ranks=gather_points(gray_ranks),
        point_coverage=_HAIR_WIDTH_PX * scale,
    )


def _compute_growth_field(x: Tensor, y: Tensor, landmarks: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Return each root's angle from straight down toward +x, length, and proximity to the chin."""
    (mouth_x, mouth_y), (chin_x, chin_y) = landmarks[UPPER_LIP_INNER], landmarks[CHIN]
    half_width = (landmarks[MOUTH_RIGHT, 0] - landmarks[MOUTH_LEFT, 0]).clamp(min=20) / 2
    offset_x = (x - mouth_x) / half_width
    moustache_weights = apply_smoothstep((1.6 - offset_x.abs()) / 0.6)
    moustache_weights *= apply_smoothstep((mouth_y + 8 - y) / 10)
    chin_weights = (-((x - chin_x) / 34).square() - ((y - chin_y + 6) / 24).square()).exp()
    jaw_weights = apply_smoothstep((y - mouth_y + 15) / 45)
    inward_angles = -0.4 * jaw_weights * ((x - chin_x) / 45).tanh()
    angles = torch.lerp(inward_angles, 0.75 * (1.6 * offset_x).tanh(), moustache_weights)
    lengths = (0.6 + 0.2 * jaw_weights + 0.2 * chin_weights) * _MAX_LENGTH_PX
    lengths *= 1 - 0.35 * apply_smoothstep((y - chin_y + 6) / 12) - 0.15 * moustache_weights
    return angles, lengths, chin_weights
