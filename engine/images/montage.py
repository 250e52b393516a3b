"""Tiling of captioned images into a grid."""

from collections.abc import Sequence

import cv2
import numpy as np

from engine.arrays import ImageArray
from engine.images.label_band import render_caption

type MontageCell = tuple[ImageArray, str]
"""An image and its caption, which may have several lines."""


def create_montage(rows: Sequence[Sequence[MontageCell | None]]) -> ImageArray:
    """Return `rows` as one image. All images must have the same size; a None cell is black."""
    first_image, _ = next(cell for row in rows for cell in row if cell)
    height, width = first_image.shape[:2]
    gap_px = max(2, width // 100)
    font_px = width // 14
    line_break_count = max(cell[1].count("\n") for row in rows for cell in row if cell)
    cell_height = height + len(render_caption(width, "\n" * line_break_count, font_px))

    def render_cell(cell: MontageCell | None) -> ImageArray:
        tile = np.zeros((cell_height, width, 3), np.uint8)
        if cell:
            image, caption = cell
            content = np.vstack([image, render_caption(width, caption, font_px)])
            tile[: len(content)] = content
        return cv2.copyMakeBorder(tile, gap_px, 0, gap_px, gap_px, cv2.BORDER_CONSTANT)

    row_images = [np.hstack([render_cell(cell) for cell in row]) for row in rows]
    return np.vstack(row_images)
