"""Detection of lenses that hide the eyes, from the brightness of the eye region."""

import torch

from engine.models.attributes.glasses.geometry import GLASSES_BOX, compute_plane_coordinates
from engine.models.attributes.head import Head

_MIN_CLEAR_RED_RATIO = 0.44  # The 1st percentile of the clear glasses in the training photos.
_MIN_BARE_RED_RATIO = 0.28  # Just below the minimum of 500 training faces without glasses.
_MAX_CLEAR_BLUE_RATIO = 1.5  # Chosen by eye. Glare and mirror coatings exceed it.


def has_clear_lenses(head: Head) -> bool:
    """Return whether the eyes of a `head` that wears glasses are visible through them."""
    red_ratio, _, blue_ratio = _compute_lens_ratios(head)
    return red_ratio >= _MIN_CLEAR_RED_RATIO and blue_ratio <= _MAX_CLEAR_BLUE_RATIO


def has_dark_lenses(head: Head) -> bool:
    """Return whether the eye region is darker than the shadows on a bare face can explain."""
    return _compute_lens_ratios(head)[0] < _MIN_BARE_RED_RATIO


def _compute_lens_ratios(head: Head) -> list[float]:
    """Return the median RGB of the eye region over that of the cheeks, above the black level."""
    pixels = head.extract_crop(GLASSES_BOX).image[0].flatten(1)
    x, y = compute_plane_coordinates(head.dense_landmarks)[0].flatten(1).unbind()
    is_lens = ((x.abs() - 0.53) / 0.3).square() + ((y - 0.06) / 0.17).square() < 1
    is_cheek = (x.abs() < 0.7) & (y > 0.45) & (y < 0.75)
    lens, cheek = (
        pixels.where(mask, torch.nan).nanmedian(dim=1).values for mask in (is_lens, is_cheek)
    )
    black_level = 0.7 * pixels.amin(dim=1) - 0.01
    ratios: list[float] = ((lens - black_level) / (cheek - black_level)).tolist()
    return ratios
