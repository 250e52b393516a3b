"""Arguments and entry points of the training commands.

The implementations import torch, so each is imported only when its command runs.
"""

import math
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from engine.benchmark.timing import BenchmarkContext, Measurement


def configure_train_parser(parser: ArgumentParser) -> None:
    parser.add_argument(
        "family", metavar="{cain,aem,munit,guide}", help="guide is the face analyser"
    )
    _add_data_argument(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="RUN", help="run directory")
    parser.add_argument("--preset", choices=("tuned", "paper"))
    duration_group = parser.add_mutually_exclusive_group()
    duration_group.add_argument("--steps", type=int, help="total steps, including resumed ones")
    duration_group.add_argument("--minutes", type=float, help="total time, including resumed time")
    parser.add_argument("--resume", action="store_true", help="resume from the checkpoint in RUN")
    parser.add_argument("--seed", type=int)
    parser.add_argument(
        "--ages", type=float, nargs=2, metavar=("FROM", "TO"), help="age range of the faces to use"
    )
    _add_groups_argument(parser)
    parser.add_argument("--without", action="append", metavar="PART", help="ablate this component")
    parser.add_argument("--start-from", metavar="MODEL", help="fine-tune this model")
    _add_face_analyzer_argument(parser)
    parser.add_argument(
        "--growth", type=Path, metavar="FILE", help="growth prior (default: the shipped one)"
    )
    parser.add_argument(
        "--set",
        type=_parse_option,
        action="append",
        default=[],
        metavar="NAME=NUMBER",
        help="override a hyperparameter or loss weight",
    )
    parser.add_argument(
        "--onlooker",
        action="store_const",
        const=True,
        help="add discriminators and an age loss on DINOv2 features (downloads DINOv2)",
    )
    _add_facenet_arguments(parser)
    parser.set_defaults(run_command=_run_train)


def configure_scan_parser(parser: ArgumentParser) -> None:
    _add_data_argument(parser)
    parser.add_argument("--out", type=Path, metavar="DIRECTORY", help="for a report and samples")
    parser.set_defaults(run_command=_run_scan)


def configure_evaluate_parser(parser: ArgumentParser) -> None:
    _add_data_argument(parser)
    parser.add_argument("--model", default="cain", metavar="{cain,aem,munit,FILE}")
    parser.add_argument(
        "--out", type=Path, metavar="DIRECTORY", help="default: a new directory named evaluation"
    )
    parser.add_argument(
        "--faces", type=int, default=100, metavar="N", help="maximum face count per age group"
    )
    _add_groups_argument(parser)
    _add_facenet_arguments(parser)
    parser.set_defaults(run_command=_run_evaluate)


def configure_fit_growth_parser(parser: ArgumentParser) -> None:
    _add_data_argument(parser)
    _add_face_analyzer_argument(parser)
    _add_output_file_arguments(parser)
    parser.set_defaults(run_command=_run_fit_growth)


def configure_fit_attributes_parser(parser: ArgumentParser) -> None:
    parser.add_argument(
        "component", choices=("head_analyzer", "gray_hair", "hairline", "beard", "glasses")
    )
    _add_dataset_paths_argument(parser)
    _add_output_file_arguments(parser)
    parser.set_defaults(run_command=_run_fit_attributes)


def configure_fit_shape_model_parser(parser: ArgumentParser) -> None:
    _add_dataset_paths_argument(parser)
    _add_output_file_arguments(parser)
    parser.set_defaults(run_command=_run_fit_shape_model)


def configure_distil_parser(parser: ArgumentParser) -> None:
    _add_data_argument(parser)
    parser.add_argument("--model", required=True, help="a tuned CAIN model's name or file")
    parser.add_argument("--steps", type=int, default=900)
    _add_output_file_arguments(parser)
    parser.set_defaults(run_command=_run_distil)


def _add_dataset_paths_argument(parser: ArgumentParser) -> None:
    parser.add_argument("data", type=Path, nargs="+", metavar="DATA", help="a directory or a zip")


def _add_data_argument(parser: ArgumentParser) -> None:
    _add_dataset_paths_argument(parser)
    parser.add_argument(
        "--numbered-ages",
        dest="label_rules",
        action="store_const",
        const="numbered_ages",
        help="read directories that are named with a number, such as 25, as ages",
    )


def _add_output_file_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="FILE")
    parser.add_argument("--overwrite", action="store_true", help="replace an existing output file")


def _add_groups_argument(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--groups", type=int, nargs="+", metavar="AGE", help="the minimum age of each age group"
    )


def _add_face_analyzer_argument(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--guide", type=Path, metavar="FILE", help="face analyser (default: the shipped one)"
    )


def _add_facenet_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--facenet", type=Path, metavar="FILE", help="FaceNet's published weights")
    parser.add_argument(
        "--download-facenet", action="store_true", help="download FaceNet's weights (107 MB)"
    )


def _parse_option(text: str) -> tuple[str, float]:
    name, _, value_text = text.partition("=")
    with suppress(ValueError):
        value = float(value_text)
        if 0 <= value < math.inf:
            return name, value
    raise ArgumentTypeError(
        f'"{text}" is not NAME=NUMBER with a finite, non-negative number, such as batch=8'
    )


def _run_train(arguments: Namespace) -> int:
    from training.cli.train import run_train_command

    return run_train_command(arguments)


def _run_scan(arguments: Namespace) -> int:
    from training.cli.scan import run_scan_command

    return run_scan_command(arguments)


def _run_evaluate(arguments: Namespace) -> int:
    from training.cli.evaluate import run_evaluate_command

    return run_evaluate_command(arguments)


def _run_fit_growth(arguments: Namespace) -> int:
    from training.cli.fit_growth import run_fit_growth_command

    return run_fit_growth_command(arguments)


def _run_fit_attributes(arguments: Namespace) -> int:
    from training.cli.fit_attributes import run_fit_attributes_command

    return run_fit_attributes_command(arguments)


def _run_fit_shape_model(arguments: Namespace) -> int:
    from training.cli.fit_shape_model import run_fit_shape_model_command

    return run_fit_shape_model_command(arguments)


def _run_distil(arguments: Namespace) -> int:
    from training.cli.distil import run_distil_command

    return run_distil_command(arguments)


def run_training_suite(context: "BenchmarkContext") -> "Iterator[Measurement]":
    from training.benchmark import measure_training

    return measure_training(context)
