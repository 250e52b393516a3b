from datetime import date

import pytest

from engine.benchmark.xlsx import encode_xlsx
from engine.errors import UserError
from engine.io import workbooks
from engine.io.tables import read_table
from tests.support.workbooks import encode_ods

TABLE = [["Photo", "Age"], ["a.jpg", 6]]


def parse_workbook(content):
    return read_table(content, "list.xlsx", ("photo", "age"))


@pytest.mark.parametrize("encode_workbook", [encode_xlsx, encode_ods])
def test_typed_cells_below_empty_rows_on_later_sheet_become_text(encode_workbook):
    header = ["Photo", "Age", "Birth date", "Year", "Sum"]
    cells = [" José.jpg", 6.0, date(2001, 4, 3), 2008, 0.1 + 0.2]
    sheets = {"Empty": [], "Notes": [["Read me"]], "Cases": [*[[]] * 30, header, [], cells]}
    [row] = parse_workbook(encode_workbook(sheets))
    assert row.line_number == 33
    assert list(row.cells.values()) == ["José.jpg", "6", "2001-04-03", "2008", "0.3"]


def test_error_cell_is_not_read_as_empty():
    [row] = parse_workbook(encode_xlsx({"Cases": [TABLE[0], ["a.jpg", "#N/A"]]}))
    assert row.get_text("age") == "#N/A"


def test_two_tables_are_refused_unless_one_is_hidden():
    sheets = {"Old": [TABLE[0], ["old.jpg", 5]], "New": TABLE}
    with pytest.raises(UserError, match='"Old", "New"'):
        parse_workbook(encode_xlsx(sheets))
    [row] = parse_workbook(encode_xlsx(sheets, hidden_sheets=["Old"]))
    assert row.get_text("photo") == "a.jpg"


@pytest.mark.parametrize(
    ("limit_name", "message"),
    [("_MAX_CELL_COUNT", "2 rows and 2 columns"), ("_MAX_UNCOMPRESSED_MEGABYTES", "uncompressed")],
)
def test_workbook_over_limit_is_refused(monkeypatch, limit_name, message):
    monkeypatch.setattr(workbooks, limit_name, 0)
    with pytest.raises(UserError, match=message):
        parse_workbook(encode_xlsx({"Cases": TABLE}))


def test_truncated_workbook_is_refused():
    with pytest.raises(UserError, match="cannot be read as a workbook"):
        parse_workbook(encode_xlsx({"Cases": TABLE})[:-40])


def test_encrypted_workbook_error_names_password():
    content = b"\xd0\xcf\x11\xe0" + bytes(1020) + "EncryptedPackage".encode("utf-16-le")
    with pytest.raises(UserError, match="needs a password"):
        parse_workbook(content)
