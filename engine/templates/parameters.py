"""The parameters of a template. This module imports no torch."""

from dataclasses import dataclass

from engine.arrays import FloatArray
from engine.faces.alignment import FRAME_PX, get_corners, transform_points
from engine.faces.reference import FaceReference


@dataclass(frozen=True)
class Template:
    reference: FaceReference
    is_mirrored: bool = False
    keeps_hair_color: bool = True
    """True gives the template's hair the subject's color."""

    @property
    def frame_corners(self) -> FloatArray:
        """The corners of the template photo in the subject's frame, shape (4, 2)."""
        corners = transform_points(self.reference.face.to_frame, get_corners(*self.reference.size))
        return corners * (-1, 1) + (FRAME_PX - 1, 0) if self.is_mirrored else corners

    def describe_settings(self) -> dict[str, str]:
        reference = self.reference
        x, y = reference.face.center
        return {
            "Template": (
                f"{reference.name} (SHA-256 {reference.file_digest}), face at {x:.0f}, {y:.0f} px"
            ),
            "Mirror the template": "yes" if self.is_mirrored else "no",
            "Hair colour": "the person's" if self.keeps_hair_color else "the template's",
        }
