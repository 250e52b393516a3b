"""Matching a list's rows to those of earlier runs by content, since line numbers can change."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence

from engine.batch.journal import RowRecord
from engine.batch.keys import RowKeys


def match_rows(
    keys_by_line: dict[int, RowKeys], list_id: str, records: Iterable[RowRecord]
) -> dict[int, RowRecord]:
    """Return the record of each row that an earlier run saw, by line number.

    Two people can share a photo, an age and a sex. So a row whose cells were edited matches only
    a record of its own list, and only if no other row or record is a candidate.
    """
    matches: dict[int, RowRecord] = {}
    unmatched = {record.row_id: record for record in records}

    def pair_groups(get_key: Callable[[RowKeys], Hashable], *, is_exact: bool) -> None:
        lines_by_key = defaultdict(list)
        for line_number, keys in keys_by_line.items():
            if line_number not in matches:
                lines_by_key[get_key(keys)].append(line_number)
        records_by_key = defaultdict(list)
        for record in unmatched.values():
            if is_exact or record.list_id == list_id:
                records_by_key[get_key(record.keys)].append(record)
        for key, line_numbers in lines_by_key.items():
            candidates = records_by_key[key]
            if is_exact or len(line_numbers) == len(candidates) == 1:
                for line_number, record in _pair_duplicates(line_numbers, candidates).items():
                    matches[line_number] = unmatched.pop(record.row_id)

    pair_groups(lambda keys: (keys.job_key, keys.other_cells_key), is_exact=True)
    pair_groups(lambda keys: keys.job_key, is_exact=False)
    pair_groups(lambda keys: (keys.subject_key, keys.other_cells_key), is_exact=False)
    return matches


def _pair_duplicates(
    line_numbers: Sequence[int], records: Sequence[RowRecord]
) -> dict[int, RowRecord]:
    """Pair identical rows in order. If their count has changed, pair equal line numbers first."""
    pairs = {}
    if len(line_numbers) != len(records):
        records_by_line = {record.line_number: record for record in records}
        pairs = {line: records_by_line[line] for line in line_numbers if line in records_by_line}
    other_lines = [line for line in line_numbers if line not in pairs]
    other_records = [record for record in records if pairs.get(record.line_number) is not record]
    other_records.sort(key=lambda record: record.line_number)
    return pairs | dict(zip(other_lines, other_records, strict=False))
