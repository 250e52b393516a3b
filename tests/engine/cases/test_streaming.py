import tracemalloc
import zipfile

import pytest

from engine.cases.archive import stream_case, write_case
from engine.cases.case import Case, Photo
from engine.errors import UserError
from engine.io.hashing import hash_bytes

CONTENT = bytes(20_000_000)
CASE = Case(photos=(Photo(file_digest=hash_bytes(CONTENT), name="a.tif"),))


def test_streamed_case_holds_no_file_in_memory(tmp_path):
    write_case(tmp_path / "a.likeness", CASE, {hash_bytes(CONTENT): CONTENT})
    tracemalloc.start()
    try:
        case, files = stream_case(tmp_path / "a.likeness")
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak_bytes < len(CONTENT) / 4
    assert (case, dict(files)) == (CASE, {hash_bytes(CONTENT): CONTENT})


def test_streamed_case_rejects_file_with_wrong_digest(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.likeness", "w") as archive:
        archive.writestr("case.json", CASE.model_dump_json())
        archive.writestr(f"files/{hash_bytes(CONTENT)}", b"other")
    with pytest.raises(UserError, match="damaged"):
        stream_case(tmp_path / "a.likeness")
