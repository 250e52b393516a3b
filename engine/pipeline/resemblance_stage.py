"""The stage that moves features toward a relative's. It changes only the flow of an edit."""

from dataclasses import replace

import numpy as np

from engine.arrays import FloatArray
from engine.faces.landmarks import OUTLINE
from engine.models.growth_prior import FRAME_CENTER_PX, interpolate_flow
from engine.pipeline.subject_cache import SubjectCache
from engine.relatives.parameters import Resemblance
from engine.relatives.shape_model import MeasuredFace, compute_displacements
from engine.render_parameters import RenderParameters
from engine.rendering.edit import Edit
from engine.transfers import upload_array

# Fixed points around the face limit the warp of the hair, the neck and the background.
_ANCHOR_RING_SCALE = 1.5


def apply_resemblance(
    edit: Edit, cache: SubjectCache, parameters: RenderParameters, age: float
) -> Edit:
    """Return the single-sample `edit` for the target `age`, with `parameters.resemblance`."""
    resemblance = parameters.resemblance
    if not (resemblance and (amount := resemblance.compute_amount(age - parameters.from_age))):
        return edit
    displacements = amount * cache.get_value(
        "resemblance",
        (replace(resemblance, amount=0), parameters.from_age, parameters.sex),
        lambda: _measure_displacements(cache, parameters, resemblance),
    )
    points = edit.warp_points(get_dense_landmarks(cache)) + displacements - FRAME_CENTER_PX
    center = points[OUTLINE].mean(axis=0)
    anchors = center + _ANCHOR_RING_SCALE * (points[OUTLINE] - center)
    flow = interpolate_flow(
        upload_array(np.vstack([points, anchors]), edit.flow.device)[None],
        upload_array(np.vstack([-displacements, np.zeros_like(anchors)]), edit.flow.device)[None],
    )
    return replace(edit, flow=edit.flow + flow)


def get_dense_landmarks(cache: SubjectCache) -> FloatArray:
    """Return the landmarks of the subject's photo in frame pixels, shape (75, 2)."""
    return cache.attribute_editor.head.dense_landmarks.double().cpu().numpy()


def _measure_displacements(
    cache: SubjectCache, parameters: RenderParameters, resemblance: Resemblance
) -> FloatArray:
    relative_landmarks = get_dense_landmarks(cache.get_reference_cache(resemblance.reference))
    return compute_displacements(
        MeasuredFace(get_dense_landmarks(cache), parameters.from_age, parameters.sex),
        MeasuredFace(relative_landmarks, resemblance.age, resemblance.sex),
        resemblance.features,
    )
