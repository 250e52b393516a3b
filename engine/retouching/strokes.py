"""A stored brush stroke, and the limits on a list of them. This module imports no torch."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal, Self

import numpy as np

from engine.arrays import FloatArray
from engine.errors import UserError
from engine.faces.alignment import get_affine_scale, transform_points
from engine.faces.face import Points
from engine.io.hashing import hash_bytes

type Tool = Literal["liquify", "keep", "weaken", "erase", "heal", "blur"]

MAX_STROKE_COUNT = 500
MAX_POINT_COUNT = 10_000
"""The limit on the points of all the strokes in a list."""
MAX_TOTAL_LENGTH = 10_000
"""The limit on the length of all the strokes in a list, in brush radii. It bounds the run time."""
_MAX_COORDINATE_PX = 100_000
_DECIMALS = 2
_CHECKSUM_LENGTH = 8


@dataclass(frozen=True)
class Stroke:
    """A polyline. Its container defines the coordinate system of `points` and `radius`."""

    tool: Tool
    points: Points
    radius: float
    strength: float = 1.0

    def __post_init__(self) -> None:
        if not 1 <= len(self.points) <= MAX_POINT_COUNT:
            raise UserError(
                f"A stroke has {len(self.points)} points. Draw one with 1 to {MAX_POINT_COUNT}."
            )
        if not all(abs(value) <= _MAX_COORDINATE_PX for point in self.points for value in point):
            raise UserError(
                f"A stroke has a coordinate beyond {_MAX_COORDINATE_PX} px. Draw it on the picture."
            )
        if not (self.radius > 0 and 0 < self.strength <= 1):
            raise UserError(
                f"A stroke has radius {self.radius:g} and strength {self.strength:g}. Use a "
                "radius above 0, and a strength above 0 and at most 1."
            )

    @property
    def length(self) -> float:
        return sum(math.dist(start, end) for start, end in pairwise(self.points))

    def transform(self, matrix: FloatArray, radius_range: tuple[float, float]) -> Self:
        """Return a copy under the similarity `matrix`, with its radius clamped."""
        points = round_points(transform_points(matrix, np.array(self.points)))
        radius = clamp_radius(self.radius * get_affine_scale(matrix), radius_range)
        return replace(self, points=points, radius=radius)


def round_points(points: FloatArray) -> Points:
    """Return `points` (N, 2) at the precision that a case stores."""
    return tuple((x, y) for x, y in points.astype(np.float64).round(_DECIMALS).tolist())


def clamp_radius(radius: float, radius_range: tuple[float, float]) -> float:
    return round(float(np.clip(radius, *radius_range)), _DECIMALS)


def validate_strokes(
    strokes: Sequence[Stroke], radius_ranges: Mapping[Tool, tuple[float, float]]
) -> None:
    """Raise UserError if `strokes` exceed a limit, or use a tool that `radius_ranges` lacks."""
    for name, value, limit in (
        ("strokes", len(strokes), MAX_STROKE_COUNT),
        ("points", sum(len(stroke.points) for stroke in strokes), MAX_POINT_COUNT),
        ("brush radii of length", sum(s.length / s.radius for s in strokes), MAX_TOTAL_LENGTH),
    ):
        if value > limit:
            raise UserError(
                f"The retouching has {value:.0f} {name}, and the limit is {limit}. "
                "Undo or clear some strokes."
            )
    for stroke in strokes:
        if stroke.tool not in radius_ranges:
            raise UserError(
                f"A stroke's tool is {stroke.tool}. Use one of: {', '.join(radius_ranges)}."
            )
        minimum, maximum = radius_ranges[stroke.tool]
        if not minimum <= stroke.radius <= maximum:
            raise UserError(
                f"A {stroke.tool} stroke has radius {stroke.radius:g} px. "
                f"Use a radius from {minimum:g} to {maximum:g} px."
            )


def describe_strokes(strokes: Sequence[Stroke], tool: Tool) -> str:
    """Return a text such as "2 strokes (checksum 1f0c9a4e)", or "None", for those of `tool`."""
    selected = [stroke for stroke in strokes if stroke.tool == tool]
    if not selected:
        return "None"
    values = [
        value
        for stroke in selected
        for value in (stroke.radius, stroke.strength, *np.ravel(stroke.points))
    ]
    checksum = hash_bytes(np.array(values, "<f8").tobytes())[:_CHECKSUM_LENGTH]
    count_text = "1 stroke" if len(selected) == 1 else f"{len(selected)} strokes"
    return f"{count_text} (checksum {checksum})"
