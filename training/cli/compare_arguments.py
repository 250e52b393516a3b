"""The arguments of `likeness compare`. Its implementation imports torch, and so is deferred."""

from argparse import ArgumentParser, Namespace
from pathlib import Path


def configure_compare_parser(parser: ArgumentParser) -> None:
    parser.add_argument("run_path", type=Path, metavar="RUN", help="run directory")
    parser.add_argument(
        "--out", type=Path, metavar="DIRECTORY", help="also save the figures and pictures here"
    )
    parser.set_defaults(run_command=_run_compare)


def _run_compare(arguments: Namespace) -> int:
    from training.cli.compare import run_compare_command

    return run_compare_command(arguments)
