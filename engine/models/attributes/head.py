"""A subject's head as the attribute layers see it: pixels at any scale, masks and landmarks."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor

from engine.attributes import AttributeValues
from engine.faces.alignment import (
    FRAME_PX,
    MARGIN_PX,
    compose_affine,
    create_resize_matrix,
    create_translation_matrix,
    create_valid_mask,
    get_corners,
    transform_points,
    warp_image,
)
from engine.faces.blur import estimate_blur
from engine.faces.subject import Subject
from engine.rendering.overlay import Box
from engine.rendering.sampling import resize_maps
from engine.rendering.tensor_ops import (
    to_image_batch,
    to_mask_batch,
)

FRAME_BOX = Box(0, 0, FRAME_PX, FRAME_PX)
EXTENDED_BOX = Box(-MARGIN_PX, -MARGIN_PX, FRAME_PX + MARGIN_PX, FRAME_PX + MARGIN_PX)


class Crop(NamedTuple):
    image: Tensor
    """RGB in [0, 1], (1, 3, H, W). Pixels outside the photo replicate its border."""
    valid_mask: Tensor
    """1 inside the photo, (1, 1, H, W)."""


@dataclass(frozen=True, eq=False)
class Head:
    subject: Subject
    dense_landmarks: Tensor
    """Coordinates in frame pixels, (75, 2)."""
    skin_mask: Tensor
    """The probability of the subject's face, beard or neck over `EXTENDED_BOX`, (1, 1, S, S)."""
    hair_mask: Tensor
    """The probability of the subject's scalp hair over `EXTENDED_BOX`, (1, 1, S, S)."""
    attributes: AttributeValues
    """The estimates for the photo as it is."""

    def extract_crop(self, box: Box, scale: int = 1) -> Crop:
        return extract_crop(self.subject, box, scale, self.skin_mask.device)

    @cached_property
    def blur_px(self) -> float:
        """The sigma of the photo's point spread function, in frame pixels."""
        return estimate_blur(self.subject)


def extract_crop(subject: Subject, box: Box, scale: int, device: torch.device) -> Crop:
    """Return `box` of the subject's frame, with `scale` pixels per frame pixel."""
    frame_to_crop = compose_affine(
        create_resize_matrix(scale, scale), create_translation_matrix(-box.left, -box.top)
    )
    to_crop = compose_affine(frame_to_crop, subject.face.to_frame)
    size = scale * (box.right - box.left), scale * (box.bottom - box.top)
    corners = transform_points(to_crop, get_corners(*subject.photo.shape[1::-1]))
    # A slice of the extended frame would differ from a smaller box's own downscaling. That moves
    # the landmarks enough to redraw a beard, so stored pins would not verify.
    if (box, scale) == (EXTENDED_BOX, 1):
        pixels = subject.extended_frame.pixels
    else:
        pixels = warp_image(subject.photo, to_crop, size)
    return Crop(
        to_image_batch([pixels], device), to_mask_batch([create_valid_mask(corners, size)], device)
    )


def resample_maps(maps: Tensor, box: Box, scale: int = 1) -> Tensor:
    """Return the part of `maps`, which cover `EXTENDED_BOX`, that matches a crop of `box`."""
    size = scale * (EXTENDED_BOX.right - EXTENDED_BOX.left)
    left, top, right, bottom = (scale * (edge + MARGIN_PX) for edge in box)
    return resize_maps(maps, size)[..., top:bottom, left:right]
