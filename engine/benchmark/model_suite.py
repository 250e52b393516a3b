"""Latency of rendering a new age or style for an encoded face, from request to pixels."""

import itertools
from collections.abc import Iterator

import torch

from engine.benchmark.timing import BenchmarkContext, Measurement, Workload, measure_interleaved
from engine.faces.alignment import FRAME_PX
from engine.faces.detection import FaceDetector
from engine.faces.subject import Subject
from engine.images.decoding import read_photo
from engine.paths import SAMPLE_PHOTO_PATH
from engine.pipeline import AgingPipeline
from engine.render_parameters import Presentation, RenderParameters, create_seeded_style
from engine.rendering.framing import create_canvas

# Both ranges are longer than the pipeline's edit cache, so every render is a cache miss.
_TARGET_AGES = range(45, 90)
_STYLE_SEEDS = range(45)


def measure_models(context: BenchmarkContext) -> Iterator[Measurement]:
    photo = read_photo(SAMPLE_PHOTO_PATH)
    subject = FaceDetector().detect_single_face(photo, SAMPLE_PHOTO_PATH.name)
    requests_by_name = {
        "CAIN, one more age": [RenderParameters(40, age, "female") for age in _TARGET_AGES],
        "AEM, one more age": [RenderParameters(40, age, "female", "aem") for age in _TARGET_AGES],
        "MUNIT, one more style": [
            RenderParameters(40, 60, "female", presentation=Presentation(create_seeded_style(seed)))
            for seed in _STYLE_SEEDS
        ],
    }
    for device in dict.fromkeys([context.device, context.device.with_dtype(torch.float32)]):
        pipeline = AgingPipeline(device)
        for name, requests in requests_by_name.items():
            yield measure_interleaved(
                f"{name} at 256 px, {device.precision_name}",
                _create_render_workload(pipeline, subject, requests),
                "the baseline generator",
                context.baseline_workload,
                round_count=12,
                repeat_count=5,
            )


def _create_render_workload(
    pipeline: AgingPipeline, subject: Subject, requests: list[RenderParameters]
) -> Workload:
    canvas = create_canvas(subject, subject.face.to_frame, (FRAME_PX, FRAME_PX))
    request_cycle = itertools.cycle(requests)
    return lambda: pipeline.render_image(subject, next(request_cycle), canvas)
