"""Command-line entry points that need the window. Importing this module does not import Qt."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

lazy from engine.benchmark.timing import BenchmarkContext, Measurement
lazy from gui.diagnostics.benchmark import measure_window
lazy from gui.diagnostics.self_test import run_self_test


def configure_self_test_parser(parser: ArgumentParser) -> None:
    parser.add_argument("photos", type=Path, nargs="*", metavar="PHOTO", help="also open these")
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIRECTORY", help="new or empty, for the exports"
    )
    parser.set_defaults(run_command=_run_self_test)


def _run_self_test(arguments: Namespace) -> int:
    return run_self_test(arguments)


def run_window_suite(context: BenchmarkContext) -> Iterator[Measurement]:
    return measure_window(context)
