"""The training faces of the beard layer, warped to the mean shape."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from engine.errors import UserError
from engine.models.attributes.beard.registration import Registration
from engine.models.attributes.head import FRAME_BOX, extract_crop
from engine.models.face_analyzer import FaceAnalyzer
from engine.rendering.tensor_ops import downsample_2x, mask_invalid_pixels
from training.attributes.samples import Sample

_MIN_ADULT_AGE = 20
_MAX_CHILD_AGE = 12
_BEARDLESS_COUNT = 700
"""The maximum number of women and children, who are clean-shaven without a label."""


@dataclass(frozen=True, eq=False)
class CanonicalFaces:
    pixels: Tensor
    """8-bit RGB and the valid mask, (N, 4, 160, 160)."""
    beard_values: Tensor
    """Shape (N,)."""
    is_adult_male: Tensor
    """Shape (N,)."""

    def get_images(self, indices: Tensor) -> tuple[Tensor, Tensor]:
        """Return the RGB images and the valid masks of `indices`, in [0, 1]."""
        pixels = self.pixels[indices] / 255
        return pixels[:, :3], pixels[:, 3:]


@torch.no_grad()
def register_faces(
    samples: Sequence[Sample], face_analyzer: FaceAnalyzer, mean_shape: Tensor
) -> CanonicalFaces:
    """Return the men with a `beard` label, and evenly spaced women and children."""
    men = [
        sample
        for sample in samples
        if sample.sex == "male" and sample.age >= _MIN_ADULT_AGE and "beard" in sample.attributes
    ]
    if not any(sample.attributes["beard"] for sample in men):
        raise UserError(f"No man aged {_MIN_ADULT_AGE} or more has a `beard` label above 0.")
    others = [item for item in samples if item.sex == "female" or item.age <= _MAX_CHILD_AGE]
    others = others[:: len(others) // _BEARDLESS_COUNT + 1]
    pixels, labels = [], []
    for index, sample in enumerate(men + others):
        try:
            crop = extract_crop(sample.load_subject(), FRAME_BOX, 1, mean_shape.device)
        except UserError:
            continue
        frame = mask_invalid_pixels(*crop)
        layout = face_analyzer.predict_layout(face_analyzer(downsample_2x(frame)))
        registration = Registration(layout.dense_landmarks[0], mean_shape)
        maps = registration.warp_to_canonical(torch.cat([frame, crop.valid_mask], dim=1))
        pixels.append((255 * maps).round().byte())
        labels.append((sample.attributes.get("beard", 0.0), index < len(men)))
    beard_values, is_adult_male = mean_shape.new_tensor(labels).unbind(1)
    return CanonicalFaces(torch.cat(pixels), beard_values, is_adult_male > 0)
