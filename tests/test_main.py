"""Command dispatch, and the modules that each command line imports."""

import subprocess
import sys
from pathlib import Path

import pytest

import main
from engine.paths import SAMPLE_PHOTO_PATH

_IMPORT_PROBE = """
import sys, main
try:
    exit_status = main.main(sys.argv[1:])
except SystemExit as error:
    exit_status = error.code
print(*{name.partition(".")[0] for name in sys.modules})
sys.exit(exit_status)
"""
GUI_COMMANDS = {"benchmark", "self-test"}


def run_with_import_probe(*argv):
    """Run a command in a new process. Return its exit status and the top-level packages loaded."""
    process = subprocess.run(
        [sys.executable, "-c", _IMPORT_PROBE, *map(str, argv)],
        cwd=Path(main.__file__).parent,
        capture_output=True,
        encoding="utf-8",
    )
    return process.returncode, set(process.stdout.splitlines()[-1].split())


@pytest.mark.parametrize("command", ["--version", *main.COMMANDS])
def test_help_imports_no_slow_package(command):
    if command == "self-test" and not main.IS_GUI_SUPPORTED:
        pytest.skip("needs Python 3.15")
    exit_status, packages = run_with_import_probe(command, "--help")
    assert exit_status == 0
    assert not packages & {"torch", "PySide6"}
    assert command in GUI_COMMANDS or "gui" not in packages
    if hasattr(sys, "get_lazy_imports"):  # Python 3.14 and earlier ignore `__lazy_modules__`.
        assert not packages & {"cv2", "numpy", "pydantic"}


def test_invalid_input_is_rejected_before_torch_is_imported(tmp_path):
    age_options = "--from-age", 40, "--to-age", 70, "--sex", "female"
    for argv in (
        ("age", SAMPLE_PHOTO_PATH, *age_options, "--page", 2, "--out", tmp_path / "a.png"),
        ("batch", tmp_path / "missing.csv", "--out", tmp_path),
        ("verify", tmp_path / "missing.likeness"),
    ):
        exit_status, packages = run_with_import_probe(*argv)
        assert exit_status == 2
        assert "torch" not in packages


def test_age_imports_no_torchvision_and_flushes_output_at_exit(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    argv = ["age", SAMPLE_PHOTO_PATH, "--from-age", "40", "--to-age", "70", "--sex", "male"]
    argv += ["--beard", "1", "--hairline", "1", "--glasses"]
    process = subprocess.run(
        [sys.executable, "-X", "importtime", main.__file__, *argv, "--out", tmp_path / "a.png"],
        capture_output=True,
        encoding="utf-8",
    )
    assert (process.returncode, process.stdout.split()[0]) == (0, "Saved")
    modules = {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}
    assert "torch" in modules
    assert not modules & {"torchvision", "torch._dynamo", "sympy"}


def test_model_digest_does_not_import_torch():
    script = (
        "import sys, engine.cases.pins, engine.models.library as library;"
        "library.find_model_by_digest(''); sys.exit('torch' in sys.modules)"
    )
    assert subprocess.call([sys.executable, "-c", script], cwd=Path(main.__file__).parent) == 0


def test_older_python_rejects_window_and_omits_its_benchmark_suite(run_cli, monkeypatch):
    monkeypatch.setattr(main, "IS_GUI_SUPPORTED", False)
    for argv in ((), ("self-test", "--help")):
        exit_status, stderr = run_cli(*argv)
        assert exit_status == 2
        assert "requires Python 3.15" in stderr
    arguments = main.create_parser("benchmark").parse_args(["benchmark"])
    assert arguments.suite_names == ["models", "faces", "commands", "training"]


@pytest.mark.parametrize("option", ["batch", "batch=x", "rate=-1", "rate=inf", "rate=nan"])
def test_invalid_set_option_is_rejected(run_cli, capsys, tmp_path, option):
    with pytest.raises(SystemExit, match="2"):
        run_cli("train", "cain", tmp_path, "--out", tmp_path, "--set", option)
    assert f'"{option}" is not NAME=NUMBER' in capsys.readouterr().err
