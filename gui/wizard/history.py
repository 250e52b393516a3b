"""A run's metrics, read incrementally from `stats.jsonl`."""

from collections import defaultdict
from contextlib import suppress

import numpy as np

from engine.arrays import FloatArray
from training.run_directory import PROGRESS_KEYS, RunDirectory, StatsRecord

_CHUNK_BYTES = 400_000  # Parsing one chunk blocks the GUI thread for about 15 ms.
_INITIAL_CAPACITY = 1024


class MetricSeries:
    """A growable array of one metric's (step, value) points."""

    def __init__(self) -> None:
        self._buffer = np.empty((2, _INITIAL_CAPACITY))
        self._point_count = 0

    @property
    def points(self) -> FloatArray:
        """A view of the steps and values, shape (2, N)."""
        return self._buffer[:, : self._point_count]

    def extend(self, points: FloatArray) -> None:
        """Append `points`, shape (2, N), in amortized O(N) time."""
        new_count = self._point_count + points.shape[1]
        if new_count > self._buffer.shape[1]:
            self._buffer = np.hstack([self._buffer, np.empty((2, new_count))])
        self._buffer[:, self._point_count : new_count] = points
        self._point_count = new_count


class MetricHistory:
    """Accumulates the records of `run.stats_file` into one `MetricSeries` per metric."""

    def __init__(self, run: RunDirectory) -> None:
        self._run = run
        self._offset: int
        self._reset_history(inode=0)

    def read_next_chunk(self) -> bool:
        """Read up to `_CHUNK_BYTES` of complete lines. Return whether there were any."""
        records = self._read_records()
        points_by_name = defaultdict(list)
        for record in records:
            self.latest_values |= record
            for name, value in record.items():
                points_by_name[name].append((record["step"], value))
        for name, points in points_by_name.items():
            if name not in PROGRESS_KEYS:
                self.series[name].extend(np.array(points).T)
        return bool(records)

    def _read_records(self) -> list[StatsRecord]:
        records: list[StatsRecord] = []
        with suppress(OSError):
            file_stat = self._run.stats_file.stat()
            # Resuming replaces the file with a copy that ends at the checkpoint's step.
            if file_stat.st_ino != self._inode or file_stat.st_size < self._offset:
                self._reset_history(file_stat.st_ino)
            try:
                records, self._offset = self._run.read_stats(self._offset, _CHUNK_BYTES)
            except ValueError:  # The file was replaced, so the offset is inside a line.
                self._reset_history(file_stat.st_ino)
        return records

    def _reset_history(self, inode: int) -> None:
        self._inode = inode
        self._offset = 0
        self.series: dict[str, MetricSeries] = defaultdict(MetricSeries)
        self.latest_values: StatsRecord = {}


def compute_moving_average(values: FloatArray, smoothing: float) -> FloatArray:
    """Return the trailing moving average of `values`, shape (N,).

    The window grows quadratically with `smoothing`, from 1 value at 0 to 1 + max(N / 10, 10) at 1.
    """
    window_size = 1 + int(smoothing**2 * max(len(values) / 10, 10))
    cumulative_sums = np.cumsum(values)
    means = cumulative_sums / np.arange(1, len(values) + 1)
    window_sums = cumulative_sums[window_size:] - cumulative_sums[:-window_size]
    means[window_size:] = window_sums / window_size
    return np.asarray(means)
