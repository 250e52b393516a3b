"""The generic shading that replaces that of a template's face. Constants were chosen by eye.

Shading shows the form of a forehead, a jaw and a chin, which belongs to the template's person.
Values are in log luma.
"""

import numpy as np

from engine.arrays import FloatArray
from engine.faces import landmarks
from engine.templates.maps import (
    GRID_X,
    GRID_Y,
    blend_maps,
    blur_map,
    measure_signed_distance,
    ramp_values,
)
from engine.templates.portrait import Portrait
from engine.templates.regions import FaceRegions

_EDGE_SHADING = 0.2
_RIM_SHADING = 0.1  # Without it, a face looks wider than its outline.
_JAW_SHADOW = 0.14
_LOWER_LIP = 27
# A landmark, the offset and the sigmas from it in frame pixels, and the amplitude of a Gaussian.
_RELIEF = (
    (landmarks.NOSE_BRIDGE, (0, -46), (26, 13), 0.11),  # The highlight of the forehead.
    (landmarks.NOSE_BRIDGE, (0, -14), (7, 7), 0.05),  # The glabella.
    (51, (0, -7), (12, 4), 0.05),  # The brow ridges.
    (54, (0, -7), (12, 4), 0.05),
    (48, (-2, -12), (8, 14), -0.07),  # The temples.
    (57, (2, -12), (8, 14), -0.07),
    (_LOWER_LIP, (0, 4), (12, 3), -0.16),  # The crease above the chin.
    (landmarks.CHIN, (0, -13), (11, 6), 0.1),
)


def compute_generic_opacity(face: Portrait) -> FloatArray:
    """Return 1 where the template's skin keeps none of its own shading."""
    regions = face.regions
    # The ears begin at the outline, whereas the scalp and the neck change gradually.
    reach_px = 3 + 22 * ramp_values(GRID_Y - regions.eye_y, -20, -45)
    reach_px += 14 * ramp_values(GRID_Y - regions.nose_y, 10, 35)
    opacity = ramp_values((regions.outline_distance - 2) / reach_px, -1.3, -0.3)
    # An eye or a mouth stays if the subject's is outside the photo.
    is_present = ramp_values(measure_signed_distance(face.valid > 0.5), 0, 4)
    return np.asarray(
        opacity * np.maximum(is_present, ramp_values(regions.feature_distance, -2, -7))
    )


def create_generic_shading(regions: FaceRegions, skin: FloatArray) -> FloatArray:
    """Return the shading of a face with `regions`, lit from the front, whose matte is `skin`."""
    skin_distance = blur_map(measure_signed_distance(skin > 0.5), 3)
    edge_distance = blend_maps(regions.outline_distance, skin_distance, regions.upper)
    shading = -_EDGE_SHADING * np.square(1 - (edge_distance / 26).clip(0, 1))
    shading -= _RIM_SHADING * (1 - regions.upper) * ramp_values(regions.outline_distance, 10, -1)
    is_below_ears = ramp_values(GRID_Y - regions.nose_y, 0, 35)
    shading -= _JAW_SHADOW * is_below_ears * ramp_values(regions.outline_distance, 3, -3)
    for index, offset, sigmas, amplitude in _RELIEF:
        center = regions.points[index] + offset
        # The clip prevents denormal floats, which are very slow.
        columns, rows = (
            np.exp(-0.5 * np.square((axis - origin) / sigma).clip(max=40))
            for axis, origin, sigma in zip((GRID_X[0], GRID_Y[:, 0]), center, sigmas, strict=True)
        )
        shading += amplitude * np.outer(rows, columns)
    return np.asarray(shading, np.float32)
