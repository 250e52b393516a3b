"""A factory of comparison reports."""

from training.comparison_report import ComparisonReport, MetricComparison


def create_report(age_change=0.0, likeness_change=0.0, margins=(0.5, 0.01), **fields):
    age_margin, likeness_margin = margins
    metrics = [
        MetricComparison(
            name="age_error", baseline_mean=6, new_mean=6 + age_change, margin=age_margin
        ),
        MetricComparison(
            name="likeness",
            baseline_mean=0.9,
            new_mean=0.9 + likeness_change,
            margin=likeness_margin,
        ),
    ]
    defaults = {
        "baseline_title": "CAIN",
        "step_count": 2000,
        "warmup_step_count": 300,
        "person_count": 40,
        "is_held_out": True,
        "max_pixel_difference": 30,
        "baseline_age_range": (0, 90),
        "new_age_range": (0, 90),
        "metrics": metrics,
    }
    return ComparisonReport(**defaults | fields)
