"""`likeness scan`: build the aligned-face cache of datasets and report their statistics."""

import time
from argparse import Namespace
from collections import Counter

import cv2
import numpy as np

from engine.ages import AGE_GROUPS
from engine.arrays import ImageArray
from engine.errors import UserError
from training.contact_sheets import write_contact_sheet
from training.data.cache import AlignedFaces
from training.scan_directory import MIN_GROUP_SIZE, ScanDirectory, ScanReport

_SAMPLE_COUNT = 10
_SAMPLE_PX = 128
_PROGRESS_INTERVAL_SECONDS = 0.3


def run_scan_command(arguments: Namespace) -> int:
    directory = ScanDirectory(arguments.out) if arguments.out else None
    if directory and directory.samples_path.exists() and not directory.report_path.exists():
        raise UserError(
            f"{directory.samples_path} exists and is not from a scan. "
            "Choose another directory for --out."
        )
    last_write_time = 0.0

    def write_progress(processed_count: int, total_count: int) -> None:
        nonlocal last_write_time
        if directory and time.monotonic() > last_write_time + _PROGRESS_INTERVAL_SECONDS:
            last_write_time = time.monotonic()
            directory.write_report(
                ScanReport(processed_count=processed_count, total_count=total_count)
            )

    faces = AlignedFaces(arguments.data, write_progress, arguments.label_rules)
    report = _create_report(faces)
    if directory:
        write_contact_sheet(directory.samples_path, _create_sample_strip(faces), quality=90)
        directory.write_report(report)
    _print_report(report)
    return 0


def _create_report(faces: AlignedFaces) -> ScanReport:
    female_counts, male_counts = (
        np.bincount(faces.ages[faces.sexes == sex_index].astype(int)) for sex_index in (0, 1)
    )
    model_labeled_counts = Counter[str]()
    for report in faces.reports:
        model_labeled_counts.update(report.model_labeled_counts)
    return ScanReport(
        is_finished=True,
        layouts=sorted({report.layout for report in faces.reports}),
        notes=faces.label_notes,
        counts_by_age=(female_counts.tolist(), male_counts.tolist()),
        skipped=[entry for report in faces.reports for entry in report.skipped],
        model_labeled_counts=dict(model_labeled_counts),
    )


def _print_report(report: ScanReport) -> None:
    for photo_name, error_message in report.skipped:
        print(f"Skipped {photo_name}: {error_message}")
    print(f"{report.face_count:,} faces, from {' and '.join(report.layouts)}")
    for note in report.notes:
        print(note)
    for attribute_name, face_count in report.model_labeled_counts.items():
        print(f"The {attribute_name} of {face_count:,} is model-labelled.")
    min_ages = [0, *(min_age for min_age, _ in AGE_GROUPS[1:])]
    for group_name, face_count in report.count_by_group(min_ages):
        warning = "  too few" if face_count < MIN_GROUP_SIZE else ""
        print(f"{group_name:>12}{face_count:8,}{warning}")


def _create_sample_strip(faces: AlignedFaces) -> ImageArray:
    """Return a row of aligned faces at evenly spaced age ranks, in ascending order."""
    ranks = np.linspace(0, len(faces) - 1, min(_SAMPLE_COUNT, len(faces))).astype(int)
    indices = np.argsort(faces.ages)[ranks]
    strip = np.hstack([faces.get_frame(index).create_masked_image() for index in indices])
    return cv2.resize(strip, (_SAMPLE_PX * len(indices), _SAMPLE_PX), interpolation=cv2.INTER_AREA)
