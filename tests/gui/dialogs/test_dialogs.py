import subprocess
import sys

import pytest
from PySide6.QtCore import QUrl


@pytest.fixture
def dialogs(create_driver):
    return create_driver(start_worker=False).window.dialogs


def test_importing_dialogs_does_not_import_torch_or_pyqtgraph(pytestconfig):
    script = "import sys, gui.dialogs.manager; print({'torch', 'pyqtgraph'} & set(sys.modules))"
    output = subprocess.check_output(
        [sys.executable, "-c", script], cwd=pytestconfig.rootpath, text=True
    )
    assert output.strip() == "set()"


def test_dialog_instance_is_reused_after_closing(dialogs):
    dialog = dialogs.show_due_dialog()
    dialogs.close_all()
    assert not dialog.isVisible()
    assert dialogs.show_due_dialog() is dialog
    assert dialog.isVisible()


def test_manual_follows_links_to_its_own_pages_only(dialogs):
    dialog = dialogs.show_manual()
    dialog.page_view.anchorClicked.emit(QUrl("missing.md"))
    assert dialog.page_list.currentRow() == 0
    dialog.page_view.anchorClicked.emit(QUrl("training.md"))
    assert dialog.page_view.toPlainText().startswith("Training")
