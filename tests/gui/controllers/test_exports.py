from datetime import date

import imageio_ffmpeg
import numpy as np
from PIL import Image

from engine.headline import format_headline
from engine.images.label_detection import has_label_band
from engine.paths import SAMPLE_PHOTO_PATH
from gui.dialogs.video_dialog import VideoDialog


def test_exported_image_is_identical_to_the_age_command_output(driver, run_cli, tmp_path):
    driver.click_widget(driver.window.start_page.open_button)
    driver.select_file(SAMPLE_PHOTO_PATH)
    assert not driver.workbench.save_button.isEnabled()
    assert driver.window.device_label.text().startswith("Device: ")
    assert "float" not in driver.window.device_label.text()
    driver.enter_person(from_age="40", to_age="70")
    driver.click_widget(driver.workbench.save_button)
    driver.select_file(tmp_path / "window")
    options = ("--from-age", 40, "--to-age", 70, "--sex", "female")
    run_cli("age", SAMPLE_PHOTO_PATH, *options, "--out", tmp_path / "command.png")
    assert (tmp_path / "window.png").read_bytes() == (tmp_path / "command.png").read_bytes()


def test_montages_and_video_frames_have_a_label_band(sample_driver, tmp_path):
    dialogs = sample_driver.window.export_dialogs
    for prompt_save, file_name in (
        (dialogs.prompt_save_comparison, "comparison.jpg"),
        (dialogs.prompt_save_age_grid, "grid.tif"),
    ):
        prompt_save()
        path = sample_driver.select_file(tmp_path / file_name)
        assert b"compositeSynthetic" in path.read_bytes()
        assert has_label_band(np.asarray(Image.open(path)))

    sample_driver.enter_person(birth_date=f"1 Jan {date.today().year - 62}")
    dialogs.prompt_save_video()
    video_dialog = sample_driver.wait_for_dialog(VideoDialog)
    assert (video_dialog.first_age_box.value(), video_dialog.last_age_box.value()) == (40, 62)
    sample_driver.type_text(video_dialog.first_age_box, "51")
    sample_driver.click_widget(video_dialog.save_button)
    video_path = sample_driver.select_file(tmp_path / "timeline.mp4")
    metadata, *frames = imageio_ffmpeg.read_frames(str(video_path))
    width, height = metadata["size"]
    assert (len(frames), metadata["fps"]) == (12, 3)
    for frame in frames:
        assert has_label_band(np.frombuffer(frame, np.uint8).reshape(height, width, 3))


def test_canceled_video_export_leaves_no_file(sample_driver, tmp_path):
    window = sample_driver.window
    window.exporter.export_video(tmp_path / "a.mp4")
    sample_driver.wait_until(lambda: list(tmp_path.iterdir()))
    sample_driver.click_widget(window.task_progress.cancel_button)
    window.shut_down()
    assert not list(tmp_path.iterdir())


def test_close_completes_exports_and_never_overwrites_the_source(driver, portrait, save_image):
    source_path = save_image(portrait)
    source_content = source_path.read_bytes()
    output_path = source_path.with_name("output.png")
    driver.open_file(source_path)
    driver.enter_person(from_age="40", to_age="70")
    driver.window.exporter.export_image(source_path)
    driver.window.exporter.export_image(output_path)
    driver.window.close()
    assert output_path.exists()
    assert source_path.read_bytes() == source_content


def test_exports_use_the_languages_of_the_case_and_never_overwrite_a_template(
    sample_driver, portrait, save_image, tmp_path
):
    driver = sample_driver
    session, exporter = driver.session, driver.window.exporter
    driver.pin_result()
    [pin] = session.case.pins
    pin_path = tmp_path / "pin.png"
    exporter.export_pin(pin, pin_path)
    driver.wait_until_idle()
    assert pin_path.read_bytes() == session.files[pin.result_digest]
    session.update_case("", poster=session.case.poster.copy_with(languages=("es",)))
    paths = [pin_path, tmp_path / "pin.psd", tmp_path / "image.png"]
    exporter.export_pin(pin, paths[0])
    exporter.export_psd(pin, paths[1])
    exporter.export_image(paths[2])
    driver.wait_until_idle()
    expected_title = format_headline(pin.parameters, ("es",)).encode()
    assert [expected_title in path.read_bytes() for path in paths] == [True] * 3

    template_path = save_image(portrait, "template.png")
    template_content = template_path.read_bytes()
    driver.workbench.template_panel.controller.select_file(template_path)
    driver.wait_until(lambda: session.controls.template)
    assert not driver.workbench.parameters_panel.framing_combo.isEnabled()
    exporter.export_image(template_path)
    driver.wait_until(driver.get_error_message)
    assert "template.png is a source file" in driver.get_error_message()
    assert template_path.read_bytes() == template_content
