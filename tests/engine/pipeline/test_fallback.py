from unittest.mock import Mock

import numpy as np
import pytest
import torch

from engine.devices import Device, get_cpu_device
from engine.pipeline import AgingPipeline
from engine.pipeline.fallback import run_with_cpu_fallback


@pytest.mark.parametrize(
    ("error_type", "expected_reason"),
    [(torch.OutOfMemoryError, "ran out of memory"), (RuntimeError, "reported an error")],
)
def test_gpu_error_falls_back_to_cpu(render_age, error_type, expected_reason):
    mock_gpu = Device(torch.device("meta"), torch.float16, "GPU")
    gpu_pipeline = AgingPipeline(mock_gpu)
    gpu_pipeline.get_model("cain").generator.encode_extended_frames = Mock(side_effect=error_type)
    assert np.array_equal(render_age(70, pipeline=gpu_pipeline), render_age(70))
    assert expected_reason in str(gpu_pipeline.device)


def test_cpu_error_propagates_without_retry():
    operation = Mock(side_effect=RuntimeError("kernel failed"))
    with pytest.raises(RuntimeError, match="kernel failed"):
        run_with_cpu_fallback(operation, get_cpu_device(), set_device=Mock())
    operation.assert_called_once()
