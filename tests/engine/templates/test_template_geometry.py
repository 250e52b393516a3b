import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from engine.templates.maps import interpolate_map
from engine.templates.texture import create_color_grain
from engine.templates.warp import interpolate_thin_plate

seeds = st.integers(0, 2**32 - 1)


@given(seeds)
def test_thin_plate_passes_through_unsmoothed_anchors(seed):
    random = np.random.default_rng(seed)
    anchors, values = random.uniform(0, 300, (12, 2)), random.uniform(-9, 9, (12, 2))
    result = interpolate_thin_plate(anchors, values, np.zeros(12), anchors)
    np.testing.assert_allclose(result, values, atol=1e-4)


@given(seeds, st.floats(0, 3000))
def test_thin_plate_reproduces_affine_map_at_any_smoothing(seed, smoothing):
    random = np.random.default_rng(seed)
    anchors, points = random.uniform(0, 300, (2, 12, 2))
    matrix = random.uniform(-1, 1, (2, 2))
    result = interpolate_thin_plate(anchors, anchors @ matrix + 5, np.full(12, smoothing), points)
    np.testing.assert_allclose(result, points @ matrix + 5, atol=1e-4)


@given(seeds)
def test_interpolation_ignores_values_without_weight(seed):
    left, top = np.random.default_rng(seed).integers(0, 44, 2)
    weights = np.zeros((64, 64), np.float32)
    weights[top : top + 20, left : left + 20] = 1
    np.testing.assert_allclose(interpolate_map(3 - 2 * weights, weights, 3), 1, atol=0.02)


def test_grain_supplies_only_the_missing_noise():
    noise = np.random.default_rng(0).normal(0, 4, (96, 96, 1)).astype(np.float32)
    noisy, smooth = np.repeat(120 + noise, 3, axis=2), np.full((96, 96, 3), 120, np.float32)
    is_flat = np.ones((96, 96), bool)
    grain = create_color_grain(noisy, smooth, is_flat, 2)
    assert 2.5 < grain.std() < 5
    assert np.ptp(grain, axis=2).max() < 0.01
    assert not create_color_grain(smooth, noisy, is_flat, 2).any()
