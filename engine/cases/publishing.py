"""The checks that a pin must pass before its image is exported. This module imports no torch."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from engine.cases.case import Case, Pin
from engine.cases.format_2_framing import create_format_2_canvas
from engine.cases.photo_geometry import list_exposing_tools
from engine.cases.pins import get_photo_to_canvas, load_subject
from engine.errors import UserError
from engine.faces.alignment import transform_points
from engine.faces.face import Face
from engine.headline import format_headline
from engine.io.hashing import FileContents

if TYPE_CHECKING:
    from engine.faces.detection import FaceDetector


def describe_changed_facts(case: Case, pin: Pin) -> str:
    """Return a phrase such as "the birth date and the sex changed", or "" if none did."""
    names = [f"the {name}" for name in case.list_changed_facts(pin)]
    if not names:
        return ""
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1]))) + " changed"


def validate_facts(case: Case, pins: Iterable[Pin]) -> None:
    """Raise UserError if any of `pins` is outdated."""
    for pin in pins:
        if description := describe_changed_facts(case, pin):
            raise UserError(
                f"The look {format_headline(pin.parameters)} is outdated: {description} after it "
                "was pinned. Make it again before you publish it."
            )


def shows_hidden_content(case: Case, pin: Pin) -> bool:
    """Return whether the images of `pin` show an area that was later cropped away or blurred."""
    return bool(list_exposing_tools(pin.photo, case.get_current_photo(pin)))


def validate_blurring(detector: "FaceDetector", pin: Pin, files: FileContents) -> None:
    if has_unblurred_face(detector, pin, files):
        raise UserError(
            f"The look {format_headline(pin.parameters)} shows another person's face, which "
            f"Likeness {pin.version} did not blur. Under Looks, choose Actions > Make again."
        )


def has_unblurred_face(detector: "FaceDetector", pin: Pin, files: FileContents) -> bool:
    """Return whether `pin` shows a face that the detector of format 1 missed."""
    subject = load_subject(pin.photo, files, detector.detect_faces)
    canvas = create_format_2_canvas(subject)
    to_canvas = get_photo_to_canvas(canvas, subject.face)
    blurred_faces = [Face(np.array(points)) for points in pin.other_faces]
    for face in subject.other_faces:
        points = transform_points(to_canvas, face.landmarks)
        is_visible = ((points >= 0) & (points < canvas.size)).all(axis=1).any()
        if is_visible and not any(map(face.overlaps, blurred_faces)):
            return True
    return False
