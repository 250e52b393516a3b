"""Affine transforms, and alignment of a face to the frame that every network takes as input.

The frame is an upright square that includes the hair and neck. Coordinates are OpenCV's: (x, y),
with (0, 0) at the center of the top-left pixel. Matrices have shape (2, 3), and sizes are
(width, height).
"""

from dataclasses import dataclass

import cv2
import numpy as np

from engine.arrays import FloatArray, ImageArray

FRAME_PX = 256
MARGIN_PX = 48
"""The extent of an edit beyond each side of the frame, which covers tall hair and the neck."""
EXTENDED_FRAME_PX = FRAME_PX + 2 * MARGIN_PX
# The mean adult face in frame coordinates. Stored models depend on these values.
EYE_MIDPOINT = (127.5, 115.5)
EYE_DISTANCE_PX = 57.0
EYE_TO_MOUTH_PX = 62.0
PADDING_LEVEL = 128
"""The 8-bit gray level that replaces pixels outside the photo."""
_ANTIALIAS_SCALE_THRESHOLD = 0.75
_HOMOGENEOUS_ROW = np.array([[0.0, 0, 1]])


@dataclass(frozen=True)
class AlignedFrame:
    pixels: ImageArray
    """The aligned image. Pixels outside the photo replicate its border."""
    corners: FloatArray
    """The photo's corners in frame coordinates, shape (4, 2)."""

    def create_masked_image(self) -> ImageArray:
        """Return `pixels` with PADDING_LEVEL outside the photo."""
        height, width = self.pixels.shape[:2]
        valid_mask = create_valid_mask(self.corners, (width, height))
        return np.where(valid_mask[..., None], self.pixels, PADDING_LEVEL)


def compute_frame_matrix(landmarks: FloatArray) -> FloatArray:
    """Return the similarity transform from photo to frame coordinates. It has no reflection.

    `landmarks` has shape (5, 2): left eye, right eye, nose, left and right mouth corner, where
    left is in image coordinates.
    """
    points = np.asarray(landmarks, np.float64)
    eye_midpoint = points[:2].mean(axis=0)
    x_axis = (points[1] - points[0]) / EYE_DISTANCE_PX
    y_axis = (points[3:].mean(axis=0) - eye_midpoint) / EYE_TO_MOUTH_PX
    direction = x_axis + np.array([y_axis[1], -y_axis[0]])
    # Yaw foreshortens `x_axis` and pitch foreshortens `y_axis`. Their cubic mean is a smooth
    # approximation of the maximum.
    photo_px_per_frame_px = np.cbrt((np.hypot(*x_axis) ** 3 + np.hypot(*y_axis) ** 3) / 2)
    cos, sin = direction / np.hypot(*direction) / photo_px_per_frame_px
    linear = np.array([[cos, sin], [-sin, cos]])
    return np.column_stack([linear, np.array(EYE_MIDPOINT) - linear @ eye_midpoint])


def transform_points(matrix: FloatArray, points: FloatArray) -> FloatArray:
    return np.asarray(points @ matrix[:, :2].T + matrix[:, 2])


def invert_affine(matrix: FloatArray) -> FloatArray:
    return np.asarray(cv2.invertAffineTransform(matrix), np.float64)


def compose_affine(second: FloatArray, first: FloatArray) -> FloatArray:
    """Return the matrix that applies `first` and then `second`."""
    return np.asarray(second @ np.concatenate([first, _HOMOGENEOUS_ROW]))


def get_affine_scale(matrix: FloatArray) -> float:
    return float(np.hypot(*matrix[0, :2]))


def create_resize_matrix(scale_x: float, scale_y: float) -> FloatArray:
    """Return the matrix of a resize that aligns the outer pixel edges, as cv2.resize does."""
    return np.array([[scale_x, 0, (scale_x - 1) / 2], [0, scale_y, (scale_y - 1) / 2]])


def create_translation_matrix(offset_x: float, offset_y: float) -> FloatArray:
    return np.array([[1.0, 0, offset_x], [0, 1.0, offset_y]])


def get_corners(width: int, height: int) -> FloatArray:
    """Return the outer corners of an image, clockwise from the top left, shape (4, 2)."""
    return np.asarray(np.array([[0, 0], [width, 0], [width, height], [0, height]]) - 0.5)


def compute_covered_box(
    to_photo: FloatArray, size: tuple[int, int], photo: ImageArray
) -> tuple[slice, slice]:
    """Return the rows and columns of `photo` that bound an image of `size` under `to_photo`.

    The box is padded by 2 px for the cubic kernel, and clipped to `photo`.
    """
    corners = transform_points(to_photo, get_corners(*size))
    photo_size = np.array(photo.shape[1::-1])
    box_start = np.floor(corners.min(axis=0)) - 2
    box_end = np.ceil(corners.max(axis=0)) + 3
    left, top = np.clip(box_start, 0, photo_size - 1).astype(int)
    right, bottom = np.clip(box_end, 1, photo_size).astype(int)
    return slice(top, bottom), slice(left, right)


def crop_warp_source(
    photo: ImageArray, matrix: FloatArray, size: tuple[int, int]
) -> tuple[ImageArray, FloatArray]:
    """Return the crop of `photo` that a warp to `size` samples, and the matrix from photo to crop.

    If `matrix` minifies, the crop is area-downscaled to prevent aliasing.
    """
    rows, columns = compute_covered_box(invert_affine(matrix), size, photo)
    crop = photo[rows, columns]
    to_crop = create_translation_matrix(-columns.start, -rows.start)
    if (scale := get_affine_scale(matrix)) < _ANTIALIAS_SCALE_THRESHOLD:
        height, width = crop.shape[:2]
        scaled_width = max(1, round(width * scale))
        scaled_height = max(1, round(height * scale))
        crop = cv2.resize(crop, (scaled_width, scaled_height), interpolation=cv2.INTER_AREA)
        resize_matrix = create_resize_matrix(scaled_width / width, scaled_height / height)
        to_crop = compose_affine(resize_matrix, to_crop)
    return crop, to_crop


def warp_image(photo: ImageArray, matrix: FloatArray, size: tuple[int, int]) -> ImageArray:
    """Return `photo` warped by `matrix` to `size`: antialiased, bicubic, border replicated."""
    crop, to_crop = crop_warp_source(photo, matrix, size)
    crop_to_output = compose_affine(matrix, invert_affine(to_crop))
    return cv2.warpAffine(
        crop, crop_to_output, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )


def align_face(photo: ImageArray, to_frame: FloatArray, margin_px: int = 0) -> AlignedFrame:
    """Return the frame of `photo` under `to_frame`, extended by `margin_px` on each side."""
    matrix = compose_affine(create_translation_matrix(margin_px, margin_px), to_frame)
    side_px = FRAME_PX + 2 * margin_px
    corners = transform_points(matrix, get_corners(*photo.shape[1::-1]))
    return AlignedFrame(warp_image(photo, matrix, (side_px, side_px)), corners)


def create_valid_mask(
    corners: FloatArray, size: tuple[int, int] = (FRAME_PX, FRAME_PX)
) -> ImageArray:
    """Return a uint8 mask of shape (height, width) that is 1 within the polygon `corners`."""
    mask = np.zeros(size[::-1], np.uint8)
    fixed_point_corners = np.round(corners * 16).astype(np.int32)  # 4 fractional bits.
    cv2.fillConvexPoly(mask, fixed_point_corners, (1,), shift=4)
    return mask
