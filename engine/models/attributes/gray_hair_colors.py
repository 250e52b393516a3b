"""The colors of gray hair and of the subject's natural hair, under the photo's lighting."""

from typing import Literal, NamedTuple
from weakref import WeakKeyDictionary

import torch
import torch.nn.functional as F
from torch import Tensor

from engine.faces import landmarks
from engine.models.attributes.head import EXTENDED_BOX, Head, resample_maps
from engine.models.attributes.weights import load_tables
from engine.rendering.overlay import Box
from engine.rendering.tensor_ops import (
    compute_luma,
    compute_weighted_mean,
    create_pixel_grid,
    downsample_2x,
    downsample_4x,
    upsample_by,
)

BROW_BOX = Box(64, 76, 192, 124)
CHROMA_OFFSET = 0.1
"""Added to the luma that divides a chroma, to limit noise in shadows."""
_BEARD_ROW = 52  # The masks' row at the base of the nose, below which there can be a beard.
_BROW_RADIUS_PX = 5.5
# Per unit of the skin's redness. The mean of black and brown hair would look ashen. Chosen by eye.
_BROWN_CHROMA = (0.3, -0.06, -0.48)
_MAX_GRAY_RATIO = 1.15  # To the skin's highlights. Chosen by eye.
_SCALP_FRACTION = 0.07  # The skin that shows through real gray hair. Chosen by eye.
_MIN_HAIR_CELLS = 30  # Below about this area, the mask is too uncertain to measure a color.

type HairKind = Literal["gray", "natural"]


class Palette(NamedTuple):
    """Mean colors as rows of luma and relative RGB chroma."""

    predictors: Tensor
    """The skin, its highlights, the scene's highlights and shadows, and the brows, (5, 4)."""
    hair: Tensor
    """Shape (4,)."""
    pigmented_hair: Tensor
    """As `hair`, but weighted towards its dark parts by the estimated gray fraction."""
    pigment_certainty: float
    """0 if the hair is hidden or fully gray, and 1 if `pigmented_hair` is its natural color."""

    @property
    def skin_luma(self) -> Tensor:
        return self.predictors[0, 0]

    @property
    def white_luma(self) -> Tensor:
        return self.predictors[1:3, 0].max()

    @property
    def black_luma(self) -> Tensor:
        return self.predictors[3, 0].minimum(self.hair[0])


_palettes: WeakKeyDictionary[Head, Palette] = WeakKeyDictionary()


def get_palette(head: Head) -> Palette:
    """Return the palette, which is measured once for all of a head's layers."""
    if head not in _palettes:
        _palettes[head] = measure_palette(head)
    return _palettes[head]


def estimate_gray_color(head: Head) -> Tensor:
    """Return the mean RGB that fully gray hair would have in this photo, (1, 3, 1, 1)."""
    return to_rgb(predict_color(get_palette(head), "gray"))


def estimate_natural_color(head: Head) -> Tensor:
    """Return the mean RGB of the subject's hair before it turned gray, (1, 3, 1, 1)."""
    return to_rgb(predict_color(get_palette(head), "natural"))


def predict_color(palette: Palette, kind: HairKind) -> Tensor:
    """Return the luma and the relative RGB chroma, (4,)."""
    tables = load_tables("gray_hair", palette.hair.device)
    luma_features, chroma_features = create_regression_features(palette.predictors, kind)
    luma = (luma_features @ tables[f"{kind}_luma"]).maximum(palette.black_luma + 0.02)
    chroma = chroma_features @ tables[f"{kind}_chroma"]
    if kind == "natural":
        chroma = chroma + palette.predictors[0, 1] * chroma.new_tensor(_BROWN_CHROMA)
        return torch.cat([luma, chroma]).lerp(palette.pigmented_hair, palette.pigment_certainty)
    # A bright background does not light the hair of a backlit subject.
    luma = luma.minimum(_MAX_GRAY_RATIO * palette.predictors[1, 0])
    chroma = chroma - _SCALP_FRACTION * palette.predictors[0, 1:]
    return torch.cat([luma, _apply_color_cast(chroma, palette)])


def _apply_color_cast(chroma: Tensor, palette: Palette) -> Tensor:
    """Return `chroma` with at least the cast that the skin, highlights and shadows all share.

    The regression was fitted on modern photos, and underestimates the cast of a faded print.
    """
    direction = F.normalize(palette.predictors[2, 1:], dim=0)
    shared_cast = (palette.predictors[:4, 1:] @ direction).min().clamp(min=0)
    deficit = (shared_cast - chroma @ direction).clamp(min=0).minimum(shared_cast)
    return chroma + deficit * direction


def create_regression_features(predictors: Tensor, kind: HairKind) -> tuple[Tensor, Tensor]:
    """Return the features for luma and for chroma. The latter are 0 for a grayscale photo."""
    # The brows' darkest hairs indicate the natural luma, but a gray subject's brows have no hue.
    luma_features = predictors[..., 0] if kind == "natural" else predictors[..., :-1, 0]
    return luma_features, predictors[..., :-1, 1:].flatten(-2)


def to_rgb(color: Tensor) -> Tensor:
    return (color[0] + color[1:] * (color[0] + CHROMA_OFFSET)).clamp(0, 1)[None, :, None, None]


def measure_palette(head: Head) -> Palette:
    image, valid_mask = head.extract_crop(EXTENDED_BOX)
    colors = downsample_4x(image)
    luma = compute_luma(colors)
    valid_mask = valid_mask[..., 2::4, 2::4]
    skin_weights = head.skin_mask**4 + 1e-6
    skin_weights[..., _BEARD_ROW:, :] = 0
    hair_weights = (4 * head.hair_mask - 3).clamp(min=0)
    scene_weights = valid_mask * (1 - head.hair_mask) ** 4 + 1e-9
    all_weights = (
        skin_weights,
        skin_weights * (20 * luma).exp(),
        scene_weights * (10 * luma).exp(),
        scene_weights * (-40 * luma).exp(),
    )
    means = [compute_weighted_mean(colors, weights) for weights in all_weights]
    brow_image = head.extract_crop(BROW_BOX).image
    brow_weights = create_brow_mask(head, 1) * (-12 * compute_luma(brow_image)).exp() + 1e-12
    means.append(compute_weighted_mean(brow_image, brow_weights))
    means.append(compute_weighted_mean(colors, hair_weights + 1e-6))
    gray = head.attributes.gray
    means.append(compute_weighted_mean(colors, (hair_weights + 1e-6) * (-12 * gray * luma).exp()))
    mean_colors = torch.cat(means)
    mean_luma = compute_luma(mean_colors)
    rows = torch.cat([mean_luma, (mean_colors - mean_luma) / (mean_luma + CHROMA_OFFSET)], dim=1)
    rows = rows.flatten(1)
    certainty = min(1, float(hair_weights.sum()) / _MIN_HAIR_CELLS) * max(0, 1 - 1.7 * gray)
    return Palette(rows[:-2], rows[-2], rows[-1], certainty)


def create_brow_mask(head: Head, scale: int) -> Tensor:
    """Return a soft band over `BROW_BOX` that contains each brow, (1, 1, H, W)."""
    left, top, right, bottom = (edge // 2 for edge in BROW_BOX)
    grid = 2 * create_pixel_grid(range(top, bottom), range(left, right), head.skin_mask.device)
    brows = head.dense_landmarks[landmarks.BROWS].view(2, 5, 2)
    points = torch.cat([brows, (brows[:, 1:] + brows[:, :-1]) / 2], dim=1).view(-1, 2, 1, 1)
    points[:, 1] += _BROW_RADIUS_PX / 2  # The landmarks are on the upper edge.
    distances = torch.hypot(*(grid + 0.5 - points).unbind(1)).amin(dim=0)[None, None]
    mask = (2 - 1.3 * distances / _BROW_RADIUS_PX).clamp(0, 1)
    mask = mask * downsample_2x(resample_maps(head.skin_mask, BROW_BOX))
    return upsample_by(mask, 2 * scale)
