"""The fit of a typical lens shape to the segmented frames of real glasses."""

import torch
import torch.nn.functional as F
from torch import Tensor

from engine.models.attributes.glasses.geometry import (
    GLASSES_BOX,
    HeadPose,
    LensShape,
    compute_lens_outline,
    mirror_points,
)
from engine.rendering.tensor_ops import blur_binomial, downsample_2x

_INITIAL_SHAPE = LensShape(0.55, 0.06, 0.41, 0.25, 3, 3, 0.03, 0.03, 0, 0.3)
# The optimizer's step size for each parameter, in its own unit.
_STEP_SIZES = LensShape(0.004, 0.008, 0.004, 0.008, 0.012, 0.012, 0.003, 0.003, 0.003, 0.008)
_STEP_COUNT = 40
_MAX_OFFSET = 28  # In `_STEP_SIZES`. It bounds the exponents, which trade off with the tapers.


def fit_lens_shape(frame_masks: Tensor, landmarks: Tensor) -> Tensor:
    """Return the median `LensShape` of the half of the faces whose masks it explains best.

    `frame_masks` (N, 1, H, W) cover `GLASSES_BOX`, and `landmarks` have shape (N, 75, 2).
    """
    pose = HeadPose.from_landmarks(landmarks)
    left, top, right, bottom = GLASSES_BOX
    center = torch.tensor([left + right - 1, top + bottom - 1]) / 2
    half_size = torch.tensor([right - left, bottom - top]) / 2
    offsets = torch.zeros(len(landmarks), len(_INITIAL_SHAPE), requires_grad=True)
    optimizer = torch.optim.Adam([offsets], lr=1, betas=(0.7, 0.99))

    def compute_shapes() -> Tensor:
        return torch.tensor(_INITIAL_SHAPE) + offsets.clamp(
            -_MAX_OFFSET, _MAX_OFFSET
        ) * torch.tensor(_STEP_SIZES)

    def compute_scores(masks: Tensor) -> Tensor:
        outlines = compute_lens_outline(compute_shapes())
        points = pose.project_points(torch.cat([outlines, mirror_points(outlines)], dim=1))
        sampling_grid = ((points - center) / half_size)[:, None]
        return F.grid_sample(masks, sampling_grid, align_corners=False).mean(dim=(1, 2, 3))

    fine_masks = blur_binomial(downsample_2x(frame_masks))
    for masks in (blur_binomial(downsample_2x(fine_masks)), fine_masks):
        for _ in range(_STEP_COUNT):
            optimizer.zero_grad()
            (-compute_scores(masks).sum()).backward()
            optimizer.step()
    with torch.no_grad():
        scores = compute_scores(frame_masks)
        return compute_shapes()[scores >= scores.median()].median(dim=0).values
