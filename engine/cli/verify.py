"""`likeness verify`: re-render a case's pins and compare them with the stored images."""

__lazy_modules__ = [
    "engine.cases.archive",
    "engine.cases.publishing",
    "engine.cases.verification",
    "engine.headline",
]

from argparse import ArgumentParser, Namespace
from pathlib import Path

from engine.cases.archive import stream_case
from engine.cases.publishing import describe_changed_facts
from engine.cases.verification import verify_pin
from engine.errors import UserError
from engine.headline import format_headline

EXIT_VERIFICATION_FAILED = 1


def configure_parser(parser: ArgumentParser) -> None:
    parser.add_argument("case_path", type=Path, metavar="CASE")
    parser.set_defaults(run_command=_run_verify)


def _run_verify(arguments: Namespace) -> int:
    case, files = stream_case(arguments.case_path)
    if not case.pins:
        raise UserError(f"{arguments.case_path.name} has no pinned looks. Pin one in the window.")

    from engine.devices import select_device
    from engine.pipeline import AgingPipeline

    pipeline = AgingPipeline(select_device(arguments.device))
    exit_status = 0
    for pin_number, pin in enumerate(case.pins, 1):
        result = verify_pin(pipeline, pin, files)
        if not result.succeeded:
            exit_status = EXIT_VERIFICATION_FAILED
        headline = format_headline(pin.parameters)
        print(f"Look {pin_number}, {headline}: {result.outcome}. {result.explanation}")
        if description := describe_changed_facts(case, pin):
            print(f"  It is outdated: {description} after it was pinned.")
    print(f"Device: {pipeline.device}", pipeline.device.describe_environment(), sep="\n")
    return exit_status
