"""`likeness self-test`: exercises each component of an installation through the main window."""

import shutil
from argparse import Namespace
from pathlib import Path

lazy from PySide6.QtPrintSupport import QPrinterInfo

from engine.errors import UserError
from engine.paths import MANUAL_DIRECTORY, SAMPLE_PHOTO_PATH
from gui.diagnostics.driver import WindowDriver, open_driven_window
from gui.diagnostics.inputs import TRANSLATED_POSTER, edit_psd, write_mirrored_photo
lazy from engine.studio.parameters import Studio
lazy from gui.wizard.process import CommandProcess

_TRAINING_AGES = (20, 30, 50, 60)
_TRAINING_STEP_COUNT = 3


def run_self_test(arguments: Namespace) -> int:
    output_directory = arguments.out.absolute()
    if output_directory.is_file() or any(output_directory.glob("*")):
        raise UserError(
            f"--out {output_directory} is not an empty directory. Choose a new or empty one."
        )
    with open_driven_window(arguments.device) as driver:
        driver.window.start_worker()
        for photo_path in (*arguments.photos, SAMPLE_PHOTO_PATH):
            driver.age_photo(photo_path)
            print(f"Aged {photo_path.name}")
        _check_exports(driver, output_directory)
        _check_template(driver, output_directory)
        _check_psd(driver, output_directory)
        _check_translated_poster(driver, output_directory)
        _check_printing()
        _check_training(driver, output_directory, arguments.device)
        _check_dialogs(driver)
        driver.window.grab().save(str(output_directory / "window.png"))
        print(f"Everything works. {driver.window.device_label.text()}")
    return 0


def _check_exports(driver: WindowDriver, output_directory: Path) -> None:
    window = driver.window
    exporter = window.exporter
    window.session.set_controls(model="cain", translate_sex=True)
    exporter.export_image(output_directory / "munit.png")
    for model_name in ("aem", "cain"):
        window.session.set_controls(model=model_name, translate_sex=False)
        exporter.export_image(output_directory / f"{model_name}.png")
    window.pin_controller.pin_result()
    exporter.export_video(output_directory / "timeline.mp4")
    driver.wait_until_idle()
    exporter.export_poster("a4", output_directory / "poster.pdf")
    exporter.export_report(window.session.case.pins[0], output_directory / "report.pdf")
    window.case_files.store.save_case(output_directory / "case.likeness")
    driver.wait_until_idle()
    print("Saved", *sorted(path.name for path in output_directory.glob("[!.]*")))


def _check_template(driver: WindowDriver, output_directory: Path) -> None:
    """Render the features that load the MediaPipe networks or a second photo."""
    driver.select_template(write_mirrored_photo(SAMPLE_PHOTO_PATH, output_directory))
    driver.set_controls(studio=Studio(mouth="closed", backdrop="blue"))
    driver.set_resemblance_to_template()
    driver.window.exporter.export_image(output_directory / "template.png")
    driver.wait_until_idle()
    print("Rendered a template, a closed mouth, a backdrop and a resemblance")


def _check_psd(driver: WindowDriver, output_directory: Path) -> None:
    path = output_directory / "look.psd"
    pin = driver.window.session.case.pins[0]
    driver.window.exporter.export_psd(pin, path)
    driver.wait_until_idle()
    edit_psd(path)
    driver.window.workbench.pins_page.edit_importer.import_file(pin, path)
    driver.wait_until_idle()
    print(f"Saved, edited and imported {path.name}")


def _check_translated_poster(driver: WindowDriver, output_directory: Path) -> None:
    driver.window.session.update_case("", poster=TRANSLATED_POSTER)
    driver.window.exporter.export_poster("a4", output_directory / "translated poster.pdf")
    driver.wait_until_idle()
    print("Saved a poster in Chinese and Arabic with a QR code")


def _check_printing() -> None:
    # Reading the attribute resolves the lazy import, and does not contact the print service.
    print(f"Imported {QPrinterInfo.__module__}")


def _check_training(driver: WindowDriver, output_directory: Path, device_choice: str) -> None:
    dataset_directory = output_directory / "faces"
    run_directory = output_directory / "run"
    for age in _TRAINING_AGES:
        age_directory = dataset_directory / "female" / str(age)
        age_directory.mkdir(parents=True)
        shutil.copyfile(SAMPLE_PHOTO_PATH, age_directory / SAMPLE_PHOTO_PATH.name)
    process = CommandProcess(
        run_directory / "log.txt",
        "train",
        "cain",
        dataset_directory,
        f"--out={run_directory}",
        f"--steps={_TRAINING_STEP_COUNT}",
        "--set=batch=2",
        f"--device={device_choice}",
    )
    driver.wait_until(lambda: not process.is_running())
    if error_message := process.get_error_message():
        raise UserError(f"The training subprocess failed: {error_message}")
    print(f"Trained {_TRAINING_STEP_COUNT} steps in a subprocess")


def _check_dialogs(driver: WindowDriver) -> None:
    guide_path = MANUAL_DIRECTORY / "guide.md"
    if not guide_path.is_file():
        raise UserError(f"The manual is missing: {guide_path} does not exist. Reinstall Likeness.")
    driver.window.dialogs.show_manual()
    driver.window.dialogs.show_wizard()
