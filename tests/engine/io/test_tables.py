import contextlib

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from engine.errors import UserError
from engine.io.tables import TableRow, read_table

REQUIRED_COLUMNS = ("photo", "from_age")


def parse_table(text):
    return read_table(text.encode(), "list.csv", REQUIRED_COLUMNS)


@pytest.mark.parametrize(
    "text",
    [
        "photo,from_age\na.jpg,5.5\n",
        "\ufeffPhoto;From Age\r\na.jpg;5,5\r\n;\r\n",
        "Cases, spring\n\nfrom-age\tphoto\tnotes\n\n5.5\t a.jpg \tx",
        "photo,from_age\na.jpg,5.50E+00",
        'sep=,\n"photo", "FROM_AGE",,\r"a.jpg", "5,5",,',
    ],
)
def test_csv_dialects_parse_to_same_row(text):
    [row] = parse_table(text)
    assert row.get_text("photo") == "a.jpg"
    assert row.get_number("from_age") == 5.5


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"photo,age\na,1", "no column named from_age"),
        (b"photo,from_age,Photo\na,1,b", "two columns named photo"),
        (b"photo,from_age\n\x81\x90,1", "CSV UTF-8"),
        (b'photo,from_age\n"a,1\nb,2\n', "not a CSV table"),
    ],
)
def test_invalid_table_error_names_cause(content, message):
    with pytest.raises(UserError, match=message):
        read_table(content, "list.csv", REQUIRED_COLUMNS)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16"])
@given(name=st.text("abJSéüñøßÅçÃ©\u2019\u2013", min_size=1, max_size=6))
def test_short_list_with_accents_decodes_in_each_excel_encoding(encoding, name):
    content = f"photo\tfrom_age\r\n{name}.jpg\t5\r\n".encode(encoding)
    # A few cp1252 sequences, such as Ã©, are valid UTF-8 too.
    assume(encoding != "cp1252" or "\ufffd" in content.decode(errors="replace"))
    [row] = read_table(content, "list.txt", REQUIRED_COLUMNS)
    assert row.get_text("photo") == f"{name}.jpg"


def test_windows_code_page_decodes_excel_csv(monkeypatch):
    monkeypatch.setattr("locale.getencoding", lambda: "cp1251")
    [row] = read_table("photo;from_age\nЮлия;5".encode("cp1251"), "list.csv", REQUIRED_COLUMNS)
    assert row.get_text("photo") == "Юлия"


def test_row_with_extra_cells_is_rejected():
    [row] = parse_table("photo,from_age\na.jpg,5,5")
    with pytest.raises(UserError, match="more cells"):
        row.get_number("from_age")


@pytest.mark.parametrize("text", ["", "nan", "1e1", "1_0", "1,000", "9-Mar", "5 or 6"])
def test_get_number_rejects_non_decimal_text(text):
    with pytest.raises(UserError, match="age is"):
        TableRow(1, {"age": text}).get_number("age")


@given(st.text(',;"\n\r\t a1\x00', max_size=60))
def test_arbitrary_body_gives_rows_or_user_error(body):
    with contextlib.suppress(UserError):
        assert all(row.line_number > 1 for row in parse_table("photo,from_age\n" + body))
