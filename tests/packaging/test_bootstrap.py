"""The bootstrap, in a minimal clone whose project has no dependencies. No test uses a network."""

import ast
import importlib.util
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest

ROOT = Path(__file__).resolve().parents[2]
COPIED_FILES = (
    "packaging/bootstrap.py",
    "gui/__init__.py",
    "gui/system_libraries.py",
    "engine/__init__.py",
    "engine/errors.py",
)
PYPROJECT = """
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]
"""
BUILD_BACKEND = """
import zipfile

def build_editable(wheel_directory, config_settings=None, metadata_directory=None):
    name = "stub-1-py3-none-any.whl"
    with zipfile.ZipFile(f"{wheel_directory}/{name}", "w") as wheel:
        metadata = "Metadata-Version: 2.1\\nName: stub\\nVersion: 1"
        wheel.writestr("stub-1.dist-info/METADATA", metadata)
        wheel.writestr("stub-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true")
        wheel.writestr("stub-1.dist-info/RECORD", "")
    return name
"""
# Like the training loop, this saves some time after SIGINT. subprocess waits only 0.25 s.
MAIN_SCRIPT = """
import pathlib, signal, sys, time

def save_and_exit(*_):
    time.sleep(1)
    pathlib.Path("checkpoint").touch()
    sys.exit(7)

signal.signal(signal.SIGINT, save_and_exit)
print(*sys.argv[1:], flush=True)
if sys.argv[1] == "train":
    time.sleep(60)
sys.exit(3)
"""


def create_clone(directory):
    for name in COPIED_FILES:
        (directory / name).parent.mkdir(exist_ok=True)
        shutil.copy(ROOT / name, directory / name)
    (directory / "pyproject.toml").write_text(PYPROJECT)
    (directory / "backend.py").write_text(BUILD_BACKEND)
    (directory / "main.py").write_text(MAIN_SCRIPT)
    return directory


def start_bootstrap(clone, *arguments, setup_code=""):
    """Start the clone's bootstrap in its own process group, after `setup_code` has run."""
    code = f"import runpy\n{setup_code}\n"
    code += "runpy.run_path('packaging/bootstrap.py', run_name='__main__')"
    return subprocess.Popen(
        [sys.executable, "-c", code, *arguments],
        cwd=clone,
        env=os.environ | {"PIP_NO_INDEX": "1", "PIP_DISABLE_PIP_VERSION_CHECK": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


def run_bootstrap(clone, *arguments, setup_code=""):
    process = start_bootstrap(clone, *arguments, setup_code=setup_code)
    stdout, stderr = process.communicate(timeout=300)
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def import_bootstrap(clone, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    spec = importlib.util.spec_from_file_location("bootstrap", clone / "packaging/bootstrap.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    """A clone, and the result of its first run, over a .venv whose interpreter is missing."""
    clone = create_clone(tmp_path_factory.mktemp("clone"))
    (clone / ".venv").mkdir()
    (clone / ".venv/pyvenv.cfg").write_text("home = /removed/bin\nversion = 3.11.2\n")
    (clone / ".venv/stale").touch()
    return clone, run_bootstrap(clone, "age", "photo.jpg")


@pytest.fixture
def installed_clone(first_run):
    return first_run[0]


@pytest.fixture
def bootstrap(tmp_path, monkeypatch):
    """The bootstrap module of a new clone, with a fake .venv and a mock in place of pip."""
    module = import_bootstrap(create_clone(tmp_path), monkeypatch)

    def create_fake_venv():
        shutil.rmtree(module.VENV_DIRECTORY, ignore_errors=True)
        module.VENV_DIRECTORY.mkdir()
        (module.VENV_DIRECTORY / "pyvenv.cfg").touch()

    def query_fake_venv(code):
        if "EXT_SUFFIX" in code:
            return module.sysconfig.get_config_var("EXT_SUFFIX")
        return "0.29.2+cpu" if "torchvision" in code else "2.16.0"

    module.create_venv = Mock(side_effect=create_fake_venv)
    module.query_venv = query_fake_venv
    module.install_qt_libraries = Mock()
    module.run_in_venv = Mock(return_value=0)
    module.subprocess = Mock(**{"call.return_value": 0})
    module.platform = Mock(**{"system.return_value": "Linux", "mac_ver.return_value": ("", (), "")})
    return module


def list_pip_arguments(bootstrap):
    """Return the arguments after `python -m pip install` of each call."""
    return [call.args[0][4:] for call in bootstrap.subprocess.call.call_args_list]


@pytest.mark.parametrize("name", COPIED_FILES)
def test_bootstrap_and_its_imports_parse_as_python_3_7(name):
    ast.parse((ROOT / name).read_text(encoding="utf-8"), feature_version=(3, 7))


def test_older_python_exits_with_required_version_before_creating_venv(tmp_path):
    setup_code = "import sys; sys.version_info = (3, 14, 0); sys.version = '3.14.0 (main)'"
    result = run_bootstrap(create_clone(tmp_path), setup_code=setup_code)
    assert result.returncode == 1
    assert "needs Python 3.15" in result.stderr
    assert "is Python 3.14.0" in result.stderr
    assert not (tmp_path / ".venv").exists()


def test_venv_without_interpreter_is_rebuilt(first_run):
    clone, result = first_run
    assert "Rebuilding .venv" in result.stderr
    assert not (clone / ".venv/stale").exists()


def test_pip_progress_goes_to_stderr_and_command_output_to_stdout(first_run):
    _, result = first_run
    assert "Installing collected packages" in result.stderr
    assert result.stdout == "age photo.jpg\n"


def test_second_run_skips_pip_and_returns_exit_status_of_command(installed_clone):
    result = run_bootstrap(installed_clone, "age", "photo.jpg")
    assert (result.returncode, result.stderr) == (3, "")


def test_venv_with_different_abi_is_not_usable(installed_clone, monkeypatch):
    bootstrap = import_bootstrap(installed_clone, monkeypatch)
    assert bootstrap.is_venv_usable()
    bootstrap.sysconfig = Mock(**{"get_config_var.return_value": ".cpython-316.so"})
    assert not bootstrap.is_venv_usable()


@pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX process groups")
@pytest.mark.parametrize("system", ["Linux", "Windows"])
def test_ctrl_c_lets_child_save_and_returns_its_exit_status(installed_clone, system):
    checkpoint_path = installed_clone / "checkpoint"
    checkpoint_path.unlink(missing_ok=True)
    setup_code = f"import platform; platform.system = lambda: {system!r}"
    with start_bootstrap(installed_clone, "train", "cain", setup_code=setup_code) as process:
        assert process.stdout.readline() == "train cain\n"
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(timeout=60) == 7
    assert checkpoint_path.exists()


def test_venv_is_rebuilt_after_interrupted_update(bootstrap):
    bootstrap.install_components({"project"})
    bootstrap.subprocess.call.side_effect = [KeyboardInterrupt, 0]
    with pytest.raises(KeyboardInterrupt):
        bootstrap.install_components({"project", "dev"})
    bootstrap.install_components({"project"})
    assert bootstrap.create_venv.call_count == 2


def test_venv_is_rebuilt_after_failed_first_install(bootstrap):
    bootstrap.subprocess.call.side_effect = [1, 0]
    with pytest.raises(SystemExit, match="exit status 1"):
        bootstrap.install_components({"project"})
    bootstrap.install_components({"project"})
    assert bootstrap.create_venv.call_count == 2


def test_failed_install_of_dev_extra_keeps_existing_installation(bootstrap):
    bootstrap.subprocess.call.side_effect = [0, 1]
    bootstrap.install_components({"project"})
    with pytest.raises(SystemExit, match="exit status 1"):
        bootstrap.install_components({"project", "dev"})
    bootstrap.install_components({"project"})
    assert bootstrap.create_venv.call_count == 1


def test_changed_pyproject_triggers_pip_without_rebuild(bootstrap):
    bootstrap.main([])
    (bootstrap.ROOT / "pyproject.toml").write_text("# Changed")
    bootstrap.main([])
    assert list_pip_arguments(bootstrap) == [["--editable", "."]] * 2
    assert bootstrap.create_venv.call_count == 1


def test_concurrent_install_exits_without_touching_venv(bootstrap):
    with bootstrap.lock_venv(), pytest.raises(SystemExit, match="Another process"):
        bootstrap.install_components({"project"})
    bootstrap.create_venv.assert_not_called()


def test_cuda_option_on_windows_installs_cuda_builds_once(bootstrap):
    bootstrap.platform.system.return_value = "Windows"
    bootstrap.main(["--cuda", "--help"])
    bootstrap.main(["--cuda", "--help"])
    index_options = ["--no-deps", "--index-url", "https://download.pytorch.org/whl/cu132"]
    assert list_pip_arguments(bootstrap) == [
        ["--editable", "."],
        [*index_options, "torch==2.16.0+cu132", "torchvision==0.29.2+cu132"],
    ]
    bootstrap.run_in_venv.assert_called_with([str(bootstrap.ROOT / "main.py"), "--help"])


def test_cuda_build_is_restored_after_update_without_cuda_option(bootstrap):
    bootstrap.platform.system.return_value = "Windows"
    bootstrap.main(["--cuda"])
    (bootstrap.ROOT / "pyproject.toml").write_text("# Changed")
    bootstrap.subprocess.call.reset_mock()
    bootstrap.main([])
    assert "torch==2.16.0+cu132" in list_pip_arguments(bootstrap)[-1]


def test_cuda_option_is_ignored_on_linux(bootstrap):
    bootstrap.main(["--cuda"])
    assert list_pip_arguments(bootstrap) == [["--editable", "."]]


@pytest.mark.parametrize("has_nvidia_driver", [False, True])
def test_windows_install_suggests_cuda_option_only_with_nvidia_driver(
    bootstrap, capsys, has_nvidia_driver
):
    bootstrap.platform.system.return_value = "Windows"
    bootstrap.shutil = Mock(**{"which.return_value": "nvidia-smi" if has_nvidia_driver else None})
    bootstrap.main([])
    assert ("--cuda" in capsys.readouterr().err) == has_nvidia_driver


@pytest.mark.parametrize(("version", "architecture"), [("14.7", "arm64"), ("15.1", "x86_64")])
def test_unsupported_mac_exits_before_install(bootstrap, version, architecture):
    bootstrap.platform.mac_ver.return_value = (version, (), architecture)
    with pytest.raises(SystemExit, match=f"macOS {version} on {architecture}"):
        bootstrap.main([])
    bootstrap.create_venv.assert_not_called()
