"""Cached generator outputs for one subject, so that the encoder runs once per model."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache, partial
from typing import Any

from torch import Tensor

from engine.ages import SEXES, Sex
from engine.faces.alignment import create_valid_mask
from engine.faces.reference import FaceReference
from engine.faces.subject import Subject
from engine.io.hashing import FileContents
from engine.models.aging import AgeCondition
from engine.models.attributes.analysis import analyze_head
from engine.models.attributes.editor import AttributeEditor
from engine.models.base import Latent
from engine.pipeline.drafts import KEYFRAME_AGES
from engine.pipeline.model_cache import MAX_CACHED_MODELS, ModelCache
from engine.pipeline.validation import require_aging_generator, require_sex_translator
from engine.render_parameters import Presentation, RenderParameters
from engine.rendering.edit import Edit
from engine.rendering.tensor_ops import to_image_batch, to_mask_batch
from engine.transfers import upload_array

_MAX_CACHED_REFERENCES = 2  # A template and a relative.
_MAX_CACHED_EDITS = len(KEYFRAME_AGES) + 16  # The keyframes must survive a row of thumbnails.

type _LatentGetter = Callable[[str], Latent]


class SubjectCache:
    def __init__(self, models: ModelCache, subject: Subject) -> None:
        self.subject = subject
        self._models = models
        # No cache references `self`, so dropping this object frees the photo and tensors at once.
        self._get_latent = lru_cache(MAX_CACHED_MODELS)(partial(encode_subject, models, subject))
        self._get_content = lru_cache(MAX_CACHED_MODELS)(
            partial(_extract_content, models, self._get_latent)
        )
        self._get_edits = lru_cache(_MAX_CACHED_EDITS)(
            partial(_decode_edits, models, self._get_latent)
        )
        self.get_reference_cache = lru_cache(_MAX_CACHED_REFERENCES)(
            partial(_create_reference_cache, models, subject.files)
        )
        self._values: dict[str, tuple[object, Any]] = {}

    def get_value[T](self, name: str, key: object, compute_value: Callable[[], T]) -> T:
        """Return the value cached as `name`. It is computed again whenever `key` changes."""
        if name not in self._values or self._values[name][0] != key:
            self._values[name] = key, compute_value()
        value: T = self._values[name][1]
        return value

    @cached_property
    def attribute_editor(self) -> AttributeEditor:
        return AttributeEditor(analyze_head(self.subject, self._models.face_analyzer))

    def is_model_layered(self, model_name: str) -> bool:
        return self._models.get_model(model_name).header.is_layered

    def get_aging_edits(self, parameters: RenderParameters, ages: Sequence[float]) -> Edit:
        """Return a batch with one unadjusted edit for each of the target `ages`.

        The cache key excludes the aging strength, the body weight and the presentation.
        """
        return self._get_edits(parameters.model, parameters.from_age, parameters.sex, tuple(ages))

    def compute_presentation_edit(self, presentation: Presentation, sex: Sex, age: float) -> Edit:
        """Return the unscaled edit from `sex` to the other sex. Only its inputs are cached."""
        translator = require_sex_translator(self._models.get_model(presentation.model))
        sex_index = SEXES.index(sex)
        latent = self._get_latent(presentation.model)
        content = self._get_content(presentation.model, sex_index)
        style = upload_array([presentation.style], self._models.device.torch_device)
        return translator.create_presentation_edit(latent, content, sex_index, age, style)


def encode_subject(models: ModelCache, subject: Subject, model_name: str) -> Latent:
    """Return the uncached latent of the subject's extended frame."""
    frame = subject.extended_frame
    valid_mask = create_valid_mask(frame.corners, frame.pixels.shape[:2])
    device = models.device.torch_device
    latent: Latent = models.get_model(model_name).generator.encode_extended_frames(
        to_image_batch([frame.pixels], device), to_mask_batch([valid_mask], device)
    )
    return latent


def _create_reference_cache(
    models: ModelCache, files: FileContents, reference: FaceReference
) -> SubjectCache:
    return SubjectCache(models, reference.load_subject(files))


def _extract_content(
    models: ModelCache, get_latent: _LatentGetter, model_name: str, sex_index: int
) -> Tensor:
    translator = require_sex_translator(models.get_model(model_name))
    return translator.extract_content(get_latent(model_name), sex_index)


def _decode_edits(
    models: ModelCache,
    get_latent: _LatentGetter,
    model_name: str,
    from_age: float,
    sex: Sex,
    ages: tuple[float, ...],
) -> Edit:
    generator = require_aging_generator(models.get_model(model_name), (from_age, *ages))
    latent = get_latent(model_name)
    batch_size = len(ages)
    if batch_size > 1:
        latent = latent.expand_batch(batch_size)
    condition = AgeCondition(
        from_age=[from_age] * batch_size, to_age=ages, sex=[SEXES.index(sex)] * batch_size
    )
    return generator.decode(latent, condition)
