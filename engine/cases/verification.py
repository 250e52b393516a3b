"""Verification of a pin against a new render of its inputs. Importing it loads no torch."""

from dataclasses import dataclass
from pathlib import PurePath
from typing import TYPE_CHECKING, Literal

import numpy as np

from engine.cases.case import Pin
from engine.cases.format_1_blur import create_format_1_canvas
from engine.cases.format_2_framing import create_format_2_canvas, pad_outside_photo
from engine.cases.image_comparison import ImageDifference, compare_images
from engine.cases.pins import decode_pin_images, load_subject
from engine.errors import UserError
from engine.faces.face import Face
from engine.io.hashing import FileContents
from engine.models.library import find_model_by_digest
from engine.rendering.framing import create_framed_canvas, render_original

if TYPE_CHECKING:
    from engine.pipeline import AgingPipeline

_DECODER_CORRECTIONS = {
    (".tif", ".tiff"): "the levels of TIFF files with more than 8 bits",
    (".heic", ".heif", ".avif"): "the colours of HEIC and AVIF files",
    (".pdf",): "the form fields of PDF files",
}
"""What the decoder has corrected since format 1, by file suffixes."""


@dataclass(frozen=True)
class VerificationResult:
    outcome: Literal[
        "identical", "within tolerance", "edited outside Likeness", "different", "not repeatable"
    ]
    explanation: str

    @property
    def succeeded(self) -> bool:
        return self.outcome not in ("different", "not repeatable")


def verify_pin(pipeline: "AgingPipeline", pin: Pin, files: FileContents) -> VerificationResult:
    """Render `pin` again from its inputs, and compare the result with the stored images."""
    from engine.devices import is_out_of_memory

    if pin.external_edit:
        base_pin = pin.copy_with(result_digest=pin.external_edit.base_digest, external_edit=None)
        base = verify_pin(pipeline, base_pin, files)
        if not base.succeeded:
            return base
        return VerificationResult(
            "edited outside Likeness",
            f"Likeness cannot repeat that edit. The look that it started from is {base.outcome}. "
            f"{base.explanation}",
        )
    try:
        return _render_and_compare(pipeline, pin, files)
    except UserError as error:
        return VerificationResult("not repeatable", str(error))
    except Exception as error:
        if not is_out_of_memory(error):
            raise
        return VerificationResult(
            "not repeatable",
            f"There is not enough memory for {pin.photo.name}. Close other programs, or use a "
            "computer with more memory.",
        )


def _render_and_compare(
    pipeline: "AgingPipeline", pin: Pin, files: FileContents
) -> VerificationResult:
    model_names = [name for name in map(find_model_by_digest, pin.model_digests) if name]
    if len(model_names) != len(pin.parameters.model_names):
        raise UserError(
            f"Its model is not installed. Import that file, or use Likeness {pin.version}."
        )
    other_faces = [Face(np.array(points)) for points in pin.other_faces]
    subject = load_subject(pin.photo, files, lambda _pixels: other_faces)
    has_format_1_blur = pin.is_from_format_1 and bool(subject.other_faces)
    if has_format_1_blur:
        canvas = create_format_1_canvas(subject)
    elif pin.format == 2:
        canvas = create_format_2_canvas(subject)
    else:
        canvas = create_framed_canvas(subject, "portrait", template=pin.parameters.template)
    result = pipeline.render_image(subject, pin.parameters.replace_models(model_names), canvas)
    original = render_original(canvas)
    if not canvas.is_outpainted:
        original, result = (pad_outside_photo(image, canvas) for image in (original, result))
    stored_original, stored_result = decode_pin_images(pin, files)
    result_difference = compare_images(stored_result, result)
    original_difference = compare_images(stored_original, original)

    if not original_difference.is_within_tolerance:
        return _explain_crop_difference(pin, original_difference)
    explanation = result_difference.description
    if not result_difference.is_within_tolerance:
        cause = "The stored picture is not what its photo and settings give."
        return VerificationResult("different", f"{cause} {explanation}")
    if not result_difference.is_identical:
        explanation += f" {_compare_environments(pipeline, pin)}"
    if has_format_1_blur and subject.neighbors:
        explanation += (
            f" It was repeated with the blur of Likeness {pin.version}. This release keeps the "
            "ageing off other people and the blur off the person: choose Make again under Looks."
        )
    return VerificationResult(
        "identical" if result_difference.is_identical else "within tolerance", explanation
    )


def _explain_crop_difference(pin: Pin, difference: ImageDifference) -> VerificationResult:
    """Return a failure even for a corrected decoder, because the pin may also be altered."""
    suffix = PurePath(pin.photo.name).suffix.lower()
    for suffixes, correction in _DECODER_CORRECTIONS.items():
        if pin.is_from_format_1 and suffix in suffixes:
            return VerificationResult(
                "not repeatable",
                f"{pin.photo.name} now decodes to other pixels than the stored crop has. This "
                f"release has corrected {correction}, and cannot confirm that the look is "
                f"unaltered. Verify it with Likeness {pin.version}, which made it, or choose Make "
                "again under Looks.",
            )
    cause = f"The stored crop of the real photo does not match {pin.photo.name}."
    return VerificationResult("different", f"{cause} {difference.description}")


def _compare_environments(pipeline: "AgingPipeline", pin: Pin) -> str:
    if pin.is_from_format_1:
        return f"It was made on {pin.device}, with no record of the instruction set or libraries."
    pinned_parts = _split_environment(pin.device, pin.environment)
    parts = _split_environment(str(pipeline.device), pipeline.device.describe_environment())
    before = ", ".join(part for part in pinned_parts if part not in parts)
    after = ", ".join(part for part in parts if part not in pinned_parts)
    if not (before and after):
        return "The recorded device, instruction set and libraries are the same as here."
    return f"It was made with {before}, and repeated with {after}."


def _split_environment(device: str, environment: str) -> list[str]:
    """Return the comma-separated parts, without the reason for a fallback to the CPU."""
    return f"{device.partition(' (')[0]}, {environment}".split(", ")
