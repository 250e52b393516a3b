"""A comparison's verdict and figures, for users with no background in statistics."""

from PySide6.QtCore import QCoreApplication

from training.comparison_report import MIN_PERSON_COUNT, ComparisonReport, MetricComparison

_FACES_PER_HELD_OUT_FACE = 10


def describe_verdict(report: ComparisonReport) -> tuple[str, str]:
    """Return a headline that names the baseline, and its explanation."""
    look_advice = _tr("Check in the pictures that each result is believable, and the same person.")
    headline, explanation = {
        "identical": (_tr("Unchanged: this is still {}"), _explain_unchanged_model(report)),
        "imperceptible": (_tr("No visible change from {}"), _explain_unchanged_model(report)),
        "unmeasured": (
            _tr("Too few photos to say whether it is better than {}"),
            _tr(
                "A verdict needs {} people who were kept out of training, and so photos of about "
                "{} people in all."
            ).format(MIN_PERSON_COUNT, MIN_PERSON_COUNT * _FACES_PER_HELD_OUT_FACE),
        ),
        "better": (
            _tr("Better than {} in the figures"),
            _tr("Training aims at these figures, so they can flatter it.") + " " + look_advice,
        ),
        "worse": (
            _tr("Worse than {}"),
            _tr("Keep the old model, or train for longer or on more photos."),
        ),
        "mixed": (_tr("Closer to the target than {}, but less like the person"), look_advice),
        "unclear": (
            _tr("Not measurably better than {}"),
            _tr("Any gain in reaching the target is too small to matter, or could be chance."),
        ),
    }[report.verdict]
    if report.verdict in ("worse", "unclear") and report.metrics[1].outcome == "better":
        explanation += " " + _tr("Likeness also rises when a model simply changes faces less.")
    if report.has_lost_ages:
        template = _tr(
            "The new model covers only your photos' ages, {:g} to {:g}, and not {:g} to {:g}."
        )
        explanation += " " + template.format(*report.new_age_range, *report.baseline_age_range)
    return headline.format(report.baseline_title), explanation


def describe_method(report: ComparisonReport) -> str:
    template = _tr("Measured by the face analyser, on {} people who were kept out of training.")
    if not report.is_held_out:
        template = _tr("Measured by the face analyser, on {} people who were also trained on.")
    text = template.format(report.person_count)
    if all(metric.margin is not None for metric in report.metrics):
        text += _tr(" The ± figure is the 95% margin of error.")
    return text


def format_metric_cells(metric: MetricComparison) -> list[str]:
    """Return the title, the old and the new value, their difference, and the outcome."""
    title, scale, decimals = {
        "age_error": (_tr("Years off the target age (lower is better)"), 1, 2),
        "sex_misses": (
            _tr("Results that read as the original sex, in % (lower is better)"),
            100,
            1,
        ),
        "likeness": (_tr("Likeness to the photo, of 100 (higher is better)"), 100, 1),
    }[metric.name]
    difference = f"{scale * metric.difference:+z.{decimals}f}"
    outcomes = {"better": _tr("Better"), "worse": _tr("Worse"), "unclear": _tr("No clear change")}
    outcome = _tr("Too few photos")
    if metric.margin is not None:
        difference += f" ± {scale * metric.margin:.{decimals}f}"
        outcome = outcomes[metric.outcome]
    values = (f"{scale * mean:.{decimals}f}" for mean in (metric.baseline_mean, metric.new_mean))
    return [title, *values, difference, outcome if metric.difference else _tr("The same")]


def _explain_unchanged_model(report: ComparisonReport) -> str:
    if report.step_count <= report.warmup_step_count:
        return _tr(
            "The run ended after {:,} steps. Its first {:,} are a warm-up, in which the model does "
            "not learn yet. Train for longer."
        ).format(report.step_count, report.warmup_step_count)
    return _tr(
        "The model learnt for {:,} steps. It changes slowly, so that it does not "
        "forget. Train for longer."
    ).format(report.step_count - report.warmup_step_count)


def _tr(text: str) -> str:
    return QCoreApplication.translate("comparison_texts", text)
