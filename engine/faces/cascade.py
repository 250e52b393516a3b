"""MTCNN's cascade over the rotated tiles of one image pyramid.

`upright_cascade` takes one upright image, and calls P-Net once for each scale. This one packs
all scales and rotations into one atlas, and discards windows before the costly stages.
"""

from collections.abc import Callable, Sequence

import numpy as np
from torch import Tensor

from engine.arrays import BoolArray, FloatArray, ImageArray
from engine.faces.alignment import PADDING_LEVEL, get_affine_scale, transform_points
from engine.faces.mtcnn import (
    ONET_INPUT_PX,
    PNET_INPUT_PX,
    RNET_INPUT_PX,
    Mtcnn,
    round_up_to_stride,
    run_batches,
    to_network_input,
)
from engine.faces.pyramid import Pyramid, Tile, get_window_matrix
from engine.faces.suppression import suppress_overlaps

# A narrow atlas packs tightly, and a fixed width lets every photo reuse the compiled kernels.
_ATLAS_WIDTH_PX = 192
_PNET_THRESHOLD = 0.8
_RNET_THRESHOLD = 0.7
_ONET_THRESHOLD = 0.8


def run_cascade(
    mtcnn: Mtcnn,
    pyramid: Pyramid,
    tiles: Sequence[Tile],
    is_eligible: Callable[[FloatArray], BoolArray],
) -> list[FloatArray]:
    """Return the landmarks of each face in `tiles`, in pixels of `pyramid.image`, the best first.

    `is_eligible` takes the centers of windows, (N, 2), and selects those worth verifying.
    """
    if not tiles:
        return []
    windows = _propose_windows(mtcnn, tiles)
    windows = windows[is_eligible(windows[:, :2])]
    if not len(windows):
        return []
    probabilities, offsets = _run_network(mtcnn.run_rnet, pyramid, windows, RNET_INPUT_PX)
    windows = _apply_offsets(windows, offsets)
    is_accepted = (probabilities > _RNET_THRESHOLD) & is_eligible(windows[:, :2])
    windows, scores = windows[is_accepted], probabilities[is_accepted]
    if not len(windows):
        return []
    windows = windows[_suppress_within_rotations(windows, scores, max_iou=0.5)]
    probabilities, _, landmarks = _run_network(mtcnn.run_onet, pyramid, windows, ONET_INPUT_PX)
    crop_landmarks = landmarks * ONET_INPUT_PX
    return [
        transform_points(get_window_matrix(windows[index], ONET_INPUT_PX), crop_landmarks[index])
        for index in np.argsort(-probabilities, kind="stable")
        if probabilities[index] > _ONET_THRESHOLD
    ]


def _propose_windows(mtcnn: Mtcnn, tiles: Sequence[Tile]) -> FloatArray:
    tiles = [part for tile in tiles for part in tile.split_columns(_ATLAS_WIDTH_PX)]
    atlas, positions = _pack_atlas([tile.pixels for tile in tiles])
    proposals = mtcnn.run_pnet(atlas, _PNET_THRESHOLD)
    corners = proposals.corners
    windows = np.zeros((len(corners), 4))
    for tile, position in zip(tiles, positions, strict=True):
        tile_corners = corners - position
        max_corner = np.array(tile.pixels.shape[1::-1]) - PNET_INPUT_PX
        is_inside = ((tile_corners >= 0) & (tile_corners <= max_corner)).all(axis=1)
        centers = tile_corners[is_inside] + (PNET_INPUT_PX - 1) / 2
        windows[is_inside, :2] = transform_points(tile.to_image, centers)
        windows[is_inside, 2:] = PNET_INPUT_PX * get_affine_scale(tile.to_image), tile.degrees
    is_valid = windows[:, 2] > 0  # The other windows span several tiles.
    windows, offsets = windows[is_valid], proposals.offsets[is_valid]
    kept = _suppress_within_rotations(windows, proposals.probabilities[is_valid], max_iou=0.55)
    return _apply_offsets(windows[kept], offsets[kept])


def _pack_atlas(images: Sequence[ImageArray]) -> tuple[ImageArray, list[tuple[int, int]]]:
    """Return `images` packed by first-fit decreasing height, and the left and top of each."""
    sizes = [
        (round_up_to_stride(image.shape[1]), round_up_to_stride(len(image))) for image in images
    ]
    atlas_height = 0
    shelf_ends: dict[int, int] = {}  # The used width of each shelf, by its top.
    positions = [(0, 0)] * len(images)
    for index in sorted(range(len(images)), key=lambda index: -sizes[index][1]):
        width, height = sizes[index]
        top = next(
            (top for top, end in shelf_ends.items() if end + width <= _ATLAS_WIDTH_PX), atlas_height
        )
        left = shelf_ends.get(top, 0)
        positions[index] = left, top
        shelf_ends[top] = left + width
        atlas_height = max(atlas_height, top + height)
    atlas = np.full((max(atlas_height, PNET_INPUT_PX), _ATLAS_WIDTH_PX, 3), PADDING_LEVEL, np.uint8)
    for image, (left, top) in zip(images, positions, strict=True):
        atlas[top : top + len(image), left : left + image.shape[1]] = image
    return atlas, positions


def _run_network(
    run_network: Callable[[Tensor], tuple[Tensor, ...]],
    pyramid: Pyramid,
    windows: FloatArray,
    input_px: int,
) -> list[FloatArray]:
    def run_batch(batch: FloatArray) -> tuple[Tensor, ...]:
        crops = [pyramid.crop_window(window, input_px) for window in batch]
        return run_network(to_network_input(np.stack(crops)))

    return run_batches(run_batch, windows)


def _apply_offsets(windows: FloatArray, offsets: FloatArray) -> FloatArray:
    """Return square `windows` after box regression: left, top, right and bottom, in sides."""
    x, y, side_px, degrees = windows.T
    left, top, right, bottom = offsets.T
    shift = side_px * ((left + right) + 1j * (top + bottom)) / 2 * np.exp(1j * np.radians(degrees))
    scale = (1 + np.maximum(right - left, bottom - top)).clip(min=0.5)
    return np.column_stack([x + shift.real, y + shift.imag, side_px * scale, degrees])


def _suppress_within_rotations(
    windows: FloatArray, scores: FloatArray, max_iou: float
) -> list[int]:
    """Return the indices that remain after non-maximum suppression within each rotation."""
    centers, half_sides = windows[:, :2], windows[:, 2:3] / 2
    boxes = np.hstack([centers - half_sides, centers + half_sides])
    kept = []
    for degrees in np.unique(windows[:, 3]):
        indices = np.flatnonzero(windows[:, 3] == degrees)
        kept += indices[suppress_overlaps(boxes[indices], scores[indices], max_iou)].tolist()
    return sorted(kept, key=lambda index: -scores[index])
