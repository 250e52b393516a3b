"""The code that a GPU runs for a warm frame, executed on the CPU: its transfers and its pixels."""

import itertools

import numpy as np
import pytest
import torch

from engine.attributes import AttributeControls
from engine.devices import get_cpu_device
from engine.pipeline import AgingPipeline
from engine.render_parameters import Presentation, RenderParameters
from engine.rendering import sampling
from engine.rendering.framing import create_framed_canvas
from tests.support.transfer_counting import count_transfers

ATTRIBUTES = AttributeControls(beard=0.7, glasses=True, hairline=0.9)
UNCACHED_AGES = itertools.count(71)


@pytest.fixture(scope="module")
def float32_pipeline():
    return AgingPipeline(get_cpu_device().with_dtype(torch.float32))


@pytest.mark.parametrize(
    ("options", "framing", "expected_download_count"),
    [
        pytest.param({}, "photo", 1, id="cain"),
        pytest.param({"model": "aem"}, "photo", 1, id="aem"),
        pytest.param({"presentation": Presentation()}, "photo", 1, id="munit"),
        # Outpainting also needs the mask of the pixels that come from inside the photo.
        pytest.param({"attributes": ATTRIBUTES, "body_weight": 0.5}, "portrait", 2, id="layers"),
    ],
)
def test_warm_frame_synchronizes_only_for_its_result(
    float32_pipeline, subject, monkeypatch, options, framing, expected_download_count
):
    canvas = create_framed_canvas(subject, framing, 400)

    def render_age(to_age):
        parameters = RenderParameters(from_age=40, to_age=to_age, sex="female", **options)
        return float32_pipeline.render_image(subject, parameters, canvas)

    expected = render_age(70)
    monkeypatch.setattr(sampling, "is_on_host", lambda _tensor: False)
    assert np.abs(render_age(70).astype(int) - expected).max() <= 1
    with count_transfers() as counts:
        render_age(next(UNCACHED_AGES))
    assert counts.downloads == {"compositing.py:fill_tile": expected_download_count}
    assert not counts.blocking_uploads
    assert counts.async_uploads.total() <= 15  # The age condition and the style, not the photo.
