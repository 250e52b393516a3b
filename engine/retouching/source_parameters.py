"""The stored crop and strokes of a source photo. This module imports no torch."""

from dataclasses import dataclass, replace
from typing import Self

from engine.arrays import ImageArray
from engine.errors import UserError
from engine.retouching.strokes import Stroke, Tool, describe_strokes, validate_strokes

SOURCE_TOOL_LABELS: dict[Tool, str] = {"heal": "Heal", "blur": "Blur"}
SOURCE_RADIUS_RANGES: dict[Tool, tuple[float, float]] = {"heal": (1, 150), "blur": (2, 2000)}
"""In photo pixels."""
MAX_HEALED_MEGAPIXELS = 10
"""The limit on the summed area of the heal strokes. It bounds the run time."""
MIN_CROP_SIDE_PX = 16
_MAX_PHOTO_SIDE_PX = 100_000

type CropBox = tuple[int, int, int, int]
"""Left, top, right and bottom. The last two are exclusive."""


@dataclass(frozen=True)
class SourceRetouching:
    """Coordinates are pixels of the decoded photo, before it is cropped or rotated."""

    photo_size: tuple[int, int]
    """The width and height of the decoded photo."""
    crop: CropBox | None = None
    strokes: tuple[Stroke, ...] = ()

    def __post_init__(self) -> None:
        validate_strokes(self.strokes, SOURCE_RADIUS_RANGES)
        areas = (2 * s.radius * (s.length + 2 * s.radius) for s in self.get_strokes("heal"))
        if (megapixels := sum(areas) / 1e6) > MAX_HEALED_MEGAPIXELS:
            raise UserError(
                f"The heal strokes cover {megapixels:.1f} megapixels, and the limit is "
                f"{MAX_HEALED_MEGAPIXELS}. Undo some, and use a smaller brush."
            )
        width, height = self.photo_size
        if not (0 < width <= _MAX_PHOTO_SIDE_PX and 0 < height <= _MAX_PHOTO_SIDE_PX):
            raise UserError(
                f"The photo is {width} × {height} px, and retouching needs sides of 1 to "
                f"{_MAX_PHOTO_SIDE_PX} px. Use a smaller copy."
            )
        left, top, right, bottom = self.box
        if self.crop and not (
            0 <= left <= right - MIN_CROP_SIDE_PX <= width - MIN_CROP_SIDE_PX
            and 0 <= top <= bottom - MIN_CROP_SIDE_PX <= height - MIN_CROP_SIDE_PX
        ):
            raise UserError(
                f"The crop is {right - left} × {bottom - top} px at ({left}, {top}). Select at "
                f"least {MIN_CROP_SIDE_PX} × {MIN_CROP_SIDE_PX} px inside the photo."
            )

    @property
    def box(self) -> CropBox:
        """`crop`, or the whole photo."""
        return self.crop or (0, 0, *self.photo_size)

    def add_stroke(self, stroke: Stroke) -> Self:
        return replace(self, strokes=(*self.strokes, stroke))

    def get_strokes(self, tool: Tool) -> tuple[Stroke, ...]:
        return tuple(stroke for stroke in self.strokes if stroke.tool == tool)

    def validate_photo(self, photo: ImageArray) -> None:
        """Raise UserError unless the decoded `photo` has the pixel grid of the strokes."""
        height, width = photo.shape[:2]
        if (width, height) != self.photo_size:
            raise UserError(
                f"The photo is {width} × {height} px, but it was retouched at "
                f"{self.photo_size[0]} × {self.photo_size[1]} px. Add the photo again."
            )

    def describe_settings(self) -> dict[str, str]:
        """Return the crop and the tools that are in use."""
        settings = {}
        if self.crop:
            left, top, right, bottom = self.crop
            settings["Crop"] = (
                f"{right - left} × {bottom - top} px, {left} px from the file's left "
                f"and {top} px from its top"
            )
        return settings | {
            label: describe_strokes(self.strokes, tool)
            for tool, label in SOURCE_TOOL_LABELS.items()
            if self.get_strokes(tool)
        }
