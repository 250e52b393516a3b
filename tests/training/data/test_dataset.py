import unicodedata
import zipfile
from datetime import date

import pytest

from engine.benchmark.xlsx import encode_xlsx
from engine.errors import UserError
from engine.paths import SAMPLE_PHOTO_PATH
from training.data.dataset import Dataset
from training.data.labels import DateInAgeColumnError, parse_label

HEADER = ["photo", "age", "sex"]
WORKBOOK = encode_xlsx({"Labels": [HEADER, ["a.jpg", 30, "F"]]})
CSV = b"photo,age,sex\na.jpg,40,F"


def write_files(directory, contents_by_name):
    for name, content in contents_by_name.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content)
    return directory


def write_unflagged_zip(path, contents_by_raw_name):
    """Write the names' bytes without the UTF-8 flag, which zipfile sets on any non-ASCII name."""
    placeholders = {
        raw_name: str(index).rjust(len(raw_name), "#")
        for index, raw_name in enumerate(contents_by_raw_name)
    }
    with zipfile.ZipFile(path, "w") as archive:
        for raw_name, content in contents_by_raw_name.items():
            archive.writestr(placeholders[raw_name], content)
    content = path.read_bytes()
    for raw_name, placeholder in placeholders.items():
        content = content.replace(placeholder.encode(), raw_name)
    path.write_bytes(content)
    return path


@pytest.mark.parametrize(
    ("contents_by_name", "expected_age"),
    [
        ({"labels.xlsx": WORKBOOK, "~$labels.xlsx": b"lock"}, 30),
        ({"faces.txt": CSV.decode().encode("utf-16"), "README.txt": b"Notes"}, 40),
        ({"faces.xlsx": WORKBOOK, "export.csv": CSV}, 40),
        ({"20-29/a.jpg": b"", "labels.txt": b"young", "costs.xlsx": b"PK\x03\x04"}, 25),
    ],
)
def test_one_source_of_labels_is_used(tmp_path, contents_by_name, expected_age):
    [row] = Dataset(write_files(tmp_path, contents_by_name)).rows
    assert parse_label(row).age == expected_age


def test_legacy_rules_ignore_workbooks_and_have_their_own_cache(tmp_path):
    write_files(tmp_path, {"labels.xlsx": WORKBOOK, "17/a.jpg": b""})
    legacy_dataset = Dataset(tmp_path, "legacy")
    assert parse_label(legacy_dataset.rows[0]).age == 17
    assert legacy_dataset.compute_fingerprint() != Dataset(tmp_path).compute_fingerprint()


def test_all_rules_share_the_cache_of_a_csv_dataset(dataset):
    assert (
        Dataset(dataset).compute_fingerprint() == Dataset(dataset, "legacy").compute_fingerprint()
    )


def test_date_cell_in_age_column_is_rejected(tmp_path):
    content = encode_xlsx({"Labels": [HEADER, ["a.jpg", date(2027, 3, 9), "F"]]})
    [row] = Dataset(write_files(tmp_path, {"labels.xlsx": content})).rows
    with pytest.raises(DateInAgeColumnError):
        parse_label(row)


def test_notes_name_the_ignored_directories(tmp_path):
    write_files(tmp_path, {"1998/11/a.jpg": b"", "1998/12/a.jpg": b""})
    with pytest.raises(UserError, match=r"has no labels.*11, 12 were not read as ages"):
        Dataset(tmp_path)
    dataset = Dataset(write_files(tmp_path, {"male/20-29/a.jpg": b""}))
    assert dataset.notes[0] == "Ages are from the directories 20-29."
    assert "11, 12 were not read as ages" in dataset.notes[1]


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("照片", "gbk"),
        ("表ソ", "cp932"),  # Both characters end in the byte of a backslash.
        ("Юлия", "cp866"),
        ("Søren", "cp850"),
        ("José", "cp437"),
        ("José", "utf-8"),
    ],
)
@pytest.mark.parametrize("separator", ["/", "\\"])
def test_zip_names_are_decoded_to_match_table(tmp_path, name, encoding, separator):
    stored_name = unicodedata.normalize("NFD", name) if encoding == "utf-8" else name
    prefix = f"{stored_name}-set{separator}"
    table = f"photo,age,sex\n{name}.jpg,40,F".encode()
    contents_by_raw_name = {
        f"{prefix}{stored_name}.jpg".encode(encoding): SAMPLE_PHOTO_PATH.read_bytes(),
        f"{prefix}labels.csv".encode(encoding): table,
    }
    dataset = Dataset(write_unflagged_zip(tmp_path / "faces.zip", contents_by_raw_name))
    assert dataset.rows[0].cells["photo"] == f"{name}-set/{name}.jpg"
    assert dataset.read_photo(dataset.rows[0].cells["photo"]).size


def test_unmatched_name_error_mentions_zip_encoding(tmp_path):
    table = "photo,age,sex\n照片.jpg,40,F".encode()
    path = write_unflagged_zip(tmp_path / "a.zip", {b"\xe9\xe9.jpg": b"", b"labels.csv": table})
    with pytest.raises(UserError, match="names' encoding"):
        Dataset(path).read_photo("照片.jpg")
