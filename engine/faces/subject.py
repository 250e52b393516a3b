"""The selected face and its photo, with cached derived data. This module imports no torch."""

from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from engine.arrays import FloatArray, ImageArray
from engine.faces.alignment import (
    MARGIN_PX,
    AlignedFrame,
    align_face,
    create_valid_mask,
    get_affine_scale,
)
from engine.faces.face import Face
from engine.io.hashing import FileContents

LUMA_WEIGHTS = (0.299, 0.587, 0.114)
_MAX_TINT_RESIDUAL = 2.0  # In 8-bit levels, at the 90th percentile.
# From a face's center, in its frame pixels.
_PORTRAIT_RADIUS_PX = 270
_HEAD_RADIUS_PX = 150


@dataclass(frozen=True, eq=False)
class Subject:
    photo: ImageArray
    face: Face
    faces: tuple[Face, ...] = ()
    """All the faces detected in `photo`."""
    files: FileContents = field(default_factory=dict)
    """The files that render parameters may reference, such as a template."""

    @property
    def other_faces(self) -> list[Face]:
        return [face for face in self.faces if not self.face.overlaps(face)]

    @property
    def neighbors(self) -> list[Face]:
        """The other faces that are near enough to the subject to affect a portrait or an edit."""
        return [
            face
            for face in self.other_faces
            if np.hypot(*(face.center - self.face.center))
            < _PORTRAIT_RADIUS_PX / get_affine_scale(self.face.to_frame)
            + _HEAD_RADIUS_PX / get_affine_scale(face.to_frame)
        ]

    @cached_property
    def frame(self) -> AlignedFrame:
        return align_face(self.photo, self.face.to_frame)

    @cached_property
    def extended_frame(self) -> AlignedFrame:
        return align_face(self.photo, self.face.to_frame, MARGIN_PX)

    @cached_property
    def monochrome_tint(self) -> FloatArray | None:
        """The tint of a black-and-white or sepia photo, or None for a color photo.

        The tint is a quadratic fit of RGB minus luma. Its shape is (2, 3): the coefficients of
        luma and of luma squared, for each channel.
        """
        thumbnail = cv2.resize(self.frame.pixels, (64, 64), interpolation=cv2.INTER_AREA)
        valid_mask = create_valid_mask(self.frame.corners)[2::4, 2::4] > 0
        colors = thumbnail[valid_mask] / 255
        luma = colors @ np.array(LUMA_WEIGHTS)[:, None]
        design_matrix = luma ** np.arange(3)
        coefficients = np.linalg.lstsq(design_matrix, colors - luma)[0]
        residuals = np.linalg.norm(colors - luma - design_matrix @ coefficients, axis=1) * 255
        is_monochrome = len(residuals) > 0 and np.percentile(residuals, 90) < _MAX_TINT_RESIDUAL
        return np.round(coefficients[1:], 4).astype(np.float32) if is_monochrome else None
