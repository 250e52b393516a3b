"""The batch dialog, through the window. The table's edits are in tests/engine/batch."""

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDesktopServices, QDropEvent, QGuiApplication
from PySide6.QtWidgets import QApplication

from engine.batch.jobs import read_jobs
from engine.batch.table_recovery import TableState
from engine.faces.face import get_landmark_points
from engine.faces.reference import FaceReference
from engine.images.encoding import encode_png
from engine.io.hashing import hash_bytes
from engine.paths import get_user_directory
from engine.templates.library import add_entry, read_library, remove_entry
from gui.batch.template_dialog import TemplateDialog
from gui.dialogs.review_dialog import ReviewDialog

CONTROL = Qt.KeyboardModifier.ControlModifier


def open_dialog(driver):
    dialog = driver.window.dialogs.show_batch_dialog()
    dialog.activateWindow()
    driver.wait_until(dialog.isActiveWindow)
    return dialog


def drop_paths(driver, dialog, *paths):
    mime_data = QMimeData()
    mime_data.setUrls([QUrl.fromLocalFile(path) for path in paths])
    no_keys = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
    dialog.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, mime_data, *no_keys))
    driver.wait_until_idle()


def click_cell(driver, dialog, row_index, column, modifier=Qt.KeyboardModifier.NoModifier):
    index = dialog.model.index(row_index, 1 + dialog.model.columns.index(column))
    position = dialog.table.visualRect(index).center()
    driver.qtbot.mouseClick(dialog.table.viewport(), Qt.MouseButton.LeftButton, modifier, position)


def type_keys(driver, text):
    """Send each key to the focused widget, which changes when a cell's editor opens or closes."""
    for character in text:
        key = {"\n": Qt.Key.Key_Return, "\t": Qt.Key.Key_Tab}.get(character, character)
        driver.qtbot.keyClick(QApplication.focusWidget(), key)
        QApplication.processEvents()


def get_texts(dialog, column):
    return [dialog.model.get_text(index, column) for index in range(dialog.model.rowCount())]


def get_status_labels(dialog):
    return [dialog.model.index(index, 0).data() for index in range(dialog.model.rowCount())]


def click_and_wait(driver, button):
    driver.click_widget(button)
    driver.wait_until_idle()


@pytest.fixture
def job_list(tmp_path):
    path = tmp_path / "jobs.csv"
    path.write_text("Cases\nName,Photo,Sex,Age then,Target age\nA,a.png,F,6,21\nB,b.png,M,7,22\n")
    return path


def test_dropped_directory_is_filled_in_previewed_and_run(
    driver, portrait, two_face_photo, save_image, tmp_path, monkeypatch, run_cli
):
    save_image(portrait[:260], "1.png")
    save_image(two_face_photo, "2.png")
    save_image(portrait[:64, :64] * 0, "10.png")
    (tmp_path / "11.jpg").write_text("not a photo")
    dialog = open_dialog(driver)
    drop_paths(driver, dialog, tmp_path)
    expected_labels = ["Fill in", "2 faces", "No face", "Cannot open"]
    driver.wait_until(lambda: get_status_labels(dialog) == expected_labels)

    click_cell(driver, dialog, 0, "sex")
    click_cell(driver, dialog, 3, "sex", Qt.KeyboardModifier.ShiftModifier)
    type_keys(driver, "f\n")
    assert get_texts(dialog, "sex") == ["female"] * 4
    click_cell(driver, dialog, 0, "from_age")
    type_keys(driver, "40\n41\t60\n")
    assert dialog.model.get_status(0).details.startswith("Age to show is empty")
    QGuiApplication.clipboard().setText("65\r\n")
    click_cell(driver, dialog, 0, "to_age")
    driver.qtbot.keyClick(dialog.table, Qt.Key.Key_V, CONTROL)
    assert get_texts(dialog, "to_age") == ["65", "60", "", ""]

    click_cell(driver, dialog, 1, "photo")
    driver.wait_until_idle()
    photo_view = dialog.preview_panel.photo_view
    face_center = photo_view.get_face_polygons()[1].boundingRect().center()
    driver.click_widget(photo_view.viewport(), face_center)
    driver.wait_until(lambda: dialog.preview_panel.result_view.image)
    assert get_texts(dialog, "face") == ["", "2", "", ""]
    output_directory = tmp_path / "Likeness results"
    assert not output_directory.exists()

    click_and_wait(driver, dialog.run_button)
    assert get_status_labels(dialog) == ["Done (note)", "Done (note)", "No face", "Cannot open"]
    assert dialog.preview_panel.result_view.image
    opened_urls = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: not opened_urls.append(url))
    driver.click_widget(dialog.form.open_directory_button)
    assert opened_urls == [QUrl.fromLocalFile(output_directory)]

    mtimes = {path: path.stat().st_mtime_ns for path in output_directory.glob("*.png")}
    assert {path.name for path in mtimes} == {"1-at-65.png", "2-at-60.png"}
    run_cli("batch", output_directory / "jobs.csv", "--out", output_directory)
    assert {path: path.stat().st_mtime_ns for path in output_directory.glob("*.png")} == mtimes
    drop_paths(driver, dialog, tmp_path)
    assert "already in the table" in dialog.error_bar.message_label.text()
    driver.click_widget(dialog.table_panel.clear_button)
    drop_paths(driver, dialog, output_directory / "jobs.csv")
    assert dialog.form.output_directory_edit.text() == str(output_directory)
    assert get_texts(dialog, "face") == ["", "2", "", ""]


def test_job_list_resumes_after_cancel_and_review_without_rewriting_results(
    driver, portrait, two_face_photo, save_image, tmp_path
):
    save_image(portrait[:260], "one.png")
    save_image(two_face_photo, "two.png")
    lines = [
        "Photo;Sex;Birth date;Photo date",
        "two.png;f;1990;2010",
        "missing.png;F;1990;2010",
        *["one.png;M;17.05.1990;2010"] * 30,
    ]
    (tmp_path / "jobs.csv").write_text("\r\n".join(lines))
    output_directory = tmp_path / "output"
    dialog = open_dialog(driver)
    driver.type_text(dialog.form.jobs_file_edit, f'"{tmp_path / "jobs.csv"}"')
    driver.type_text(dialog.form.output_directory_edit, "results")
    driver.click_widget(dialog.run_button)
    assert 'Save in must be a full path, not "results"' in dialog.error_bar.message_label.text()
    assert not dialog.cancel_button.isEnabled()
    driver.type_text(dialog.form.output_directory_edit, str(output_directory))
    click_and_wait(driver, dialog.check_button)
    assert get_status_labels(dialog) == ["2 faces", "Failed", *["Ready (note)"] * 30]
    assert not output_directory.exists()

    driver.click_widget(dialog.run_button)
    driver.wait_until(lambda: dialog.runner.is_running and dialog.runner.finished_row_count > 3)
    driver.click_widget(dialog.cancel_button)
    dialog.table.selectRow(0)
    click_and_wait(driver, dialog.review_button)
    mtimes = {path: path.stat().st_mtime_ns for path in output_directory.glob("*.png")}
    assert 0 < len(mtimes) < 30

    review_dialog = dialog.findChild(ReviewDialog)
    driver.qtbot.keyClicks(review_dialog.face_combo, "Face 2")
    click_and_wait(driver, review_dialog.accept_button)
    driver.click_widget(dialog.table_panel.problems_only_checkbox)
    click_and_wait(driver, dialog.run_button)
    assert len(list(output_directory.glob("*.png"))) == 31
    assert [index for index in range(32) if not dialog.table.isRowHidden(index)] == [1]
    assert {path: path.stat().st_mtime_ns for path in mtimes} == mtimes


def test_edits_survive_a_restart_and_never_change_the_users_list(create_driver, job_list):
    content = job_list.read_bytes()
    driver = create_driver()
    dialog = open_dialog(driver)
    drop_paths(driver, dialog, job_list)
    click_cell(driver, dialog, 0, "to_age")
    type_keys(driver, "3")
    dialog.model.refresh_cells()  # As when a photo's inspection ends.
    type_keys(driver, "0\n")
    click_and_wait(driver, dialog.run_button)
    click_cell(driver, dialog, 1, "to_age")
    type_keys(driver, "31")  # The editor is still open.
    driver.window.shut_down()
    assert job_list.read_bytes() == content

    driver = create_driver()
    dialog = open_dialog(driver)
    assert get_texts(dialog, "to_age") == ["30", "31"]
    assert dialog.form.output_directory_edit.text() == str(job_list.with_name("jobs results"))
    job_list.write_bytes(content.replace(b"21", b"25"))
    driver.click_widget(dialog.check_button)
    assert "Both jobs.csv and this table" in driver.answer_prompt("This table")
    driver.wait_until_idle()
    assert get_texts(dialog, "to_age") == ["30", "31"]

    driver.click_widget(dialog.table_panel.clear_button)
    driver.answer_prompt("Save list…")
    saved_path = driver.select_file(job_list.with_name("jobs results") / "copy.csv")
    assert dialog.model.rowCount() == 0
    assert [
        (row.photo_path, row.table_row.cells["to_age"], row.table_row.cells["name"])
        for row in read_jobs(saved_path)
    ] == [(job_list.with_name("a.png"), "30", "A"), (job_list.with_name("b.png"), "31", "B")]


def test_fill_down_and_remove_are_undone_and_a_corrected_list_is_read_again(driver, job_list):
    dialog = open_dialog(driver)
    drop_paths(driver, dialog, job_list)
    click_cell(driver, dialog, 0, "photo")
    click_cell(driver, dialog, 1, "sex", Qt.KeyboardModifier.ShiftModifier)
    driver.qtbot.keyClick(dialog.table, Qt.Key.Key_D, CONTROL)
    assert (get_texts(dialog, "photo"), get_texts(dialog, "sex")) == (["a.png", "b.png"], ["F"] * 2)
    driver.click_widget(dialog.table.verticalHeader().viewport(), QPointF(5, 10))
    driver.qtbot.keyClick(dialog.table, Qt.Key.Key_Delete)
    assert get_texts(dialog, "name") == ["B"]
    for _ in range(2):
        driver.qtbot.keyClick(dialog.table, Qt.Key.Key_Z, CONTROL)
    assert get_texts(dialog, "sex") == ["F", "M"]

    job_list.write_text(job_list.read_text().replace("21", "25"))
    click_and_wait(driver, dialog.check_button)
    assert get_texts(dialog, "to_age") == ["25", "22"]
    assert [result.row.line_number for result in dialog.model.results.values()] == [3, 4]


def test_open_editor_is_autosaved_until_it_is_canceled(driver, job_list):
    def read_autosaved_ages():
        driver.wait_until_idle()
        [path] = get_user_directory("recovery").glob("batch-*.json")
        state = TableState.model_validate_json(path.read_bytes())
        return [entry.cells["to_age"] for entry in state.table.entries], state.is_edited

    dialog = open_dialog(driver)
    drop_paths(driver, dialog, job_list)
    click_cell(driver, dialog, 1, "to_age")
    type_keys(driver, "31")
    assert read_autosaved_ages() == (["21", "31"], True)
    assert get_texts(dialog, "to_age") == ["21", "22"]
    driver.qtbot.keyClick(QApplication.focusWidget(), Qt.Key.Key_Escape)
    assert read_autosaved_ages() == (["21", "22"], False)
    type_keys(driver, "32\n")
    assert read_autosaved_ages() == (["21", "32"], True)
    driver.click_widget(dialog.table_panel.undo_button)
    assert read_autosaved_ages() == (["21", "22"], False)


def test_template_is_a_file_or_a_library_entry_with_its_stored_face(
    driver, job_list, portrait, two_face_photo, detector, save_image
):
    photo_path = save_image(portrait[:260], "a.png")
    dialog = open_dialog(driver)
    drop_paths(driver, dialog, job_list)
    click_cell(driver, dialog, 1, "sex")
    driver.click_widget(dialog.table_panel.template_button)
    driver.select_file(photo_path)  # The library is empty.
    assert get_texts(dialog, "template") == ["", str(photo_path)]

    content = encode_png(two_face_photo)
    for name, face in zip(("Left", "Right"), detector.detect_faces(two_face_photo), strict=True):
        size = two_face_photo.shape[1::-1]
        reference = FaceReference(hash_bytes(content), "two.png", size, get_landmark_points(face))
        add_entry(name, reference, content, content)
    (_, entry), _ = read_library()
    click_cell(driver, dialog, 0, "sex")
    driver.click_widget(dialog.table_panel.template_button)
    template_dialog = driver.wait_for_dialog(TemplateDialog)
    driver.qtbot.keyClick(template_dialog.entry_list, Qt.Key.Key_Right)
    driver.click_widget(template_dialog.accept_button)
    assert get_texts(dialog, "template") == [str(entry.record_path), str(photo_path)]
    assert dialog.model.index(0, 1 + dialog.model.columns.index("template")).data() == "Right"
    click_and_wait(driver, dialog.check_button)
    assert dialog.model.get_result(0).status == "ready"

    remove_entry(entry)
    click_and_wait(driver, dialog.check_button)
    assert dialog.model.get_result(0).status == "failed"
    driver.click_widget(dialog.table_panel.template_button)
    driver.click_widget(driver.wait_for_dialog(TemplateDialog).file_button)
    driver.select_file(photo_path)
    assert get_texts(dialog, "template") == [str(photo_path)] * 2


def test_results_match_their_rows_if_photos_are_interleaved(driver, portrait, save_image, tmp_path):
    save_image(portrait[:260], "one.png")
    lines = ["photo,sex,from_age,to_age", *["one.png,F,40,60", "missing.png,F,40,60"] * 2]
    (tmp_path / "jobs.csv").write_text("\n".join(lines))
    dialog = open_dialog(driver)
    driver.type_text(dialog.form.jobs_file_edit, str(tmp_path / "jobs.csv"))
    driver.type_text(dialog.form.output_directory_edit, str(tmp_path / "output"))
    click_and_wait(driver, dialog.check_button)
    assert get_status_labels(dialog) == ["Ready (note)", "Failed"] * 2
