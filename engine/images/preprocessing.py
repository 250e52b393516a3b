"""Retouching, rotation and fading correction of a decoded photo. Its file is never modified."""

from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from engine.arrays import FloatArray, ImageArray
from engine.faces.alignment import compose_affine, create_translation_matrix
from engine.retouching.blurring import blur_strokes
from engine.retouching.healing import heal_strokes
from engine.retouching.source_parameters import SourceRetouching

_ROTATE_CODES = {1: cv2.ROTATE_90_CLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_COUNTERCLOCKWISE}
_MIN_DYNAMIC_RANGE = 90  # In 8-bit levels. Caps the gain, which also amplifies noise.


@dataclass(frozen=True)
class Preprocessing:
    page: int = 1
    """The 1-based page of a TIFF or PDF file."""
    quarter_turns: int = 0
    """The clockwise rotation, in multiples of 90 degrees."""
    correct_fading: bool = False
    square_pixels: bool = True
    """False keeps the pixel grid of release 0.1.0, in which its saved landmarks are measured."""
    retouching: SourceRetouching | None = None

    def remove_retouching(self) -> Self:
        return replace(self, retouching=None)

    def replace_retouching(self, retouching: SourceRetouching) -> Self:
        """Return a copy with `retouching`, or with None if it changes nothing."""
        is_empty = not (retouching.crop or retouching.strokes)
        return replace(self, retouching=None if is_empty else retouching)

    def remove_strokes(self) -> Self:
        retouching = self.retouching
        return self.replace_retouching(replace(retouching, strokes=())) if retouching else self

    def compute_output_matrix(self, photo_size: tuple[int, int]) -> FloatArray:
        """Return the matrix from pixels of a decoded photo of `photo_size` to preprocessed ones."""
        left, top, right, bottom = self.retouching.box if self.retouching else (0, 0, *photo_size)
        matrix = create_translation_matrix(-left, -top)
        width, height = right - left, bottom - top
        for _ in range(self.quarter_turns % 4):
            matrix = compose_affine(np.array([[0.0, -1, height - 1], [1, 0, 0]]), matrix)
            width, height = height, width
        return matrix

    def describe_settings(self) -> dict[str, str]:
        degrees = 90 * (self.quarter_turns % 4)
        return {
            "Page": str(self.page),
            "Turned": f"{degrees}° clockwise" if degrees else "No",
            "Correct a faded print": "Yes" if self.correct_fading else "No",
        } | (self.retouching.describe_settings() if self.retouching else {})


def apply_preprocessing(photo: ImageArray, preprocessing: Preprocessing) -> ImageArray:
    if retouching := preprocessing.retouching:
        retouching.validate_photo(photo)
        photo = heal_strokes(photo, retouching.get_strokes("heal"))
    return preprocess_healed_photo(photo, preprocessing)


def preprocess_healed_photo(photo: ImageArray, preprocessing: Preprocessing) -> ImageArray:
    """Apply the steps after healing, whose output the window caches between strokes."""
    if retouching := preprocessing.retouching:
        left, top, right, bottom = retouching.box
        blurred = blur_strokes(photo, retouching.get_strokes("blur"))
        photo = np.ascontiguousarray(blurred[top:bottom, left:right])
    if quarter_turns := preprocessing.quarter_turns % 4:
        photo = cv2.rotate(photo, _ROTATE_CODES[quarter_turns])
    return _correct_fading(photo) if preprocessing.correct_fading else photo


def _correct_fading(photo: ImageArray) -> ImageArray:
    """Stretch each channel's contrast separately, because dyes fade at different rates."""
    stride = max(1, max(photo.shape) // 500)
    samples = photo[::stride, ::stride].reshape(-1, 3)
    black_levels, white_levels = np.percentile(samples, (0.5, 99.5), axis=0)
    dynamic_ranges = np.maximum(white_levels - black_levels, _MIN_DYNAMIC_RANGE)
    lookup_table = (np.arange(256)[:, None] - black_levels) * 245 / dynamic_ranges + 5
    return cv2.LUT(photo, lookup_table.clip(0, 255).round().astype(np.uint8)[None])
