"""Entry point: opens the window or dispatches to a command.

Only the selected command's parser is configured, and its implementation is imported when it runs.
So `--help` is fast, and the engine and training commands never import `gui`, whose syntax needs a
newer Python than theirs.
"""

import atexit
import ctypes
import io
import multiprocessing
import os
import sys
from argparse import ArgumentParser
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parent))

from engine.cli import age, batch, benchmark, verify
from engine.errors import UserError
from engine.version import VERSION
from training.cli import arguments as training_cli
from training.cli.compare_arguments import configure_compare_parser

EXIT_USER_ERROR = 2
EXIT_INTERRUPTED = 130
_M_ARENA_MAX = -8  # From glibc's malloc.h.
IS_GUI_SUPPORTED = sys.version_info >= (3, 15)


class Command(NamedTuple):
    summary: str
    configure_parser: Callable[[ArgumentParser], None]
    """Adds the arguments, and sets the default `run_command` to a function of the namespace."""


def _require_gui_support() -> None:
    if not IS_GUI_SUPPORTED:
        raise UserError(
            f"The window requires Python 3.15, and this is Python {sys.version.split()[0]}. "
            "`likeness --help` lists the commands."
        )


def _configure_benchmark_parser(parser: ArgumentParser) -> None:
    suites: dict[str, benchmark.Suite] = {}
    if IS_GUI_SUPPORTED:
        from gui.cli import run_window_suite

        # This suite runs first, because it checks that the window paints before torch is imported.
        suites["window"] = run_window_suite
    suites |= benchmark.ENGINE_SUITES
    suites["training"] = training_cli.run_training_suite
    benchmark.configure_parser(parser, suites)


def _configure_self_test_parser(parser: ArgumentParser) -> None:
    _require_gui_support()
    from gui.cli import configure_self_test_parser

    configure_self_test_parser(parser)


COMMANDS = {
    "age": Command("Age one photo.", age.configure_parser),
    "batch": Command("Age every row of a job list.", batch.configure_parser),
    "verify": Command("Re-render a case's pinned looks and compare them.", verify.configure_parser),
    "train": Command("Train a model or the face analyser.", training_cli.configure_train_parser),
    "scan": Command("Validate and align training data.", training_cli.configure_scan_parser),
    "evaluate": Command(
        "Evaluate a model on labelled photos.", training_cli.configure_evaluate_parser
    ),
    "compare": Command("Compare a run's model with its starting point.", configure_compare_parser),
    "fit-growth": Command("Fit the growth prior.", training_cli.configure_fit_growth_parser),
    "fit-attributes": Command(
        "Fit the head analyser or an attribute layer.", training_cli.configure_fit_attributes_parser
    ),
    "fit-shape-model": Command(
        "Fit the shape model that compares relatives.",
        training_cli.configure_fit_shape_model_parser,
    ),
    "distil": Command("Remove a CAIN model's artifacts.", training_cli.configure_distil_parser),
    "benchmark": Command("Time Likeness on this machine.", _configure_benchmark_parser),
    "self-test": Command("Test every part of this installation.", _configure_self_test_parser),
}


def create_parser(command_name: str | None) -> ArgumentParser:
    """Return a parser that lists every command and has the arguments of `command_name`."""
    parser = ArgumentParser(
        prog="likeness",
        description="Age the photo of a missing person. With no command, or with only a photo "
        "or a case, the window opens.",
    )
    parser.add_argument("--version", action="version", version=f"Likeness {VERSION}")
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, command in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=command.summary, description=command.summary)
        if name == command_name:
            command.configure_parser(subparser)
            subparser.add_argument("--device", choices=("auto", "cpu", "cuda"), default="auto")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Return the exit status for `argv`. Without `argv`, the caller must exit with that status."""
    multiprocessing.freeze_support()
    _configure_streams()
    if argv is not None:
        return _run_command_line(argv)
    exit_status = None

    def skip_finalization() -> None:
        """Exit without destroying torch's modules and operators, which takes most of a second."""
        if exit_status is not None:
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(exit_status)

    if sys.argv[1:2] in (["age"], ["batch"]):  # They leave nothing for a destructor to close.
        atexit.register(skip_finalization)  # The first handler runs last, after threads are joined.
        _limit_malloc_arenas()
    exit_status = _run_command_line(sys.argv[1:])
    return exit_status


def _limit_malloc_arenas() -> None:
    """Let each thread reuse the memory that others freed, which saves 100 MB on a large photo."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_ARENA_MAX, 1)


def _run_command_line(argv: Sequence[str]) -> int:
    try:
        return _dispatch_command(argv)
    except UserError as error:
        print(error, file=sys.stderr)
        return EXIT_USER_ERROR
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED


def _dispatch_command(argv: Sequence[str]) -> int:
    if not argv:
        return _open_window(None)
    if len(argv) == 1 and argv[0] not in COMMANDS and Path(argv[0]).is_file():
        return _open_window(Path(argv[0]))
    command_name = next((argument for argument in argv if argument in COMMANDS), None)
    arguments = create_parser(command_name).parse_args(argv)
    return int(arguments.run_command(arguments))


def _open_window(path: Path | None) -> int:
    _require_gui_support()
    from gui.application import run_application

    return run_application(path)


def _configure_streams() -> None:
    """Make stdout and stderr accept any text.

    They are None in a windowed build. On Windows, a redirected stream defaults to a code page that
    cannot encode every file name.
    """
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:
            setattr(sys, name, Path(os.devnull).open("w", encoding="utf-8"))  # noqa: SIM115
        elif isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


if __name__ == "__main__":
    sys.exit(main())
