"""The parameters of the mouth and the backdrop. This module imports no torch."""

from dataclasses import dataclass
from typing import Literal

Mouth = Literal["photo", "closed", "template"]
Backdrop = Literal["photo", "grey", "blue", "white"]

MOUTH_LABELS: dict[Mouth, str] = {
    "photo": "As in the photo",
    "closed": "Closed",
    "template": "Template's teeth",
}
BACKDROP_LABELS: dict[Backdrop, str] = {
    "photo": "As in the photo",
    "grey": "Grey",
    "blue": "Blue",
    "white": "White",
}


@dataclass(frozen=True)
class Studio:
    mouth: Mouth = "photo"
    backdrop: Backdrop = "photo"

    def describe_settings(self) -> dict[str, str]:
        return {"Mouth": MOUTH_LABELS[self.mouth], "Backdrop": BACKDROP_LABELS[self.backdrop]}
