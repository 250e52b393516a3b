"""Tiling of image batches into contact sheets, and writing them as JPEG."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from engine.arrays import ImageArray
from engine.images.label_band import render_caption
from engine.io.atomic_write import open_atomic


def write_contact_sheet(path: Path, image: ImageArray, quality: int = 92) -> None:
    with open_atomic(path) as file:
        Image.fromarray(image).save(file, "JPEG", quality=quality)


def create_contact_sheet(images: Tensor) -> ImageArray:
    """Tile `images`, (rows, columns, 3, height, width) in [0, 1], into one 8-bit image."""
    return np.vstack([np.hstack(list(row)) for row in convert_to_pixels(images)])


def create_captioned_sheet(
    rows: Sequence[tuple[Tensor, Sequence[str]]], font_px: int
) -> ImageArray:
    """Tile `rows` of images, each (columns, 3, height, width), with a caption below each image."""
    strips = []
    for images, captions in rows:
        strips.append(create_contact_sheet(images[None]))
        strips.append(
            np.hstack([render_caption(images.shape[-1], text, font_px) for text in captions])
        )
    return np.vstack(strips)


def convert_to_pixels(images: Tensor) -> ImageArray:
    """Return `images`, (..., 3, height, width) in [0, 1], as 8-bit (..., height, width, 3)."""
    return (images.float().clamp(0, 1) * 255).round().to(torch.uint8).movedim(-3, -1).cpu().numpy()
