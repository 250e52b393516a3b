"""A photo on the grid, with the mattes of its skin and hair. Constants were chosen by eye."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from engine.arrays import FloatArray
from engine.faces.alignment import EXTENDED_FRAME_PX, MARGIN_PX, create_valid_mask
from engine.models.attributes.hair_matte import normalize_masks
from engine.models.attributes.head import Head
from engine.rendering.person_masks import get_person_masks
from engine.rendering.random_walker import diffuse_markers
from engine.templates.maps import (
    GRID_ORIGIN,
    GRID_SIZE,
    GRID_Y,
    average_map,
    blend_maps,
    blur_map,
    interpolate_map,
    measure_signed_distance,
    ramp_values,
    resize_map,
    sample_map,
    select_connected,
    to_log,
    to_luma,
)
from engine.templates.regions import FaceRegions

_MIN_SKIN_SATURATION = 0.06  # Below it, color cannot separate skin from clothes.


@dataclass(frozen=True, eq=False)
class Portrait:
    image: FloatArray
    """RGB in [0, 1]."""
    valid: FloatArray
    """1 inside the photo."""
    skin: FloatArray
    hair: FloatArray
    regions: FaceRegions

    @cached_property
    def skin_interior(self) -> FloatArray:
        """1 on the skin, except at its edge, where strands of hair and their shadows lie."""
        return ramp_values(measure_signed_distance(self.skin > 0.7), -1, 4)

    def measure_skin_color(self) -> FloatArray:
        return average_map(self.image, self.regions.cheeks * (self.skin * self.valid) ** 2)

    def stretch_levels(self) -> Self:
        """Return a copy with the full range of luma, so that thresholds suit a faded print."""
        black, white = np.quantile(to_luma(self.image[::2, ::2]), (0.005, 0.995)).tolist()
        return replace(self, image=(self.image - black) / max(white - black, 0.3))

    def warp(
        self, points: FloatArray, image: FloatArray, regions: FaceRegions, blur_px: float
    ) -> Self:
        """Return the portrait of `image`, which is this one sampled at `points` and blurred."""
        skin, hair = (
            blur_map(sample_map(matte, points), max(blur_px, 0.1))
            for matte in (self.skin, self.hair)
        )
        return type(self)(image, sample_map(self.valid, points), skin, hair, regions)


def create_portrait(head: Head, image: FloatArray) -> Portrait:
    """Return the portrait of `image`, which shows `head` on the grid, with the coarse masks."""
    valid_mask = create_valid_mask(head.subject.frame.corners - GRID_ORIGIN, GRID_SIZE)
    masks = normalize_masks(head)[0].permute(1, 2, 0).contiguous().cpu().numpy()
    masks = resize_map(masks, (EXTENDED_FRAME_PX, EXTENDED_FRAME_PX))
    if head.subject.neighbors:
        masks *= ramp_values(get_person_masks(head.subject).neighbor_distance, 0, 2)[..., None]
    top = round(-GRID_ORIGIN[1]) - MARGIN_PX
    masks = np.pad(masks, ((top, GRID_SIZE[1] - EXTENDED_FRAME_PX - top), (0, 0), (0, 0)), "edge")
    # The masks are 0 outside the photo, which is not an outline of the head.
    reliability = ramp_values(measure_signed_distance(valid_mask > 0), 3, 6)
    masks = blend_maps(interpolate_map(masks, reliability, 2), masks, reliability)
    regions = FaceRegions(head.dense_landmarks.cpu().numpy() - GRID_ORIGIN, head.attributes)
    skin, hair = masks.transpose(2, 0, 1).copy()
    return Portrait(image, valid_mask.astype(np.float32), skin, hair, regions)


def refine_mattes(portrait: Portrait) -> Portrait:
    """Return `portrait` with mattes that follow the edges in its image."""
    image = portrait.stretch_levels().image
    hair = _refine_matte(image, portrait.hair)
    # A highlight in the hair can have the color of skin.
    hair = np.maximum(hair, ramp_values(portrait.hair, 0.5, 0.9))
    hair *= ramp_values(portrait.regions.core_distance, -3, -7)
    skin = _refine_matte(image, portrait.skin)
    skin = np.maximum(skin, portrait.skin * ramp_values(portrait.regions.outline_distance, 1, 5))
    # A pixel between skin and hair is one or the other, and never the background.
    head = np.maximum(ramp_values(portrait.skin + portrait.hair, 0.8, 0.97), skin + hair).clip(0, 1)
    # A hairline thins out, which shows once the hair is darker.
    hairline = head * ramp_values(blur_map(head - hair, 3), 0.05, 0.3)
    hair = np.minimum(blend_maps(hair, blur_map(hair, 1.5), 0.7 * hairline), head)
    return replace(portrait, skin=head - hair, hair=hair)


def refine_subject_mattes(face: Portrait) -> Portrait:
    """Return `refine_mattes(face)`, in which doubtful hair on the forehead counts as hair."""
    regions, refined = face.regions, refine_mattes(face)
    fringe = ramp_values(face.hair, 0.15, 0.35) * ramp_values(regions.brow_distance, -2, -5)
    fringe *= ramp_values(GRID_Y - regions.eye_y, -10, -18)
    return replace(refined, skin=refined.skin * (1 - fringe))


def include_body_skin(portrait: Portrait) -> Portrait:
    """Return `portrait` with the skin below its neck, and without a collar that passed for skin."""
    image, color = blur_map(portrait.image, 1), portrait.measure_skin_color()
    # Pale skin is near in chroma to a white shirt.
    saturation = measure_chroma_distance(np.full_like(image[:1, :1], to_luma(color)), color).item()
    if saturation < _MIN_SKIN_SATURATION:
        return portrait
    tolerance = min(0.5 * saturation, 0.16)
    is_collar = ramp_values(measure_chroma_distance(image, color) / tolerance, 1.1, 1.6)
    is_collar *= ramp_values(to_log(to_luma(image)) - to_log(to_luma(color)), -0.1, 0.15)
    is_collar *= ramp_values(GRID_Y - portrait.regions.chin_y, -30, -15)
    is_collar *= ramp_values(portrait.regions.outline_distance, 0, -3)
    portrait = replace(portrait, skin=portrait.skin * (1 - is_collar))
    return replace(portrait, skin=np.maximum(portrait.skin, _find_body_skin(portrait, tolerance)))


def measure_chroma_distance(image: FloatArray, color: FloatArray) -> FloatArray:
    """Return the distance of each pixel's log chroma from that of `color`."""
    difference = to_log(image) - to_log(color)
    red, green, blue = difference.transpose(2, 0, 1)
    # Skin varies most in saturation, which changes red and blue in opposite directions.
    return np.asarray(np.hypot(0.5 * (red - blue), 1.2 * (red + blue - 2 * green)))


def _find_body_skin(portrait: Portrait, tolerance: float) -> FloatArray:
    """Return the skin that adjoins the neck, such as the shoulders, which the masks omit."""
    image, color = blur_map(portrait.image, 1), portrait.measure_skin_color()
    is_low = portrait.regions.chin_y - 25 < GRID_Y
    is_skin = portrait.skin > 0.8
    neck_color = average_map(image, (is_skin & is_low).astype(np.float32))
    distance = np.minimum(*(measure_chroma_distance(image, each) for each in (color, neck_color)))
    luma_ratio = to_log(to_luma(image)) - to_log(to_luma(neck_color))
    is_other = (distance > tolerance) | (luma_ratio < -1) | (portrait.hair > 0.6)
    is_other |= ~is_low & (portrait.skin < 0.2)
    markers = np.where(is_skin, 1, np.where(is_other, -1, 0)).astype(np.float32)
    pixels = cv2.convertScaleAbs(portrait.image, alpha=255)
    affinity = diffuse_markers(pixels, markers, 1 - 3 * distance / tolerance, np.ones_like(markers))
    is_body = select_connected((affinity > 0) & ~is_other | is_skin, is_skin)
    return blur_map(is_body.astype(np.float32), 2)


def _refine_matte(image: FloatArray, prior: FloatArray) -> FloatArray:
    """Return each pixel's position between the local colors inside and outside of `prior`."""
    colors = np.sqrt(image.clip(min=0) + 0.03)
    colors = 3 * colors - 2 * to_luma(colors)[..., None]  # Chroma varies less within a class.
    inside = interpolate_map(colors, ramp_values(prior, 0.6, 0.95), 5)
    outside = interpolate_map(colors, ramp_values(prior, 0.25, 0.03), 5)
    axis = inside - outside
    squared_length = np.einsum("ijk,ijk->ij", axis, axis)
    position = np.einsum("ijk,ijk->ij", colors - outside, axis) / (squared_length + 1e-5)
    alpha = (1.4 * position - 0.15).clip(
        ramp_values(prior, 0.7, 0.98),
        ramp_values(np.maximum(prior, blur_map(prior, 4)), 0.02, 0.25),
    )
    contrast = ramp_values(np.sqrt(squared_length), 0.03, 0.13)
    return blend_maps(ramp_values(prior, 0.25, 0.8), alpha, contrast)
