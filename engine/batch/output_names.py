"""Assigning output names. A row keeps its name, and no row's name depends on its position."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress

from engine.attribute_text import AUTOMATIC_TEXT, format_controls
from engine.batch.config import BatchConfig
from engine.batch.journal import Journal
from engine.batch.planning import PlannedRow
from engine.errors import UserError
from engine.io.file_names import fold_name, sanitize_stem

_MAX_QUALIFIER_LENGTH = 24
_SHORT_ID_LENGTH = 8


class OutputNameAllocator:
    """Sets each row's `output_name` and `superseded_names`, or its `error` if its name is taken."""

    def __init__(
        self,
        config: BatchConfig,
        journal: Journal,
        get_render_keys: Callable[[PlannedRow], Collection[str]],
        unrecorded_photo_cells: Mapping[str, str],
    ) -> None:
        """`unrecorded_photo_cells` gives the photo of each output from journal format 1 or 2."""
        self._config = config
        self._journal = journal
        self._get_render_keys = get_render_keys
        self._rows_by_name: dict[str, PlannedRow] = {}
        self._existing_names: dict[str, str] = {}
        """The files that batches wrote. Both mappings are keyed by `fold_name`."""
        with suppress(OSError):
            names = (path.name for path in config.output_directory.iterdir())
            self._existing_names = {
                fold_name(name): name for name in names if journal.has_written(name)
            }
        self._list_names_by_photo_cell: dict[str, list[str]] = defaultdict(list)
        """The existing outputs of earlier runs of this list."""
        for name in self._existing_names.values():
            owner = journal.get_output_owner(name)
            if owner and owner.list_id == config.list_id:
                self._list_names_by_photo_cell[owner.photo_cell].append(name)
            elif not owner and name in unrecorded_photo_cells:
                self._list_names_by_photo_cell[unrecorded_photo_cells[name]].append(name)

    def assign_names(self, rows: Sequence[PlannedRow]) -> None:
        for planned in rows:
            self._keep_recorded_name(planned)
        # A valid row's request precedes an invalid row's.
        for planned in sorted(rows, key=lambda planned: planned.error is not None):
            if planned.requested_name and not planned.output_name:
                self._assign_requested_name(planned)

        unnamed = [row for row in rows if not (row.requested_name or row.output_name)]
        for planned in unnamed:
            self._adopt_identical_output(planned)
        unnamed = [planned for planned in unnamed if not planned.output_name]
        # An invalid row has no target age, so any output of its photo may be its own.
        invalid_cells = {planned.row.photo_cell for planned in rows if planned.to_age is None}
        for planned in unnamed:
            if planned.row.photo_cell not in invalid_cells:
                self._release_superseded_names(planned)
        self._generate_names([planned for planned in unnamed if not planned.error])
        for planned in unnamed:
            planned.superseded_names = list(filter(self._is_unassigned, planned.superseded_names))

    def _is_unassigned(self, name: str) -> bool:
        return fold_name(name) not in self._rows_by_name

    def _assign_name(self, planned: PlannedRow, name: str) -> None:
        self._rows_by_name[fold_name(name)] = planned
        planned.output_name = name

    def _keep_recorded_name(self, planned: PlannedRow) -> None:
        record = self._journal.row_records.get(planned.row_id)
        if not (record and record.output_name and self._is_unassigned(record.output_name)):
            return
        name = record.output_name
        is_applicable = planned.requested_name or _is_default_name(name, planned)
        if is_applicable and self._journal.get_output_owner(name) == record:
            self._assign_name(planned, name)

    def _assign_requested_name(self, planned: PlannedRow) -> None:
        name = planned.requested_name
        owner = self._journal.get_output_owner(self._existing_names.get(fold_name(name), ""))
        if other_row := self._rows_by_name.get(fold_name(name)):
            message = (
                f"Line {other_row.row.line_number} writes {name} too. "
                "Give each row a different output."
            )
        elif (
            owner
            and owner.list_id != self._config.list_id
            and (planned.error or not (self._config.overwrite or self._has_output(planned, name)))
        ):
            message = (
                f"{name} is the result for {owner.photo_cell} in {owner.list_id}. "
                "Give this row a different output, or add --overwrite."
            )
        else:
            self._assign_name(planned, name)
            return
        planned.error = planned.error or UserError(message)

    def _has_output(self, planned: PlannedRow, name: str) -> bool:
        """Return whether the file `name` is the image that `planned` would render."""
        renderings = self._journal.get_renderings(self._config.output_directory / name)
        return any(key in renderings for key in self._get_render_keys(planned))

    def _adopt_identical_output(self, planned: PlannedRow) -> None:
        """Assign the name of an up-to-date image that has no matching record, if there is one."""
        if planned.error or not self._existing_names:
            return
        names_by_key = self._journal.names_by_render_key
        names = {name for key in self._get_render_keys(planned) for name in names_by_key[key]}
        for name in sorted(filter(self._is_unassigned, names), key=lambda name: (len(name), name)):
            if _is_default_name(name, planned) and self._has_output(planned, name):
                self._assign_name(planned, name)
                return

    def _release_superseded_names(self, planned: PlannedRow) -> None:
        for name in self._list_names_by_photo_cell[planned.row.photo_cell]:
            is_unused = self._is_unassigned(name) and _is_default_name(name, planned)
            if is_unused and fold_name(name) in self._existing_names:
                del self._existing_names[fold_name(name)]
                planned.superseded_names.append(name)

    def _generate_names(self, rows: Sequence[PlannedRow]) -> None:
        """Give each row its least qualified name that is free, and that no other row could take."""
        duplicate_counts: Counter[object] = Counter()
        candidates = {}
        for planned in rows:
            duplicate_counts[planned.keys] += 1
            candidates[planned] = _list_candidate_names(planned, duplicate_counts[planned.keys])
        for names in zip(*candidates.values(), strict=True):
            pending = {
                planned: name
                for planned, name in zip(rows, names, strict=True)
                if not planned.output_name
            }
            request_counts = Counter(map(fold_name, pending.values()))
            for planned, name in pending.items():
                is_free = self._is_unassigned(name) and fold_name(name) not in self._existing_names
                if is_free and request_counts[fold_name(name)] == 1:
                    self._assign_name(planned, name)
        for planned in rows:
            if not planned.output_name:
                planned.error = UserError("Every default name is taken. Enter one under output.")


def _format_default_stem(planned: PlannedRow) -> str:
    return f"{sanitize_stem(planned.row.photo_path.stem)}-at-{planned.to_age:g}"


def _is_default_name(name: str, planned: PlannedRow) -> bool:
    if planned.to_age is None:
        return False
    stem = _format_default_stem(planned)
    return name.startswith(stem) and bool(re.fullmatch(r"(-.*)?\.png", name[len(stem) :]))


def _list_candidate_names(planned: PlannedRow, duplicate_number: int) -> list[str]:
    """Return the row's possible names, shortest first. Identical rows are numbered from 1."""
    job = planned.job
    assert job
    selection = f"-page-{job.page}" if job.page else ""
    selection += f"-face-{job.face_number}" if job.face_number else ""
    selection += "-variant" if job.parameters.presentation else ""
    for option, text in format_controls(job.parameters.attributes).items():
        selection += f"-{option}-{text}" if text != AUTOMATIC_TEXT else ""
    if template_path := planned.row.template_path:
        selection += f"-with-{sanitize_stem(template_path.stem[:_MAX_QUALIFIER_LENGTH])}"
    directory_name = planned.row.photo_path.parent.resolve().name[:_MAX_QUALIFIER_LENGTH]
    number = f"-{duplicate_number}" if duplicate_number > 1 else ""
    suffixes = (
        number,
        f"{selection}{number}",
        f"{selection}-{sanitize_stem(directory_name)}{number}",
        f"{selection}-{planned.row_id[:_SHORT_ID_LENGTH]}",
    )
    stem = _format_default_stem(planned)
    return [f"{stem}{suffix}.png" for suffix in suffixes]
