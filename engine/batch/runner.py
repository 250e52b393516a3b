"""Running a batch's rows, grouped by photo.

Later rows are loaded and rendered while another thread writes the current one. Rows are written one
at a time, in an order that only the list determines, and none while the generator is paused.
"""

import contextlib
from collections.abc import Generator
from concurrent.futures import Future, ThreadPoolExecutor

import torch

from engine.batch.config import BatchConfig, RowResult
from engine.batch.journal import Journal
from engine.batch.lookahead import render_rows
from engine.batch.output_names import OutputNameAllocator
from engine.batch.planning import plan_rows
from engine.batch.prefetching import is_overlappable
from engine.batch.results_table import ResultsTable
from engine.batch.row_processor import RowCompletion, RowProcessor
from engine.batch.subject_loader import SubjectLoader
from engine.faces.detection import FaceDetector
from engine.io.locks import lock_directory
from engine.pipeline import AgingPipeline
from engine.threads import create_executor


def run_batch(
    config: BatchConfig, pipeline: AgingPipeline, detector: FaceDetector
) -> Generator[RowResult | None, None, None]:
    """Yield each row's result. Unless it is a dry run, also record it in results.csv.

    The rows of one photo are consecutive, even if they are not in the list.
    After a step that completes no row it yields None, so that the caller can cancel.
    """
    with contextlib.ExitStack() as stack:
        if not config.dry_run:
            stack.enter_context(lock_directory(config.output_directory))
        journal = Journal(config.output_directory)
        table = ResultsTable(config, journal)
        if not config.dry_run:
            table.validate_path()
        load_executor = stack.enter_context(
            create_executor(1, "batch-load", torch.get_num_threads())
        )
        loader = SubjectLoader(detector, config.framing, load_executor)
        processor = RowProcessor(config, journal, pipeline, loader)
        rows = yield from plan_rows(config, journal)
        OutputNameAllocator(
            config, journal, processor.compute_render_keys, table.get_unrecorded_photo_cells()
        ).assign_names(rows)
        rendered_rows = render_rows(
            rows,
            processor,
            lambda: processor.copy_for_worker(SubjectLoader(detector, config.framing)),
            is_cpu=pipeline.device.torch_device.type == "cpu",
        )
        stack.enter_context(contextlib.closing(rendered_rows))
        if config.dry_run:
            yield from (complete_row() for _, complete_row in rendered_rows)
            return

        names = {name for row in rows for name in (row.output_name, *row.superseded_names) if name}
        stack.enter_context(table.open_for_run(names))
        journal.record_rows(row.create_record(config.list_id) for row in rows if row.keys)
        # Entered last, so that a pending write ends before the table's last write and the unlock.
        write_executor = stack.enter_context(ThreadPoolExecutor(1, "batch-write"))

        def complete_and_record(complete_row: RowCompletion) -> RowResult:
            result = complete_row()
            table.record_result(result)
            return result

        pending: Future[RowResult] | None = None
        for planned, complete_row in rendered_rows:
            yield pending.result() if pending else None
            if is_overlappable(planned.row.photo_path):
                pending = write_executor.submit(complete_and_record, complete_row)
            else:
                pending = None
                yield complete_and_record(complete_row)
            del complete_row  # It references the rendered image.
        if pending:
            yield pending.result()
