"""Batched, draft, reduced-precision and GPU renders match the default render on the CPU."""

import dataclasses

import numpy as np
import pytest
import torch

from engine.devices import get_cpu_device, select_device
from engine.pipeline import AgingPipeline
from engine.render_parameters import Presentation, RenderParameters
from engine.rendering.framing import create_framed_canvas

HEAD_REGION = np.s_[20:200, 150:300]
FAMILY_OPTIONS = [
    pytest.param({}, id="cain"),
    pytest.param({"model": "aem"}, id="aem"),
    pytest.param({"presentation": Presentation()}, id="munit"),
]


def compute_head_error(actual, expected):
    """Return the mean absolute difference over the head, in 8-bit levels."""
    return np.abs(actual.astype(int) - expected)[HEAD_REGION].mean()


def create_cpu_pipeline(dtype):
    return AgingPipeline(get_cpu_device().with_dtype(dtype))


@pytest.mark.parametrize("options", FAMILY_OPTIONS)
def test_batched_render_matches_single_render(render_age, pipeline, subject, monkeypatch, options):
    expected = render_age(70, **options)
    monkeypatch.setattr(pipeline, "batch_size", 3)
    parameters = RenderParameters(from_age=40, to_age=1, sex="female", **options)
    canvas = create_framed_canvas(subject, "photo")
    *_, actual = pipeline.render_ages(subject, parameters, [10, 50, 70], canvas)
    assert np.abs(actual.astype(int) - expected).mean() < 0.1


@pytest.mark.parametrize("to_age", [8, 42, 66.5])
def test_draft_approximates_exact_render(render_age, pipeline, subject, to_age):
    parameters = RenderParameters(from_age=40, to_age=to_age, sex="female")
    canvas = create_framed_canvas(subject, "photo")
    draft = pipeline.render_layers(subject, parameters, canvas, is_draft=True).image
    assert compute_head_error(draft, render_age(to_age)) < 0.7


def test_video_frames_approximate_exact_renders(render_age, pipeline, subject):
    ages = [4, 40, 72]
    parameters = RenderParameters(from_age=40, to_age=1, sex="female")
    canvas = create_framed_canvas(subject, "photo")
    frames = pipeline.render_video_frames(subject, parameters, ages, canvas)
    for age, frame in zip(ages, frames, strict=True):
        assert compute_head_error(frame, render_age(age)) < 0.7


def test_float32_matches_default_dtype(render_age):
    actual = render_age(70, pipeline=create_cpu_pipeline(torch.float32))
    assert compute_head_error(actual, render_age(70)) < 1


@pytest.mark.parametrize("options", FAMILY_OPTIONS)
def test_float16_does_not_overflow(render_age, options):
    actual = render_age(85, pipeline=create_cpu_pipeline(torch.float16), **options)
    assert compute_head_error(actual, render_age(85, **options)) < 1


@pytest.mark.cuda
@pytest.mark.parametrize("options", FAMILY_OPTIONS)
def test_cuda_render_is_deterministic_and_matches_cpu(render_age, subject, options):
    cuda_pipeline = AgingPipeline(select_device("cuda"))
    actual = render_age(70, pipeline=cuda_pipeline, **options)
    assert cuda_pipeline.device.torch_device.type == "cuda"
    uncached_subject = dataclasses.replace(subject)
    repeated = render_age(70, pipeline=cuda_pipeline, subject=uncached_subject, **options)
    assert np.array_equal(actual, repeated)
    assert compute_head_error(actual, render_age(70, **options)) < 1
