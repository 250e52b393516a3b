"""The substitution of a composite photo, which the other stages then age like any photo."""

from collections.abc import Sequence
from dataclasses import replace
from typing import override
from weakref import WeakKeyDictionary, proxy

import numpy as np
import torch.nn.functional as F

from engine.ages import from_log_age
from engine.arrays import FloatArray
from engine.faces.alignment import compose_affine, invert_affine
from engine.faces.face import Face
from engine.faces.subject import Subject
from engine.models.attributes.analysis import analyze_head
from engine.models.attributes.filters import blur_gaussian
from engine.models.attributes.head import FRAME_BOX, Head
from engine.pipeline.model_cache import ModelCache
from engine.pipeline.subject_cache import SubjectCache
from engine.render_parameters import RenderParameters
from engine.rendering.edit import Edit
from engine.rendering.framing import Canvas, create_canvas
from engine.rendering.tensor_ops import downsample_2x, mask_invalid_pixels, to_mask_batch
from engine.templates.composition import Composite, compose_subject
from engine.templates.hair import estimate_hair_color
from engine.templates.parameters import Template

_FULLY_GROWN_AGE = 24
_EDIT_FEATHER_PX = 2
# A model shades a child's face heavily, to offset a child's hair and neck. With an adult's, the
# full shading costs identity and is not needed. The curves give ages, and a weight at each.
_TONE_ATTENUATION = 0.28
_CHILD_SOURCE_CURVE = ((12, 18), (1, 0))
_YOUNG_TARGET_CURVE = ((40, 60), (1, 0))

type _CanvasCache = WeakKeyDictionary[Canvas, Canvas]


class _CompositeCache(SubjectCache):
    """The cache of a composite. Its face ages by the edit of the original photo."""

    def __init__(self, models: ModelCache, composite: Composite, original: SubjectCache) -> None:
        super().__init__(models, composite.subject)
        self.get_reference_cache = original.get_reference_cache
        self._original = proxy(original)  # It owns this object.
        face_alpha = to_mask_batch([composite.face_alpha], models.device.torch_device)
        self._face_alpha = blur_gaussian(face_alpha, _EDIT_FEATHER_PX)

    @override
    def get_aging_edits(self, parameters: RenderParameters, ages: Sequence[float]) -> Edit:
        original: Edit = self._original.get_aging_edits(parameters, ages)
        # Only this edit covers the skin that a fringe or a hat hid in the original.
        edit = super().get_aging_edits(parameters, ages)
        tone_alpha = F.interpolate(self._face_alpha, edit.tones.shape[2:], mode="bilinear")
        scales = edit.flow.new_tensor(_compute_tone_scales(parameters.from_age, ages))
        scales = scales[:, None, None, None]
        return replace(
            edit,
            tones=edit.tones.lerp(original.tones, tone_alpha) * scales,
            detail_gain=edit.detail_gain.lerp(original.detail_gain, self._face_alpha) * scales,
            flow=original.flow,
        )


def get_template_cache(
    cache: SubjectCache, models: ModelCache, parameters: RenderParameters
) -> SubjectCache:
    """Return the cache of the subject in `parameters.template`, or `cache` if there is none."""
    template = parameters.template
    if template is None:
        return cache
    # The age groups show several models at once, so each has its own entry.
    name, key = f"template {parameters.model}", (template, parameters.from_age, parameters.sex)
    return cache.get_value(
        name, key, lambda: _create_template_cache(cache, models, parameters, template)
    )


def get_template_canvas(cache: SubjectCache, canvas: Canvas) -> Canvas:
    """Return a canvas with the pixel grid of `canvas`, over the composite photo of `cache`."""
    canvases: _CanvasCache = cache.get_value("template canvases", None, WeakKeyDictionary)
    if canvas not in canvases:
        to_canvas = compose_affine(invert_affine(canvas.to_frame), cache.subject.face.to_frame)
        canvases[canvas] = create_canvas(cache.subject, to_canvas, canvas.size)
    return canvases[canvas]


def _create_template_cache(
    cache: SubjectCache, models: ModelCache, parameters: RenderParameters, template: Template
) -> SubjectCache:
    template_subject = cache.get_reference_cache(template.reference).subject
    if template.is_mirrored:
        template_subject = _mirror_subject(template_subject)
    template_head = analyze_head(template_subject, models.face_analyzer)
    age = _estimate_age(template_head, models)
    if age >= _FULLY_GROWN_AGE:  # No growth separates two adults.
        age = max(_FULLY_GROWN_AGE, parameters.from_age)
    age = float(np.clip(age, *models.get_model(parameters.model).header.age_range))
    growth = cache.get_aging_edits(parameters, [age])
    head = cache.attribute_editor.head
    hair_color = estimate_hair_color(head, parameters.from_age)
    composite = compose_subject(
        head,
        template_head,
        growth.warp_points,
        models.face_analyzer.mean_shape.double().cpu().numpy(),
        hair_color,
        keeps_hair_color=template.keeps_hair_color,
    )
    return _CompositeCache(models, composite, cache)


def _compute_tone_scales(from_age: float, ages: Sequence[float]) -> FloatArray:
    child_weight = np.interp(from_age, *_CHILD_SOURCE_CURVE)
    return np.asarray(1 - _TONE_ATTENUATION * child_weight * np.interp(ages, *_YOUNG_TARGET_CURVE))


def _mirror_subject(subject: Subject) -> Subject:
    last_column = subject.photo.shape[1] - 1
    face, *other_faces = (
        Face(each.landmarks[[1, 0, 2, 4, 3]] * (-1, 1) + (last_column, 0))
        for each in (subject.face, *subject.other_faces)
    )
    return Subject(np.ascontiguousarray(subject.photo[:, ::-1]), face, tuple(other_faces))


def _estimate_age(head: Head, models: ModelCache) -> float:
    frame = downsample_2x(mask_invalid_pixels(*head.extract_crop(FRAME_BOX)))
    return round(float(from_log_age(models.face_analyzer(frame).log_age.item())))
