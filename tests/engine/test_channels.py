import numpy as np
import pytest

from engine.channels import compute_channel_norm, dot_channels, repeat_channel


@pytest.mark.parametrize("shape", [(1, 1, 3), (1, 7, 3), (5, 1, 3), (5, 7, 1), (5, 7, 4)])
def test_channel_operations_equal_numpy(shape):
    first, second = np.random.default_rng(0).normal(size=(2, *shape)).astype(np.float32)
    for actual, expected in (
        (dot_channels(first, second), (first * second).sum(axis=2)),
        (compute_channel_norm(first), np.linalg.norm(first, axis=2)),
        (repeat_channel(first[..., 0], shape[2]), first[..., :1].repeat(shape[2], axis=2)),
    ):
        np.testing.assert_allclose(actual, expected, atol=1e-5, strict=True)
