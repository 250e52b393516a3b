import shutil
import sys
from pathlib import Path

import pytest
from PySide6.QtCore import Qt

from engine.paths import get_user_directory
from gui.wizard.last_run import get_last_run
from gui.wizard.request import build_resume_argv
from gui.wizard.wizard import PageId
from tests.support.comparison_reports import create_report
from training.comparison_report import REPORT_FILE_NAME
from training.run_directory import RunDirectory, RunState
from training.scan_directory import ScanDirectory, ScanReport

FORMAT_1_RUN_DIRECTORY = Path(__file__).parents[2] / "fixtures/format_1/runs/cain_tuned"
MAX_COMMAND_COUNT = 10


@pytest.fixture
def wizard(idle_driver):
    return idle_driver.window.dialogs.show_wizard()


@pytest.fixture
def idle_driver(create_driver):
    """A driver whose worker thread is not started, for tests that load no model."""
    return create_driver(start_worker=False)


@pytest.fixture
def format_1_run(tmp_path):
    return RunDirectory(shutil.copytree(FORMAT_1_RUN_DIRECTORY, tmp_path / "run"))


@pytest.fixture
def mock_commands(monkeypatch):
    """Make `scan` report 5 faces, `compare` no change, and `train` fail. Return every argv."""
    recorded_argvs = []

    def build_mock_command(*argv):
        recorded_argvs.append(argv)
        assert len(recorded_argvs) < MAX_COMMAND_COUNT
        if argv[0] == "scan":
            report = ScanReport(is_finished=True, counts_by_age=([0, 5], []))
            ScanDirectory(argv[-1]).write_report(report)
            return [sys.executable, "-c", ""]
        if argv[0] == "compare":
            content = create_report(max_pixel_difference=0, step_count=60).model_dump_json()
            (argv[-1] / REPORT_FILE_NAME).write_text(content)
            return [sys.executable, "-c", ""]
        return [sys.executable, "-c", "raise SystemExit('Mock trainer failure.')"]

    monkeypatch.setattr("gui.wizard.process.build_cli_command", build_mock_command)
    return recorded_argvs


def scan_dataset(driver, wizard, dataset_path):
    """Advance from the model page to the data page, and wait for the scan of `dataset_path`."""
    driver.click_widget(wizard.next_button)
    assert not wizard.next_button.isEnabled()
    wizard.data_page.add_dataset(dataset_path)
    driver.wait_until(wizard.next_button.isEnabled)


def count_plotted_steps(monitor_page):
    steps, _ = monitor_page.plots.raw_curve.getOriginalDataset()
    return 0 if steps is None or "critic" not in monitor_page.plots.series else len(steps)


def read_last_step(run):
    records, _ = run.read_stats()
    return records[-1]["step"]


def test_fine_tuned_model_survives_restart_and_pause_and_ages_a_photo(create_driver, dataset):
    driver = create_driver()
    wizard = driver.window.dialogs.show_wizard()
    scan_dataset(driver, wizard, dataset)
    assert "Faces: 12" in wizard.data_page.summary_label.text()
    assert "learnt poorly" in wizard.data_page.warning_label.text()
    wizard.request.overrides = {"batch": 2, "warm_up_steps": 2, "average_steps": 1}
    driver.click_widget(wizard.next_button)
    driver.wait_until(lambda: wizard.settings_page.seconds_per_step)
    assert "GB of memory" in wizard.settings_page.device_label.text()
    assert "float" not in wizard.settings_page.device_label.text()
    driver.click_widget(wizard.start_button)

    monitor_page = wizard.monitor_page
    first_process = monitor_page.process
    try:
        driver.wait_until(lambda: count_plotted_steps(monitor_page) >= 2)
        driver.window.close()
        driver.answer_prompt("Carry on training")

        driver = create_driver()
        wizard = driver.window.dialogs.show_wizard()
        monitor_page = wizard.monitor_page
        assert not wizard.train_another_button.isVisible()
        driver.click_widget(monitor_page.pause_button)
        driver.wait_until(monitor_page.resume_button.isVisible)
        paused_step = read_last_step(monitor_page.run)
        driver.click_widget(monitor_page.resume_button)
        driver.wait_until(lambda: read_last_step(monitor_page.run) > paused_step)
        driver.click_widget(monitor_page.stop_button)
        driver.wait_until(wizard.finish_page.add_button.isVisible)
        driver.wait_until(wizard.finish_page.add_button.isEnabled)
    finally:
        for process in filter(None, (first_process, monitor_page.process)):
            process.kill_process()
    assert wizard.finish_page.report.verdict in ("imperceptible", "unmeasured")
    assert wizard.finish_page.comparison_panel.view.image
    driver.click_widget(wizard.finish_page.add_button)
    assert driver.open_sample().parameters.model == "cain"
    driver.select_model("m")
    assert driver.wait_for_result().parameters.model.endswith("My model.safetensors")


def test_invalid_labels_show_scan_error_and_disable_next(idle_driver, wizard, tmp_path):
    (tmp_path / "labels.csv").write_text("photo,age,sex\na.jpg,9-Mar,F")
    idle_driver.click_widget(wizard.next_button)
    wizard.data_page.add_dataset(tmp_path)
    idle_driver.wait_until(lambda: "Excel" in wizard.data_page.warning_label.text())
    assert not wizard.next_button.isEnabled()


def test_editing_entries_starts_no_additional_subprocess(
    idle_driver, wizard, mock_commands, tmp_path
):
    scan_dataset(idle_driver, wizard, tmp_path)
    idle_driver.type_text(wizard.data_page.groups_field, "0, 30")
    idle_driver.click_widget(wizard.next_button)
    name_field = wizard.settings_page.name_field
    name_field.setFocus()
    name_field.clear()
    idle_driver.type_text(name_field, "Archive")
    assert wizard.focusWidget() is name_field
    assert [argv[0] for argv in mock_commands] == ["scan", "train"]


@pytest.mark.usefixtures("mock_commands")
def test_invalid_groups_disable_next_only_if_recipe_supports_groups(idle_driver, wizard, tmp_path):
    scan_dataset(idle_driver, wizard, tmp_path)
    idle_driver.type_text(wizard.data_page.groups_field, "adults")
    assert not wizard.next_button.isEnabled()
    idle_driver.click_widget(wizard.back_button)
    idle_driver.click_widget(wizard.model_page.radio_buttons["munit"])
    idle_driver.click_widget(wizard.next_button)
    assert not wizard.data_page.groups_field.isVisible()
    assert wizard.next_button.isEnabled()


@pytest.mark.usefixtures("mock_commands")
def test_closing_keeps_page_and_entries_and_deletes_timing_run(idle_driver, wizard, tmp_path):
    scan_dataset(idle_driver, wizard, tmp_path)
    idle_driver.click_widget(wizard.next_button)
    page = wizard.settings_page
    idle_driver.type_text(page.name_field, "Archive")
    page.hyperparameter_form.spin_boxes["rate"].setValue(0.002)
    idle_driver.click_widget(wizard.close_button)
    assert not wizard.isVisible()
    assert not list(get_user_directory("runs").iterdir())

    assert idle_driver.window.dialogs.show_wizard() is wizard
    assert wizard.currentId() == PageId.SETTINGS
    assert page.name_field.text() == "Archive"
    idle_driver.click_widget(wizard.back_button)
    assert wizard.data_page.dataset_list.count() == 1
    idle_driver.click_widget(wizard.next_button)
    assert page.hyperparameter_form.spin_boxes["rate"].value() == 0.002


def test_start_requires_name_and_valid_hyperparameters(
    idle_driver, wizard, mock_commands, tmp_path
):
    scan_dataset(idle_driver, wizard, tmp_path)
    idle_driver.click_widget(wizard.next_button)
    page = wizard.settings_page
    page.name_field.clear()
    assert not wizard.start_button.isEnabled()
    idle_driver.type_text(page.name_field, "Archive")
    idle_driver.qtbot.keyClick(page.name_field, Qt.Key.Key_Return)
    assert wizard.currentId() == PageId.SETTINGS

    page.hyperparameter_form.spin_boxes["batch"].setValue(3)
    idle_driver.click_widget(wizard.start_button)
    assert wizard.currentId() == PageId.SETTINGS
    assert "Faces per step cannot be 3" in page.error_bar.message_label.text()

    page.hyperparameter_form.spin_boxes["batch"].setValue(4)
    idle_driver.click_widget(wizard.start_button)
    assert "--set=batch=4" in mock_commands[-1]
    assert get_last_run().path.name == "Archive"
    assert not wizard.back_button.isEnabled()
    idle_driver.wait_until(wizard.train_another_button.isVisible)
    assert wizard.monitor_page.warning_label.text() == "Mock trainer failure."


def test_format_1_run_opens_in_monitor(idle_driver, wizard, format_1_run):
    idle_driver.click_widget(wizard.open_run_button)
    idle_driver.select_file(format_1_run.path)
    page = wizard.monitor_page
    assert wizard.currentId() == PageId.MONITOR
    assert page.status_label.text() == "Finished"
    assert page.progress_label.text().startswith("Step 1 ")
    assert page.plots.series["critic"].points.tolist() == [[1], [2.613]]
    assert page.plots.series["validation_age_error"].points.tolist() == [[1], [23.13]]
    assert not page.resume_button.isVisible()
    metric_list = page.plots.metric_list
    titles = [metric_list.item(row).text().split(":")[0] for row in range(metric_list.count())]
    assert {"Discriminator", "Uneven shading penalty", "Years off, on unseen faces"} <= set(titles)


def test_unchanged_model_is_explained_cannot_be_added_and_can_train_longer(
    idle_driver, wizard, format_1_run, mock_commands
):
    format_1_run.model_file.touch()
    wizard.open_run(format_1_run.path)
    idle_driver.click_widget(wizard.next_button)
    page = wizard.finish_page
    idle_driver.wait_until(lambda: page.report)
    assert page.comparison_panel.headline_label.text() == "Unchanged: this is still CAIN"
    assert "Its first 300 are a warm-up" in page.comparison_panel.explanation_label.text()
    assert not page.add_button.isEnabled()

    idle_driver.click_widget(page.extend_button)
    assert wizard.currentId() == PageId.MONITOR
    assert mock_commands[-1][-3:] == ("--resume", "--minutes", pytest.approx(30, abs=0.5))
    idle_driver.wait_until(lambda: not wizard.monitor_page.is_training)


def test_failed_comparison_gives_its_cause_and_the_model_can_be_added(
    idle_driver, wizard, format_1_run, monkeypatch
):
    command = [sys.executable, "-c", "raise SystemExit('The data has moved.')"]
    monkeypatch.setattr("gui.wizard.process.build_cli_command", lambda *_: command)
    format_1_run.model_file.touch()
    wizard.open_run(format_1_run.path)
    idle_driver.click_widget(wizard.next_button)
    idle_driver.wait_until(wizard.finish_page.add_button.isEnabled)
    assert wizard.finish_page.comparison_panel.explanation_label.text() == "The data has moved."


def test_train_another_returns_to_model_page_and_clears_last_run(idle_driver, wizard, format_1_run):
    wizard.open_run(format_1_run.path)
    assert get_last_run().path == format_1_run.path
    idle_driver.click_widget(wizard.train_another_button)
    assert wizard.currentId() == PageId.MODEL
    assert wizard.open_run_button.isVisible()
    assert get_last_run() is None


def test_failed_run_resumes_with_halved_batch_and_rate(
    idle_driver, wizard, format_1_run, mock_commands
):
    format_1_run.write_state(RunState(status="failed", message="Out of memory.", device="CPU"))
    wizard.open_run(format_1_run.path)
    page = wizard.monitor_page
    assert page.warning_label.text() == "Out of memory."
    idle_driver.click_widget(page.resume_halved_button)
    expected_argv = (*build_resume_argv(format_1_run), "--set=batch=2", "--set=rate=0.00025")
    assert mock_commands == [expected_argv]
    idle_driver.wait_until(page.resume_button.isVisible)


def test_opening_directory_without_run_shows_error(wizard, tmp_path):
    wizard.open_run(tmp_path)
    assert wizard.currentId() == PageId.MODEL
    assert str(tmp_path) in wizard.model_page.error_bar.message_label.text()


def test_numbered_ages_box_applies_to_scan_and_training(
    idle_driver, wizard, mock_commands, tmp_path
):
    scan_dataset(idle_driver, wizard, tmp_path)
    assert "--numbered-ages" not in mock_commands[-1]
    wizard.data_page.numbered_ages_box.click()
    idle_driver.wait_until(wizard.next_button.isEnabled)
    assert "--numbered-ages" in mock_commands[-1]
    assert "--numbered-ages" in wizard.request.build_argv()
