"""An image pyramid, and its rotated tiles and windows.

A window is a row of center x, center y, side and rotation in degrees, in pixels of the image.
"""

from dataclasses import dataclass
from math import log
from typing import Self

import cv2
import numpy as np

from engine.arrays import FloatArray, ImageArray
from engine.faces.alignment import (
    PADDING_LEVEL,
    compose_affine,
    create_translation_matrix,
    invert_affine,
)
from engine.faces.mtcnn import PNET_INPUT_PX, PNET_OVERLAP_PX
from engine.faces.search_image import get_resize_matrix, rotate_image

_LEVEL_RATIO = 2**0.5
_PADDING_PX = 4  # Around each tile, so that a third of P-Net's window may lie outside the image.


@dataclass(frozen=True, eq=False)
class Tile:
    """One level at one rotation."""

    pixels: ImageArray
    to_image: FloatArray
    degrees: int

    def crop_central_columns(self, width: int) -> Self:
        return self._crop_columns(max(0, (self.pixels.shape[1] - width) // 2), width)

    def split_columns(self, width: int) -> list[Self]:
        """Return tiles of at most the even `width`, which hold each P-Net window exactly once."""
        lefts = range(0, self.pixels.shape[1] - PNET_OVERLAP_PX, width - PNET_OVERLAP_PX)
        return [self._crop_columns(left, width) for left in lefts]

    def _crop_columns(self, left: int, width: int) -> Self:
        to_image = compose_affine(self.to_image, create_translation_matrix(left, 0))
        return type(self)(self.pixels[:, left : left + width], to_image, self.degrees)


class Pyramid:
    def __init__(self, image: ImageArray) -> None:
        self.image = image
        self._levels = [image]
        while min(self._levels[-1].shape[:2]) > PNET_INPUT_PX:
            scale = _LEVEL_RATIO ** -len(self._levels)
            size = [round(length * scale) for length in image.shape[1::-1]]
            # Bilinear interpolation from twice the size is a box filter, faster than INTER_AREA.
            self._levels.append(cv2.resize(self._levels[max(0, len(self._levels) - 2)], size))

    def create_tiles(
        self, degrees: int, min_face_px: float, max_face_px: float = np.inf
    ) -> list[Tile]:
        """Return the levels on which P-Net's window covers from `min_face_px` to `max_face_px`."""
        tiles = []
        for index, level in enumerate(self._levels):
            if min_face_px <= PNET_INPUT_PX * _LEVEL_RATIO**index < max_face_px:
                pixels, to_rotated = rotate_image(level, degrees, _PADDING_PX)
                to_tile = compose_affine(to_rotated, get_resize_matrix(self.image, level))
                tiles.append(Tile(pixels, invert_affine(to_tile), degrees))
        return tiles

    def crop_window(self, window: FloatArray, crop_px: int) -> ImageArray:
        index = round(log(window[2] / crop_px, _LEVEL_RATIO))
        level = self._levels[min(max(index, 0), len(self._levels) - 1)]
        to_level = get_resize_matrix(self.image, level)
        return cv2.warpAffine(
            level,
            compose_affine(to_level, get_window_matrix(window, crop_px)),
            (crop_px, crop_px),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderValue=(PADDING_LEVEL,) * 3,
        )


def get_window_matrix(window: FloatArray, crop_px: int) -> FloatArray:
    """Return the matrix from an upright crop of `window`, of side `crop_px`, to the image."""
    x, y, side_px, degrees = window.tolist()
    center = (crop_px - 1) / 2
    matrix = cv2.getRotationMatrix2D((center, center), -degrees, side_px / crop_px)
    matrix[:, 2] += x - center, y - center
    return np.asarray(matrix, np.float64)
