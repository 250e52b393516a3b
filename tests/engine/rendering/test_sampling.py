"""OpenCV's resampling, which inference uses on the CPU, equals PyTorch's differentiable one."""

import torch
from hypothesis import given
from hypothesis import strategies as st

from engine.rendering.sampling import (
    Bounds,
    find_nonzero_bounds,
    find_window,
    resize_maps,
    sample_rectangle,
)
from engine.rendering.tensor_ops import blur_binomial

SIDES = st.integers(1, 20)
BOUNDS = Bounds(-3.5, 10.5, 12.5, 18.5)


def create_random_maps(*shape):
    return torch.rand(shape, generator=torch.Generator().manual_seed(sum(shape)))


def create_points(height, width):
    """Return points inside and around `BOUNDS`."""
    return 30 * create_random_maps(1, 2, height, width) - 8


@given(SIDES, SIDES, st.integers(1, 5), st.booleans(), st.booleans())
def test_sampling_matches_pytorch(height, width, channel_count, is_photo, is_channels_last):
    maps = create_random_maps(1, channel_count, height, width)
    if is_channels_last:
        maps = maps.contiguous(memory_format=torch.channels_last)
    points = create_points(width, height)
    actual = sample_rectangle(maps, BOUNDS, points, is_photo=is_photo)
    expected = sample_rectangle(maps.requires_grad_(), BOUNDS, points, is_photo=is_photo)
    assert expected.requires_grad
    torch.testing.assert_close(actual, expected, atol=1e-4, rtol=0)


@given(SIDES, SIDES, st.tuples(SIDES, SIDES))
def test_resizing_matches_pytorch(height, width, size):
    maps = create_random_maps(2, 3, height, width)
    actual = resize_maps(maps, size)
    torch.testing.assert_close(actual, resize_maps(maps.requires_grad_(), size), atol=1e-4, rtol=0)


@given(SIDES, SIDES)
def test_window_contains_all_nonzero_samples(height, width):
    points = create_points(height, width)
    maps = torch.nn.functional.pad(torch.ones(1, 1, 6, 14), (1, 1, 1, 1))
    samples = sample_rectangle(maps, BOUNDS, points)
    if window := find_window(points, BOUNDS):
        samples[..., *window] = 0
    assert not samples.any()


@given(st.integers(0, 15), st.integers(0, 7))
def test_sampling_part_of_large_maps_matches_pytorch(x, y):
    maps = create_random_maps(1, 5, 80, 160)
    points = create_random_maps(1, 2, 6, 7) + torch.tensor([x - 4, y + 10])[:, None, None]
    actual = sample_rectangle(maps, BOUNDS, points)
    expected = sample_rectangle(maps.requires_grad_(), BOUNDS, points)
    torch.testing.assert_close(actual, expected, atol=1e-4, rtol=0)


@given(SIDES, SIDES)
def test_binomial_blur_of_a_view_matches_pytorch(height, width):
    maps = create_random_maps(2, 3, height + 2, width + 2)[..., 1:-1, 1:-1]
    actual = blur_binomial(maps)
    torch.testing.assert_close(actual, blur_binomial(maps.requires_grad_()))


@given(st.integers(0, 2), st.integers(0, 3), st.integers(0, 4))
def test_nonzero_bounds_contain_all_nonzero_samples(channel, row, column):
    maps = torch.zeros(1, 3, 4, 5)
    assert find_nonzero_bounds(maps, BOUNDS) is None
    maps[0, channel, row, column] = -1
    points = create_points(100, 100)
    x, y = points[0][:, sample_rectangle(maps, BOUNDS, points)[0, channel] < -1e-4]
    expected = Bounds(*(float(edge) for edge in (x.min(), y.min(), x.max(), y.max())))
    actual = find_nonzero_bounds(maps, BOUNDS)
    insets = torch.tensor(expected).sub(torch.tensor(actual)) * torch.tensor([1, 1, -1, -1])
    assert 0 <= insets.min() <= insets.max() < 0.5
