"""An estimate of the background behind the hair. Constants were chosen by eye."""

import torch
import torch.nn.functional as F
from torch import Tensor

from engine.models.attributes.hairline.filters import (
    dilate_mask,
    inpaint_maps,
)
from engine.models.attributes.hairline.region import CELL_PX, Region
from engine.rendering.tensor_ops import (
    apply_smoothstep,
    blur_binomial,
    create_coordinate_channels,
    sample_maps,
)

_STEP_PX = 4
_STEP_COUNT = 8


def fill_background(region: Region, head_mask: Tensor) -> Tensor:
    """Return RGB over the crop that continues the background into `head_mask`.

    Near the outline it is the background's mirror image, which keeps the texture. Farther inside,
    and where the mirror image would leave the photo, it is a smooth interpolation.
    """
    # A scan's outermost pixels are often a dark line.
    is_background = (1 - head_mask) ** 4 * (1 + 1e-5 - dilate_mask(1 - region.valid_mask, 2))
    smooth = inpaint_maps(region.colors, is_background)
    height, width = head_mask.shape[2:]
    # One frame pixel away from the skull's center, in the units of a sampling grid.
    units = head_mask.new_tensor([2 / width, -2 / height])[:, None, None] / CELL_PX
    directions = F.normalize(region.points, dim=1) * units
    grid = create_coordinate_channels(head_mask)
    distances = _STEP_PX * (torch.arange(_STEP_COUNT).to(grid) + 0.5)[:, None, None, None]
    samples = sample_maps(head_mask.expand(_STEP_COUNT, -1, -1, -1), grid + distances * directions)
    depths = _STEP_PX * samples.sum(dim=0, keepdim=True)
    mirror_grid = grid + (2 * depths + 3 * head_mask) * directions
    weights = blur_binomial(sample_maps(is_background, mirror_grid)) ** 2
    weights = weights * apply_smoothstep((_STEP_PX * _STEP_COUNT - depths) / 16)
    # Zero padding would draw a dark line where the mirror image leaves the crop.
    mirror_image = sample_maps(region.crop.image, region.upsample(mirror_grid), is_photo=True)
    return region.upsample(smooth).lerp(mirror_image, region.upsample(weights))
