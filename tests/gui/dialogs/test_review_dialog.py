from gui.dialogs.review_dialog import ReviewDialog


def test_one_review_resolves_ages_and_face(driver, two_face_photo, save_image, tmp_path):
    save_image(two_face_photo, "two.png")
    (tmp_path / "jobs.csv").write_text(
        "photo,sex,from_age,to_age,birth_date,photo_date\ntwo.png,F,6,60,1956-11-19,1998-10-30"
    )
    dialog = driver.window.dialogs.show_batch_dialog()
    dialog.form.jobs_file_edit.setText(str(tmp_path / "jobs.csv"))
    dialog.form.output_directory_edit.setText(str(tmp_path / "output"))
    driver.click_widget(dialog.check_button)
    driver.wait_until_idle()
    assert "41, not 6" in dialog.model.get_status(0).details

    dialog.table.selectRow(0)
    driver.click_widget(dialog.review_button)
    driver.wait_until_idle()
    review_dialog = dialog.findChild(ReviewDialog)
    panel = review_dialog.age_panel
    driver.type_text(panel.from_age_edit, "forty")
    assert not review_dialog.accept_button.isEnabled()
    panel.from_age_edit.clear()
    assert "from 41 to 60" in panel.outcome_label.text()
    driver.qtbot.keyClicks(review_dialog.face_combo, "Face 2")
    driver.click_widget(review_dialog.accept_button)
    driver.wait_until_idle()

    driver.click_widget(dialog.run_button)
    driver.wait_until_idle()
    [result] = dialog.model.results.values()
    assert (result.output_name, result.ages.from_age.years) == ("two-at-60.png", 41.9)
