import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.io.file_names import find_unused_path, is_portable_file_name, sanitize_stem


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("CON", "_CON"),
        ("nul.old", "_nul.old"),
        ("Lpt1 ", "_Lpt1"),
        ("Connor", "Connor"),
        ("../a:b?", "_a_b_"),
        (" . ", "_"),
    ],
)
def test_sanitize_stem_escapes_reserved_names_and_characters(text, expected):
    assert sanitize_stem(text) == expected


@pytest.mark.parametrize("name", ["PRN", "com3.png", "a.png ", "a.", "a/b", "a\\b", "a*", "a\0"])
def test_name_that_windows_rejects_is_not_portable(name):
    assert not is_portable_file_name(name)


@given(st.text() | st.text("nul. /"))
def test_sanitized_stem_gives_portable_name_of_at_most_255_bytes(text):
    name = f"{sanitize_stem(text)}.safetensors"
    assert is_portable_file_name(name)
    assert len(name.encode()) <= 255


def test_find_unused_path_numbers_duplicates_of_reserved_title(tmp_path):
    for expected_name in ("_aux.png", "_aux 2.png", "_aux 3.png"):
        path = find_unused_path(tmp_path, "aux", ".png")
        assert path == tmp_path / expected_name
        path.touch()
