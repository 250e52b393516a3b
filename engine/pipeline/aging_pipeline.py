"""The inference entry point of the GUI and of all commands."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial

import numpy as np
import torch

from engine.ages import SEXES, Sex
from engine.arrays import ImageArray
from engine.attributes import AttributeChange, AttributeControls
from engine.devices import Device
from engine.faces.alignment import FRAME_PX
from engine.faces.face import Face
from engine.faces.subject import Subject
from engine.models.attributes.editor import select_overlay_scale
from engine.models.registry import LoadedModel
from engine.pipeline.adjustments import (
    apply_adjustments,
    apply_attributes,
    resolve_attribute_change,
)
from engine.pipeline.backdrop_stage import apply_backdrop
from engine.pipeline.drafts import interpolate_keyframe_edits
from engine.pipeline.fallback import run_with_cpu_fallback
from engine.pipeline.model_cache import ModelCache
from engine.pipeline.render_context import RenderContext
from engine.pipeline.resemblance_stage import apply_resemblance
from engine.pipeline.retouch_stage import add_brush_images, create_retouch_layers
from engine.pipeline.studio_stage import apply_mouth
from engine.pipeline.subject_cache import SubjectCache, encode_subject
from engine.pipeline.template_stage import get_template_cache, get_template_canvas
from engine.pipeline.validation import require_aging_generator, require_sex_translator
from engine.render_parameters import MAX_STYLE_MAGNITUDE, RenderParameters, Style
from engine.rendering.compositing import composite_edit
from engine.rendering.edit import Edit
from engine.rendering.framing import Canvas, create_framed_canvas
from engine.retouching.compositor import apply_retouching
from engine.retouching.layers import RetouchLayers
from engine.retouching.parameters import Retouching
from engine.retouching.strokes import Tool

_GPU_BATCH_SIZE = 9  # One age grid.


class AgingPipeline:
    """Renders on one device, and caches the models and the most recent subject's latents."""

    def __init__(self, device: Device) -> None:
        self.set_device(device)

    def set_device(self, device: Device) -> None:
        """Switch to `device` and discard all cached models, latents and edits."""
        self.device = device
        self.batch_size = 1 if device.torch_device.type == "cpu" else _GPU_BATCH_SIZE
        self._models = ModelCache(device)
        self._subject_cache: SubjectCache | None = None

    def get_model(self, name: str) -> LoadedModel:
        return self._models.get_model(name)

    def validate_ages(self, parameters: RenderParameters, ages: Sequence[float]) -> None:
        """Raise `UserError` unless `parameters.model` supports the source age and all `ages`."""
        require_aging_generator(self.get_model(parameters.model), (parameters.from_age, *ages))

    def render_image(
        self, subject: Subject, parameters: RenderParameters, canvas: Canvas
    ) -> ImageArray:
        return next(self.render_ages(subject, parameters, [parameters.to_age], canvas))

    def render_ages(
        self, subject: Subject, parameters: RenderParameters, ages: Sequence[float], canvas: Canvas
    ) -> Iterator[ImageArray]:
        """Yield an image for each of `ages`, in batches. `parameters.to_age` is ignored."""
        batch_size = self.batch_size  # A fallback to the CPU changes the attribute.
        for start in range(0, len(ages), batch_size):
            batch_ages = ages[start : start + batch_size]
            yield from self._run_inference(
                partial(self._render_batch, subject, parameters, batch_ages, canvas)
            )

    def render_video_frames(
        self, subject: Subject, parameters: RenderParameters, ages: Sequence[float], canvas: Canvas
    ) -> Iterator[ImageArray]:
        """As `render_ages`, with edits interpolated between keyframes.

        The interpolation error is several times smaller than that of video compression.
        """

        def render_frame(age: float) -> ImageArray:
            cache = self._get_render_cache(subject, parameters)
            edit = self._interpolate_edit(cache, parameters, age)
            return _render_retouched(subject, cache, parameters, age, canvas, edit)

        self.validate_ages(parameters, ages)
        for age in ages:
            yield self._run_inference(partial(render_frame, age))

    def render_layers(
        self,
        subject: Subject,
        parameters: RenderParameters,
        canvas: Canvas,
        extra_tools: Collection[Tool] = (),
        *,
        is_draft: bool = False,
        cached_layers: RetouchLayers | None = None,
    ) -> RetouchLayers:
        """Return the result before `apply_retouching`, ready for strokes of `extra_tools` too.

        A draft approximates it from cached edits and coarse overlays.
        `cached_layers` must be from the same arguments, apart from the retouching and the tools.
        """
        tools = {*parameters.retouching.tools, *extra_tools}
        if cached_layers:
            cached_layers = cached_layers.update_retouching(parameters.retouching)
            if cached_layers.has_brush_images(tools):
                return cached_layers
        age = parameters.to_age

        def render_target_age() -> RetouchLayers:
            self.validate_ages(parameters, [age])
            cache = self._get_render_cache(subject, parameters)
            if is_draft:
                edit = self._interpolate_edit(cache, parameters, age)
            else:
                edit = cache.get_aging_edits(parameters, [age])
            render_edit = partial(_render_edit, cache, parameters, age, canvas, is_draft=is_draft)
            layers = cached_layers or create_retouch_layers(*render_edit(edit))
            return add_brush_images(layers, tools, render_edit, edit, subject, canvas)

        return self._run_inference(render_target_age)

    def resolve_attributes(self, subject: Subject, parameters: RenderParameters) -> AttributeChange:
        """Return the attributes in the photo, and those that `parameters` give the result."""
        return self._run_inference(
            lambda: resolve_attribute_change(
                self._get_render_cache(subject, parameters), parameters, parameters.to_age
            )
        )

    def resolve_applied_attributes(
        self, subject: Subject, parameters: RenderParameters
    ) -> AttributeControls:
        """Return the result's attributes to two decimals. `gray` is None if the model sets it."""
        target = self.resolve_attributes(subject, parameters).target
        is_layered = self.get_model(parameters.model).header.is_layered
        has_gray_target = is_layered or parameters.attributes.gray is not None
        return AttributeControls(
            gray=round(target.gray, 2) if has_gray_target else None,
            hairline=round(target.hairline, 2),
            beard=round(target.beard, 2),
            glasses=bool(target.glasses),
        )

    def run_on_subject[T](self, subject: Subject, operation: Callable[[SubjectCache], T]) -> T:
        """Return `operation` of the subject's cache, for analyses other than rendering."""
        return self._run_inference(lambda: operation(self._get_subject_cache(subject)))

    def extract_style(self, reference: Subject, sex: Sex, model_name: str) -> Style:
        """Return the style vector of `reference`, clamped to `MAX_STYLE_MAGNITUDE`."""

        def encode_style() -> Style:
            translator = require_sex_translator(self.get_model(model_name))
            latent = encode_subject(self._models, reference, model_name)
            style = translator.extract_style(latent, SEXES.index(sex))[0]
            style = style.clamp(-MAX_STYLE_MAGNITUDE, MAX_STYLE_MAGNITUDE)
            return tuple(round(value, 4) for value in style.tolist())

        return self._run_inference(encode_style)

    def warm_up(self) -> None:
        """Render a blank image, so that loading the model and kernels precedes the first photo."""
        landmarks = np.array([[99, 115], [156, 115], [128, 148], [104, 177], [151, 177]], float)
        subject = Subject(np.full((FRAME_PX, FRAME_PX, 3), 128, np.uint8), Face(landmarks))
        parameters = RenderParameters(from_age=20, to_age=60, sex="female")
        self.render_image(subject, parameters, create_framed_canvas(subject, "photo"))

    def _run_inference[T](self, operation: Callable[[], T]) -> T:
        with torch.inference_mode():
            return run_with_cpu_fallback(operation, self.device, self.set_device)

    def _get_subject_cache(self, subject: Subject) -> SubjectCache:
        if self._subject_cache is None or self._subject_cache.subject is not subject:
            self._subject_cache = SubjectCache(self._models, subject)
        return self._subject_cache

    def _get_render_cache(self, subject: Subject, parameters: RenderParameters) -> SubjectCache:
        return get_template_cache(self._get_subject_cache(subject), self._models, parameters)

    def _interpolate_edit(
        self, cache: SubjectCache, parameters: RenderParameters, age: float
    ) -> Edit:
        return interpolate_keyframe_edits(
            lambda keyframe_age: cache.get_aging_edits(parameters, [keyframe_age]),
            parameters.from_age,
            age,
            self.get_model(parameters.model).header.age_range,
        )

    def _render_batch(
        self, subject: Subject, parameters: RenderParameters, ages: Sequence[float], canvas: Canvas
    ) -> list[ImageArray]:
        cache = self._get_render_cache(subject, parameters)
        edits = cache.get_aging_edits(parameters, ages)
        return [
            _render_retouched(subject, cache, parameters, age, canvas, edits[index])
            for index, age in enumerate(ages)
        ]


def _render_retouched(
    subject: Subject,
    cache: SubjectCache,
    parameters: RenderParameters,
    age: float,
    canvas: Canvas,
    edit: Edit,
) -> ImageArray:
    render_edit = partial(_render_edit, cache, parameters, age, canvas, is_draft=False)
    image, context = render_edit(edit)
    if parameters.retouching == Retouching():
        return image
    layers = create_retouch_layers(image, context)
    layers = add_brush_images(
        layers, parameters.retouching.tools, render_edit, edit, subject, canvas
    )
    return apply_retouching(layers, parameters.retouching)


def _render_edit(
    cache: SubjectCache,
    parameters: RenderParameters,
    age: float,
    canvas: Canvas,
    edit: Edit,
    *,
    is_draft: bool,
) -> tuple[ImageArray, RenderContext]:
    if parameters.template:
        canvas = get_template_canvas(cache, canvas)
    overlay_scale = 1 if is_draft else select_overlay_scale(cache.subject, canvas)
    edit = apply_adjustments(edit, cache, parameters, age)
    edit = apply_resemblance(edit, cache, parameters, age)
    edit, overlays = apply_attributes(edit, cache, parameters, age, overlay_scale)
    image = composite_edit(canvas, edit, cache.subject.monochrome_tint, overlays)
    context = RenderContext(cache, parameters, age, canvas, edit, is_draft)
    for apply_stage in (apply_mouth, apply_backdrop):
        image = apply_stage(image, context)
    return image, context
