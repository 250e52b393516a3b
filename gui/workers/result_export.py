"""Rendering and encoding of the current result for export. It runs on the worker thread."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from engine.age_estimates import Age
from engine.ages import get_group_center_ages
from engine.arrays import ImageArray
from engine.faces.subject import Subject
from engine.headline import format_headline
from engine.images.encoding import encode_result
from engine.images.label_band import add_label_band
from engine.images.montage import MontageCell, create_montage
from engine.images.video import select_frame_rate, write_video
from engine.languages import Languages, translate_lines
from engine.models.library import ModelInfo
from engine.render_parameters import RenderParameters
from engine.rendering.framing import Canvas, Framing, create_framed_canvas, render_original
from gui.workers.context import WorkerContext

_COMPARISON_CELL_PX = 1500
_GRID_CELL_PX = 500
_VIDEO_FRAME_PX = 640
_MAX_GRID_TITLE_LENGTH = 16


@dataclass(frozen=True)
class ResultExport:
    """The session's values at the time of an export, and the output path."""

    subject: Subject
    parameters: RenderParameters
    framing: Framing
    photo_age: Age
    languages: Languages
    path: Path

    def encode_image(self, context: WorkerContext) -> bytes:
        canvas = self._create_canvas(self.framing)
        image = context.pipeline.render_image(self.subject, self.parameters, canvas)
        return self._encode_labeled(image, format_headline(self.parameters, self.languages))

    def encode_comparison(self, context: WorkerContext) -> bytes:
        canvas = self._create_canvas(self.framing, _COMPARISON_CELL_PX)
        image = context.pipeline.render_image(self.subject, self.parameters, canvas)
        caption = translate_lines("age_caption", self.languages, self.parameters.target_age)
        montage = create_montage([[self._render_original_cell(canvas), (image, caption)]])
        title = format_headline(self.parameters, self.languages)
        return self._encode_labeled(montage, title, is_montage=True)

    def encode_age_grid(self, models: Sequence[ModelInfo], context: WorkerContext) -> bytes:
        canvas = self._create_canvas("portrait", _GRID_CELL_PX)
        original_cell = self._render_original_cell(canvas)

        def render_cell(model: ModelInfo, age: int) -> MontageCell:
            if not model.supports_age(age):
                reason = "Model covers {:g}\N{EN DASH}{:g}".format(*model.header.age_range)
                return np.zeros_like(original_cell[0]), reason
            parameters = replace(self.parameters, model=model.name, to_age=age)
            image = context.pipeline.render_image(self.subject, parameters, canvas)
            return image, f"{age}, {model.title[:_MAX_GRID_TITLE_LENGTH]}"

        rows = [
            [original_cell, *(render_cell(model, age) for age in get_group_center_ages())]
            for model in models
        ]
        title = translate_lines("progressions", self.languages)
        return self._encode_labeled(create_montage(rows), title, is_montage=True)

    def write_video(self, ages: Sequence[Age], context: WorkerContext) -> Generator[None]:
        """Write one frame for each of `ages`, and yield after each."""

        def label_frame(image: ImageArray, age: Age) -> ImageArray:
            title = format_headline(self.parameters.replace_target_age(age), self.languages)
            is_internal = bool(self.parameters.presentation)
            return add_label_band(image, title, is_internal=is_internal, languages=self.languages)

        canvas = self._create_canvas(self.framing, _VIDEO_FRAME_PX)
        years = [age.years for age in ages]
        images = context.pipeline.render_video_frames(self.subject, self.parameters, years, canvas)
        frames = map(label_frame, images, ages, strict=True)
        yield from write_video(frames, self.path, select_frame_rate(len(ages)))

    def _create_canvas(self, framing: Framing, max_side_px: int | None = None) -> Canvas:
        template = self.parameters.template
        return create_framed_canvas(self.subject, framing, max_side_px, template=template)

    def _render_original_cell(self, canvas: Canvas) -> MontageCell:
        caption = translate_lines("photo_caption", self.languages, self.photo_age)
        return render_original(canvas), caption

    def _encode_labeled(self, image: ImageArray, title: str, *, is_montage: bool = False) -> bytes:
        return encode_result(
            image,
            title,
            self.path,
            is_internal=bool(self.parameters.presentation),
            is_montage=is_montage,
            languages=self.languages,
        )
