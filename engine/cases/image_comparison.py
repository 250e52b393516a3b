"""Comparison of a stored image with a new render, within tolerances for rounding."""

from dataclasses import dataclass

import cv2
import numpy as np

from engine.arrays import ImageArray

# In 8-bit levels.
_MEAN_TOLERANCE = 1.0
_PERCENTILE_TOLERANCE = 8
_LOCAL_TOLERANCE = 24
_PERCENTILE_FRACTION = 0.999
_LOCAL_WINDOW_PX = 5

TOLERANCE_DESCRIPTION = (
    f"The tolerances are {_MEAN_TOLERANCE:g} level of 255 on average, {_PERCENTILE_TOLERANCE} for "
    f"99.9% of the values, and {_LOCAL_TOLERANCE} in any {_LOCAL_WINDOW_PX} × {_LOCAL_WINDOW_PX} "
    "patch."
)


@dataclass(frozen=True)
class ImageDifference:
    is_identical: bool
    is_within_tolerance: bool
    description: str


def compare_images(expected: ImageArray, actual: ImageArray) -> ImageDifference:
    if expected.shape != actual.shape:
        description = (
            f"The new image is {actual.shape[1]} × {actual.shape[0]} pixels, and the pinned one "
            f"is {expected.shape[1]} × {expected.shape[0]}."
        )
        return ImageDifference(False, False, description)
    errors = cv2.absdiff(expected, actual)
    if not errors.any():
        return ImageDifference(True, True, "Every pixel has the same value.")
    mean_error = float(errors.mean())
    percentile_error = float(np.quantile(errors, _PERCENTILE_FRACTION))
    # An added or removed mole covers too few pixels to change the other two statistics.
    local_error = int(cv2.blur(errors, (_LOCAL_WINDOW_PX, _LOCAL_WINDOW_PX)).max())
    is_within_tolerance = (
        mean_error <= _MEAN_TOLERANCE
        and percentile_error <= _PERCENTILE_TOLERANCE
        and local_error <= _LOCAL_TOLERANCE
    )
    description = (
        f"Values differ by up to {errors.max()}: by {mean_error:.2f} on average, by at most "
        f"{percentile_error:.0f} for 99.9% of them, and by {local_error} in the worst patch. "
        f"{TOLERANCE_DESCRIPTION}"
    )
    return ImageDifference(False, is_within_tolerance, description)
