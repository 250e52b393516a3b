"""Benchmarks. Each workload is timed beside a baseline in the same run, so ratios are stable."""
