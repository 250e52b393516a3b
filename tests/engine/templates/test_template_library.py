from dataclasses import replace

import pytest

from engine.errors import UserError
from engine.faces.reference import FaceReference
from engine.io.hashing import hash_bytes
from engine.portrait_options import TemplateOptions
from engine.templates.file_loading import LoadedTemplate, load_template
from engine.templates.library import add_entry, read_library, remove_entry, rename_entry
from engine.templates.parameters import Template

CONTENT = b"photo bytes"
LANDMARKS = ((99.0, 115.0), (156.0, 115.0), (128.0, 148.0), (104.0, 177.0), (151.0, 177.0))
REFERENCE = FaceReference(hash_bytes(CONTENT), "a.jpg", (256, 256), LANDMARKS)


@pytest.fixture(autouse=True)
def home_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("LIKENESS_HOME", str(tmp_path))
    return tmp_path


def test_entries_are_added_renamed_and_removed(home_directory):
    assert read_library() == ([], [])
    second_face = replace(REFERENCE, landmarks=tuple((x + 90, y) for x, y in LANDMARKS))
    for name, reference in (("First", REFERENCE), ("Short", REFERENCE), ("long", second_face)):
        add_entry(name, reference, CONTENT, b"thumbnail")
    (long_entry, short_entry), _ = read_library()
    assert (short_entry.name, short_entry.reference) == ("Short", REFERENCE)
    assert long_entry.read_content() == CONTENT

    rename_entry(long_entry, "../<b>照片</b>")
    remove_entry(short_entry)
    remove_entry(short_entry)
    assert read_library() == ([replace(long_entry, name="../<b>照片</b>")], [])
    assert list((home_directory / "templates").iterdir()) == [long_entry.directory]


def test_damaged_entries_are_reported():
    add_entry("Short", REFERENCE, CONTENT, b"thumbnail")
    [entry], _ = read_library()
    (entry.directory / "photo").write_bytes(b"other bytes")
    with pytest.raises(UserError, match="has been modified"):
        entry.read_content()
    (entry.directory / "photo").unlink()
    with pytest.raises(UserError, match="could not be read"):
        entry.read_content()
    (entry.directory / "template.json").write_text("{")
    entries, [message] = read_library()
    assert not entries
    assert str(entry.directory) in message


def test_record_path_loads_the_stored_face_without_detection():
    add_entry("Short", REFERENCE, CONTENT, b"thumbnail")
    [entry], _ = read_library()
    arguments = entry.record_path, TemplateOptions(is_mirrored=True), pytest.fail
    expected_files = {REFERENCE.file_digest: CONTENT}
    assert load_template(*arguments) == LoadedTemplate(Template(REFERENCE, True), expected_files)
    remove_entry(entry)
    with pytest.raises(UserError, match="not a template in the library"):
        load_template(*arguments)
