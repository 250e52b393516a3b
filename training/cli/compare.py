"""`likeness compare`: compare a run's model with the one it started from, or the shipped one."""

from argparse import Namespace
from pathlib import Path

from engine.devices import Device, select_device
from engine.errors import UserError
from engine.io.atomic_write import open_atomic
from engine.models.layers import move_to_device
from engine.models.library import get_model_title
from engine.models.registry import load_model
from training.comparison_report import (
    MIN_PERSON_COUNT,
    REPORT_FILE_NAME,
    ComparisonReport,
    Verdict,
    get_sheet_path,
)
from training.contact_sheets import write_contact_sheet
from training.data.cache import AlignedFaces
from training.evaluation.comparison import ModelComparison
from training.evaluation.features import FeatureExtractor
from training.run_directory import RunDirectory

_VERDICT_TEXTS: dict[Verdict, str] = {
    "identical": "unchanged: the results are pixel-identical",
    "imperceptible": "unchanged: the differences are too small to see",
    "unmeasured": f"unknown: it needs {MIN_PERSON_COUNT} held-out people",
    "better": "better",
    "worse": "worse",
    "mixed": "closer to the target, but less like the person",
    "unclear": "not measurably better",
}


def run_compare_command(arguments: Namespace) -> int:
    output_directory: Path | None = arguments.out
    if output_directory and (
        output_directory.is_file() or not RunDirectory(output_directory).is_empty()
    ):
        raise UserError(f"--out {output_directory} is not an empty directory. Choose another path.")
    report, comparison = _compare_run(
        RunDirectory(arguments.run_path), select_device(arguments.device)
    )
    print(_format_report(report))
    if output_directory:
        for number, sheet in enumerate(comparison.render_sheets(), 1):
            write_contact_sheet(get_sheet_path(output_directory, number), sheet)
        with open_atomic(output_directory / REPORT_FILE_NAME) as file:
            file.write(report.model_dump_json(indent=1).encode())
        print(f"Saved the figures and pictures in {output_directory}")
    return 0


def _compare_run(run: RunDirectory, device: Device) -> tuple[ComparisonReport, ModelComparison]:
    config = run.read_config()
    if config.family == "guide":
        raise UserError(f"{run.path} trained the face analyser, which has no results to compare.")
    baseline_name = config.initial_model or config.family
    baseline, new_model = load_model(baseline_name), load_model(str(run.model_file))
    ranges = baseline.header.age_range, new_model.header.age_range
    shared_age_range = max(low for low, _ in ranges), min(high for _, high in ranges)
    faces = AlignedFaces(config.dataset_paths, label_rules=config.label_rules)
    training_faces, validation_faces = faces.select_ages(*config.resolved_age_range).split()
    for model in (baseline, new_model):
        move_to_device(model.generator, device.torch_device)
    comparison = ModelComparison(
        baseline,
        new_model,
        validation_faces.select_ages(*shared_age_range),
        shared_age_range,
        FeatureExtractor(device, face_analyzer=None, facenet_path=None),
    )
    is_held_out = validation_faces is not training_faces
    metrics, max_pixel_difference = comparison.compute_metrics(is_held_out=is_held_out)
    report = ComparisonReport(
        baseline_title=get_model_title(baseline_name),
        step_count=run.read_saved_step(),
        warmup_step_count=config.frozen_step_count,
        person_count=len(comparison.face_indices),
        is_held_out=is_held_out,
        max_pixel_difference=max_pixel_difference,
        baseline_age_range=ranges[0],
        new_age_range=ranges[1],
        metrics=metrics,
    )
    return report, comparison


def _format_report(report: ComparisonReport) -> str:
    source = "held out of training" if report.is_held_out else "that were also trained on"
    lines = [
        f"Against {report.baseline_title}: {_VERDICT_TEXTS[report.verdict]}.",
        f"Steps: {report.step_count:,}. Warm-up steps, in which the model is frozen: "
        f"{min(report.step_count, report.warmup_step_count):,}.",
        f"Figures by the face analyser, on {report.person_count} people {source}:",
    ]
    for metric in report.metrics:
        margin = "" if metric.margin is None else f" ± {metric.margin:.3f}"
        lines.append(
            f"  {metric.name.replace('_', ' ')}: {metric.baseline_mean:.3f} to "
            f"{metric.new_mean:.3f} ({metric.difference:+.3f}{margin}, {metric.outcome})"
        )
    if report.has_lost_ages:
        lines.append("The new model supports only ages {:g} to {:g}.".format(*report.new_age_range))
    return "\n".join(lines)
