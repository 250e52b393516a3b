"""Fast downscaling of large photos, where the exact pixels do not matter."""

import cv2

from engine.arrays import ImageArray


def downscale_by_halving(image: ImageArray, max_side_px: int) -> ImageArray:
    """Return `image` with no side above `max_side_px`.

    Bilinear steps of at most a half use every pixel, in a fraction of INTER_AREA's time.
    """
    while (scale := max_side_px / max(image.shape[:2])) < 1:
        size = [max(1, round(side * max(scale, 0.5))) for side in image.shape[1::-1]]
        image = cv2.resize(image, size)
    return image
