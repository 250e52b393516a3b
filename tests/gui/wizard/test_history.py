import numpy as np
import pytest

from gui.wizard.history import MetricHistory, MetricSeries, compute_moving_average
from training.run_directory import RunDirectory


def test_history_ignores_incomplete_line_and_reloads_truncated_file(tmp_path):
    run = RunDirectory(tmp_path)
    history = MetricHistory(run)
    run.stats_file.write_text('{"step": 1, "age": 5}\n{"step": 2, "age": 4}\n{"step": 3, "a')
    history.read_next_chunk()
    assert history.series["age"].points.tolist() == [[1, 2], [5, 4]]
    run.truncate_after_step(1)
    run.append_stats({"step": 2, "age": 9})
    history.read_next_chunk()
    assert history.series["age"].points.tolist() == [[1, 2], [5, 9]]


def test_series_preserves_points_when_buffer_grows():
    points = np.arange(10_000.0).reshape(2, -1)
    series = MetricSeries()
    for chunk in np.hsplit(points, 5):
        series.extend(chunk)
    assert np.array_equal(series.points, points)


def test_moving_average_is_identity_at_0_and_preserves_mean_at_1():
    values = np.tile([1.0, 3.0], 500)
    assert np.array_equal(compute_moving_average(values, 0), values)
    assert compute_moving_average(values, 1)[200:] == pytest.approx(2, abs=0.02)
