"""The crop of a subject's lower face, and the masks that both directions of change share."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
import torch.nn.functional as F
from torch import Tensor

from engine.faces.alignment import FRAME_PX
from engine.faces.landmarks import LIPS, MOUTH_LEFT, MOUTH_RIGHT, OUTLINE, UPPER_LIP_INNER
from engine.models.attributes.beard.appearance import Appearance, measure_appearance
from engine.models.attributes.beard.registration import Registration
from engine.models.attributes.filters import blur_gaussian, create_noise
from engine.models.attributes.head import FRAME_BOX, Crop, Head, resample_maps
from engine.models.attributes.weights import load_tables
from engine.rendering.overlay import Box
from engine.rendering.tensor_ops import (
    apply_smoothstep,
    blur_binomial,
    compute_luma,
    downsample_2x,
    mask_invalid_pixels,
    to_mask_batch,
    upsample_by,
)

_BOX_TOP_PX = 104
_SIDE_MARGIN_PX, _BOTTOM_MARGIN_PX = 14, 36
_MOUTH_CORNER_MARGIN_PX = 3.5
_CHEEK_BOX = Box(88, 128, 168, 144)
_MIN_SCALE = 2
"""Hairs are rasterized without antialiasing, so scale 1 needs supersampling."""
_SUBPIXEL_BITS = 4


@dataclass(frozen=True, eq=False)
class LowerFace:
    """Maps cover `box`. They have the frame's scale unless they are called fine."""

    head: Head
    requested_scale: int

    @property
    def scale(self) -> int:
        return max(self.requested_scale, _MIN_SCALE)

    @property
    def fine_blur_px(self) -> float:
        """The photo's blur in fine pixels, less the part that sampling the overlay adds."""
        return max(0.5, 0.8 * self.head.blur_px * self.scale)

    @cached_property
    def tables(self) -> dict[str, Tensor]:
        return load_tables("beard", self.head.skin_mask.device)

    @cached_property
    def registration(self) -> Registration:
        return Registration(self.head.dense_landmarks, self.tables["mean_shape"])

    @cached_property
    def box(self) -> Box:
        outline = self.head.dense_landmarks[OUTLINE]
        (left, _), (right, bottom) = outline.amin(dim=0).tolist(), outline.amax(dim=0).tolist()
        return Box(
            max(0, int(left) - _SIDE_MARGIN_PX),
            _BOX_TOP_PX,
            min(FRAME_PX, int(right) + _SIDE_MARGIN_PX),
            min(FRAME_PX, int(bottom) + _BOTTOM_MARGIN_PX),
        )

    @cached_property
    def frame(self) -> Crop:
        return self.head.extract_crop(FRAME_BOX)

    @cached_property
    def canonical_image(self) -> Tensor:
        return self.registration.warp_to_canonical(mask_invalid_pixels(*self.frame))

    @cached_property
    def appearance(self) -> Appearance:
        return measure_appearance(self.head, self.frame.image, self.canonical_image)

    @cached_property
    def image(self) -> Tensor:
        return self.crop_to_box(self.frame.image)

    @cached_property
    def skin_mask(self) -> Tensor:
        return resample_maps(self.head.skin_mask, self.box)

    @cached_property
    def editable_mask(self) -> Tensor:
        """0 on the lips and teeth, outside the photo, and at the border of `box`."""
        return self.create_editable_mask(upper_lip_fraction=0)

    @cached_property
    def fine_grain(self) -> Tensor:
        """Luma noise with the amplitude of the cheeks' finest detail."""
        luma = compute_luma(self.head.extract_crop(_CHEEK_BOX, self.scale).image)
        amplitude = 2.5 * (luma - blur_binomial(luma)).abs().median()
        return amplitude * create_noise(self.upsample(self.skin_mask), 0.6, seed=1)

    def create_editable_mask(self, upper_lip_fraction: float) -> Tensor:
        """Return `editable_mask`, extended over the top `upper_lip_fraction` of the upper lip."""
        landmarks = self.head.dense_landmarks
        lips = landmarks[LIPS].clone()
        upper_lip = lips[1 : MOUTH_RIGHT - LIPS.start]
        upper_lip += upper_lip_fraction * (landmarks[UPPER_LIP_INNER] - upper_lip[2])
        # The blur below erodes the polygon's tips, which would narrow the mouth.
        lips[MOUTH_LEFT - LIPS.start, 0] -= _MOUTH_CORNER_MARGIN_PX
        lips[MOUTH_RIGHT - LIPS.start, 0] += _MOUTH_CORNER_MARGIN_PX
        mask = 1 - self.fill_polygon(lips)
        mask = apply_smoothstep((blur_gaussian(mask, 1.3) - 0.15) / 0.7)
        mask = F.pad(mask[..., 1:-1, 1:-1], (1, 1, 1, 1))
        return mask * self.crop_to_box(self.frame.valid_mask)

    def fill_polygon(self, vertices: Tensor) -> Tensor:
        """Return the mask of the polygon whose `vertices` (N, 2) are in frame pixels."""
        left, top, right, bottom = self.box
        # The polygon is drawn at twice the scale, since OpenCV includes its boundary pixels.
        points = (2 * (vertices.cpu().numpy() - (left, top)) + 0.5) * 2**_SUBPIXEL_BITS
        pixels = np.zeros((2 * (bottom - top), 2 * (right - left)), np.uint8)
        cv2.fillPoly(pixels, [points.round().astype(np.int32)], (1,), shift=_SUBPIXEL_BITS)
        return downsample_2x(to_mask_batch([pixels], vertices.device))

    def crop_to_box(self, frame_maps: Tensor) -> Tensor:
        return frame_maps[..., self.box.top : self.box.bottom, self.box.left : self.box.right]

    def upsample(self, maps: Tensor) -> Tensor:
        return upsample_by(maps, self.scale)
