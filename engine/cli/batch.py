"""`likeness batch`: render every row of a job list."""

__lazy_modules__ = [
    "engine.batch.config",
    "engine.batch.jobs",
    "engine.languages",
    "engine.models.library",
    "tqdm",
]

import sys
import threading
from argparse import ArgumentParser, Namespace
from contextlib import closing
from pathlib import Path

from tqdm import tqdm

from engine.batch.config import BatchConfig
from engine.batch.jobs import read_jobs
from engine.cli.output_arguments import add_output_arguments
from engine.languages import parse_languages
from engine.models.library import resolve_model_pair

EXIT_ROWS_FAILED = 1


def configure_parser(parser: ArgumentParser) -> None:
    parser.add_argument("jobs_path", type=Path, metavar="JOBS", help="a workbook or CSV file")
    parser.add_argument(
        "--out", dest="output_directory", type=Path, required=True, metavar="DIRECTORY"
    )
    parser.add_argument("--dry-run", action="store_true", help="validate the rows without writing")
    add_output_arguments(parser)
    parser.set_defaults(run_command=_run_batch)


def _run_batch(arguments: Namespace) -> int:
    aging_model, translator_model = resolve_model_pair(arguments.model)
    rows = read_jobs(arguments.jobs_path, aging_model, translator_model)
    config = BatchConfig(
        arguments.jobs_path,
        rows,
        arguments.output_directory,
        framing=arguments.framing,
        overwrite=arguments.overwrite,
        is_public=arguments.is_public,
        dry_run=arguments.dry_run,
        languages=parse_languages(arguments.language),
    )

    from engine.batch.runner import run_batch
    from engine.devices import select_device
    from engine.faces.detection import FaceDetector
    from engine.pipeline import AgingPipeline

    pipeline = AgingPipeline(select_device(arguments.device))
    pipeline.get_model(arguments.model)  # An invalid model fails the command, not every row.
    tqdm.set_lock(threading.RLock())  # The default is a semaphore, which would leak at exit.
    success_count = 0
    with closing(run_batch(config, pipeline, FaceDetector())) as results:
        for result in tqdm(filter(None, results), total=len(rows), unit="row", disable=None):
            if result.succeeded:
                success_count += 1
            else:
                tqdm.write(f"Line {result.row.line_number}: {result.message}", sys.stderr)
    if config.dry_run:
        print(f"{success_count} of {len(rows)} rows are ready. Nothing was written.")
    else:
        print(f"{success_count} of {len(rows)} rows done. See {config.results_path}")
    print(f"Device: {pipeline.device}")
    return 0 if success_count == len(rows) else EXIT_ROWS_FAILED
