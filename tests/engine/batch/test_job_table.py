from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.batch import photo_search
from engine.batch.job_table import Entry, JobTable
from engine.batch.jobs import parse_job_list
from engine.batch.journal import Journal
from engine.batch.table_paste import compute_paste_changes, format_clipboard_text
from engine.batch.table_recovery import TableRecovery, TableState
from engine.errors import UserError

PHOTOS = [Path("/scans/1/photo.jpg"), Path("/scans/2/photo.jpg"), Path("/scans/Ann.jpg")]
TABLE = JobTable().append_photos(PHOTOS, Path("/"))
COLUMNS = ("from_age", "to_age")
CELL_TEXTS = st.text('=-+@,;"|é1 ', max_size=6).map(str.strip)


def paste_text(text, row_indexes=(0, 1, 2), selected_cells=()):
    table = TABLE.replace_cells(
        compute_paste_changes(TABLE, text, row_indexes, COLUMNS, selected_cells)
    )
    return [
        [entry.cells.get(column, "") for column in ("photo", *COLUMNS)] for entry in table.entries
    ]


def find_photos(*paths):
    def search_paths():
        yield (yield from photo_search.find_photos(paths))

    return list(search_paths())[-1]


@given(st.lists(st.tuples(CELL_TEXTS, CELL_TEXTS), min_size=3, max_size=3))
def test_cells_survive_the_clipboard_and_a_saved_list(grid):
    grid[0] = ("1", grid[0][1])
    changes = compute_paste_changes(TABLE, format_clipboard_text(grid), (0, 1, 2), COLUMNS, ())
    rows = parse_job_list(TABLE.replace_cells(changes).encode_csv(), "jobs.csv")
    assert [(row.cells["from_age"], row.cells["to_age"]) for row in rows] == grid


def test_paste_skips_hidden_rows_keeps_empty_lines_and_appends_the_rest():
    rows = paste_text("1\t2\r\n\r\n5\t6\r\n", row_indexes=(0, 2))
    assert [row[1:] for row in rows] == [["1", "2"], ["", ""], ["", ""], ["5", "6"]]
    rows = paste_text("Target age\tAge then\n21\t6\n\t\n23\t8\n")
    assert [row[1:] for row in rows] == [["6", "21"], ["", ""], ["8", "23"]]


def test_single_value_fills_the_selection():
    rows = paste_text("7\n", selected_cells=[(0, "to_age"), (2, "to_age")])
    assert [row[2] for row in rows] == ["7", "", "7"]


def test_paste_with_photos_is_matched_by_name_and_not_by_position():
    rows = paste_text("Photo\tAge to show\nann\t21\n2\\photo.jpg\t22\nANN.jpg\t30\nnew.jpg\t40")
    assert [(row[0], row[2]) for row in rows] == [
        (str(PHOTOS[0]), ""),
        (str(PHOTOS[1]), "22"),
        (str(PHOTOS[2]), "21"),
        (str(PHOTOS[2]), "30"),
        ("new.jpg", "40"),
    ]


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("photo\tsex\nphoto.jpg\tF", "could be any of 2 photos"),
        ("1\t2\t3", "room for 2"),
        ('"1\t2\n3\t4', "Check its quotes"),
        ("Sex\tDOB", "only headings"),
        pytest.param("1\n" * 300_000, "over 200,000 cells", id="large"),
    ],
)
def test_invalid_paste_is_refused(text, expected_message):
    with pytest.raises(UserError, match=expected_message):
        paste_text(text)


def test_misaligned_row_is_still_refused_after_saving():
    table = JobTable((Entry({"photo": "Doe", "sex": "Jane.jpg"}, has_extra_cells=True),))
    assert parse_job_list(table.encode_csv(), "jobs.csv")[0].has_extra_cells


def test_photo_search_sorts_naturally_and_omits_results_and_hidden_files(tmp_path, monkeypatch):
    for name in ("10.jpg", "9.JPG", "._9.jpg", "notes.txt", "sub/1.png", "stale/old.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    Journal(tmp_path).write_output(tmp_path / "9-at-21.png", b"", "key")
    assert [path.name for path in find_photos(tmp_path)] == ["9.JPG", "10.jpg", "1.png"]
    with pytest.raises(UserError, match="No photo"):
        find_photos(tmp_path / "notes.txt")
    monkeypatch.setattr(photo_search, "MAX_PHOTO_COUNT", 2)
    with pytest.raises(UserError, match="over 2 photos"):
        find_photos(tmp_path)


def test_second_window_and_damaged_file_do_not_replace_a_stored_table(tmp_path, monkeypatch):
    monkeypatch.setenv("LIKENESS_HOME", str(tmp_path))
    damaged_path = tmp_path / "recovery/batch-1.json"
    damaged_path.parent.mkdir()
    damaged_path.write_text("{")
    first, second = TableRecovery(), TableRecovery()
    first.write_state(TableState(table=TABLE, is_edited=True))
    second.write_state(TableState())
    first.release_lock()
    state = TableRecovery().restored_state
    assert state.is_edited
    assert state.table.encode_csv() == TABLE.encode_csv()
    assert damaged_path.read_text() == "{"


@pytest.mark.parametrize("row_count", [1, 1000, 2001])
def test_stored_table_round_trips_across_chunks(tmp_path, monkeypatch, row_count):
    monkeypatch.setenv("LIKENESS_HOME", str(tmp_path))
    text = '"entries":[ 照片'
    entries = tuple(Entry({"entries": f"{text}{index}"}, index == 0) for index in range(row_count))
    table = JobTable(entries, tuple(range(3, row_count + 3)))
    state = TableState(table=table, is_edited=True, settings={"output_directory": text})
    recovery = TableRecovery()
    recovery.write_state(state)
    recovery.release_lock()
    assert TableRecovery().restored_state.model_dump() == state.model_dump()
