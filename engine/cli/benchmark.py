"""`likeness benchmark`: run the selected suites and report their measurements."""

__lazy_modules__ = ["engine.benchmark.timing", "engine.io.atomic_write", "json", "tempfile"]

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from engine.benchmark.timing import BenchmarkContext, Measurement
from engine.io.atomic_write import open_atomic, validate_new_file

type Suite = Callable[[BenchmarkContext], Iterator[Measurement]]


def _run_model_suite(context: BenchmarkContext) -> Iterator[Measurement]:
    from engine.benchmark.model_suite import measure_models

    return measure_models(context)


def _run_detection_suite(context: BenchmarkContext) -> Iterator[Measurement]:
    from engine.benchmark.detection_suite import measure_detection

    return measure_detection(context)


def _run_command_suite(context: BenchmarkContext) -> Iterator[Measurement]:
    from engine.benchmark.command_suite import measure_commands

    return measure_commands(context)


ENGINE_SUITES: dict[str, Suite] = {
    "models": _run_model_suite,
    "faces": _run_detection_suite,
    "commands": _run_command_suite,
}


def configure_parser(parser: ArgumentParser, suites: Mapping[str, Suite]) -> None:
    """`suites` is keyed by the names that --only accepts, in execution order."""
    parser.add_argument(
        "--json", dest="json_path", type=Path, metavar="FILE", help="also write the results as JSON"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace an existing JSON file")
    parser.add_argument(
        "--only",
        dest="suite_names",
        nargs="+",
        choices=list(suites),
        default=list(suites),
        help="run only these suites",
    )
    parser.set_defaults(run_command=partial(_run_benchmark, suites))


def _run_benchmark(suites: Mapping[str, Suite], arguments: Namespace) -> int:
    if arguments.json_path:
        validate_new_file(arguments.json_path, overwrite=arguments.overwrite)
    selected_suites = [suite for name, suite in suites.items() if name in arguments.suite_names]
    measurements = []
    with TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        context = BenchmarkContext(arguments.device, Path(directory))
        for run_suite in selected_suites:
            for measurement in run_suite(context):
                measurements.append(measurement)
                print(_format_measurement(measurement), flush=True)
    print(f"Device: {context.device}")
    if arguments.json_path:
        report = {
            "device": str(context.device),
            "figures": [_serialize_measurement(measurement) for measurement in measurements],
        }
        with open_atomic(arguments.json_path) as file:
            file.write(json.dumps(report, indent=1).encode())
    return 0


def _serialize_measurement(measurement: Measurement) -> dict[str, object]:
    return {
        "work": measurement.name,
        "value": measurement.value,
        "unit": measurement.unit,
        "baseline": measurement.baseline_name,
        "baseline_value": measurement.baseline_value,
        "times_faster": measurement.speedup,
    }


def _format_measurement(measurement: Measurement) -> str:
    line = f"{measurement.name:64}{measurement.value:9.1f} {measurement.unit:10}"
    if measurement.baseline_value is None:
        return line
    baseline = f"{measurement.baseline_name} ({measurement.baseline_value:.0f} ms)"
    line += f"{measurement.speedup:6.2f}x {baseline}"
    frames = measurement.baseline_frames
    return line if frames is None else f"{line}, so {frames:.2f} frames"
