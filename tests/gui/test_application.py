"""Startup. Import order and the application object are per process, so these use subprocesses."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import main
from engine.cases.archive import write_case
from engine.paths import SAMPLE_PHOTO_PATH

SUBPROCESS_TIMEOUT_SECONDS = 300

TORCH_IMPORT_SCRIPT = """
import sys, threading
from gui.application import start_qt
from gui.diagnostics import self_test

assert "PySide6" not in sys.modules
import_threads = []

class ImportRecorder:
    def find_spec(self, name, path=None, target=None):
        if name == "torch":
            import_threads.append(threading.current_thread())

sys.meta_path.insert(0, ImportRecorder())
start_qt()
from gui.diagnostics.driver import WindowDriver
from gui.main_window import MainWindow

window = MainWindow()
window.show()
window.grab()
assert "torch" not in sys.modules
window.start_worker()
WindowDriver(window).wait_until_idle()
window.shut_down()
assert import_threads and threading.main_thread() not in import_threads
"""

WINDOWS_IMPORT_SCRIPT = """
import sys, types
import gui.application

gui.application.sys = types.SimpleNamespace(platform="win32", argv=sys.argv)
gui.application.start_qt()
assert "PySide6" in sys.modules
assert not sys.modules["torch"].was_qt_imported_first
"""

FILE_OPEN_SCRIPT = """
import sys
from gui.application import run_application, start_qt

start_qt()
from PySide6.QtCore import QTimer, QUrl
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication, QMainWindow

application = QApplication.instance()
case_path, photo_path = sys.argv[1:]

def poll_window():
    [window] = [w for w in application.topLevelWidgets() if isinstance(w, QMainWindow)]
    title = window.windowTitle()
    if window.error_bar.isVisible() or not title.startswith(("Likeness", "early")):
        print(title)
        timer.stop()
        window.shut_down()
    elif title.startswith("early") and not window.worker.active_tasks:
        print(title)
        application.sendEvent(application, QFileOpenEvent(QUrl("likeness:not-a-file")))
        application.sendEvent(application, QFileOpenEvent(photo_path))

application.sendEvent(application, QFileOpenEvent(case_path))
timer = QTimer(interval=50)
timer.timeout.connect(poll_window)
timer.start()
sys.exit(run_application(None))
"""


def run_script(script, home_directory, *argv, **environment):
    """Run `script` in a new interpreter, assert that it succeeds, and return its stdout."""
    process = subprocess.run(
        [sys.executable, "-c", script, *argv],
        cwd=Path(main.__file__).parent,
        env=os.environ | {"LIKENESS_HOME": str(home_directory)} | environment,
        capture_output=True,
        text=True,
        timeout=SUBPROCESS_TIMEOUT_SECONDS,
    )
    assert process.returncode == 0, process.stderr
    return process.stdout


@pytest.mark.skipif(sys.platform == "win32", reason="Windows imports torch before Qt")
def test_window_paints_without_torch_and_worker_thread_imports_it(tmp_path):
    run_script(TORCH_IMPORT_SCRIPT, tmp_path)


def test_torch_is_imported_before_qt_on_windows(tmp_path):
    stub_source = "import sys\n__version__ = '0'\nwas_qt_imported_first = 'PySide6' in sys.modules"
    (tmp_path / "torch.py").write_text(stub_source)
    run_script(WINDOWS_IMPORT_SCRIPT, tmp_path, PYTHONPATH=str(tmp_path))


def test_file_open_events_open_files_before_and_after_startup(pinned_case, tmp_path):
    case_path = tmp_path / "early.likeness"
    write_case(case_path, *pinned_case)
    output = run_script(FILE_OPEN_SCRIPT, tmp_path, case_path, SAMPLE_PHOTO_PATH)
    assert output.splitlines() == [
        "early.likeness[*] - Likeness",
        f"{SAMPLE_PHOTO_PATH.name}[*] - Likeness",
    ]


@pytest.mark.skipif(sys.platform != "linux", reason="other platforms always have a display")
def test_missing_display_exits_with_status_2(run_cli, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    exit_status, stderr = run_cli()
    assert exit_status == 2
    assert "no display" in stderr
