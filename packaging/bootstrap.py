"""Install Likeness into the clone's .venv if necessary, then run it.

python packaging/bootstrap.py [ARGUMENTS]          open the window, or run a likeness command
python packaging/bootstrap.py test [ARGUMENTS]     run pytest
python packaging/bootstrap.py --cuda [ARGUMENTS]   on Windows, install torch's CUDA build first

This file uses only the standard library. It keeps to Python 3.7 syntax, so that an older
interpreter reaches the version check.
"""

import sys

if sys.version_info < (3, 15):
    sys.exit(
        f"Likeness needs Python 3.15 or later, but {sys.executable} is Python "
        f"{sys.version.split()[0]}. Install Python 3.15 from https://www.python.org/downloads/ "
        "and run this command with it."
    )

import hashlib
import json
import os
import platform
import shutil
import signal
import sqlite3
import subprocess
import sysconfig
import venv
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from gui.system_libraries import find_missing_packages

ROOT = Path(__file__).resolve().parent.parent
VENV_DIRECTORY = ROOT / ".venv"
VENV_PYTHON = VENV_DIRECTORY / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
STATE_PATH = VENV_DIRECTORY / "bootstrap.json"
# Exists while pip runs. pip cannot repair a package that an interrupted run wrote in part.
INCOMPLETE_MARKER_PATH = VENV_DIRECTORY / "incomplete"
LOCK_PATH = ROOT / ".venv.lock"

# The CUDA version of torch 2.16's default build.
CUDA_TAG = "cu132"
CUDA_INDEX_URL = f"https://download.pytorch.org/whl/{CUDA_TAG}"
MIN_MACOS_VERSION = 15
EXIT_INTERRUPTED = 130
# loadfile keeps each module on one worker, so that its module-scoped fixtures run once.
PYTEST_OPTIONS = ["--numprocesses=logical", "--maxprocesses=4", "--dist=loadfile"]


def print_status(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def check_macos_requirements() -> None:
    """Exit on a Mac for which torch or OpenCV has no wheel."""
    version, _, architecture = platform.mac_ver()
    if version and (architecture != "arm64" or int(version.split(".")[0]) < MIN_MACOS_VERSION):
        sys.exit(
            f"Likeness needs macOS {MIN_MACOS_VERSION} or later and an arm64 (Apple silicon) "
            f"Python, but this is macOS {version} on {architecture}."
        )


def install_qt_libraries() -> None:
    missing_packages = find_missing_packages()
    if not missing_packages:
        return
    print_status(f"The window needs these system libraries: {' '.join(missing_packages)}")
    apt_argv = ["apt-get"] if os.geteuid() == 0 else ["sudo", "apt-get"]
    if all(map(shutil.which, apt_argv)):
        packages = [*missing_packages, "fonts-dejavu-core"]
        subprocess.run([*apt_argv, "update", "-qq"], check=False)
        subprocess.run([*apt_argv, "install", "-y", "-qq", *packages], check=False)


def query_venv(code: str) -> str:
    """Return what `code` prints in the virtual environment, or "" if it fails."""
    try:
        result = subprocess.run([VENV_PYTHON, "-I", "-c", code], capture_output=True, text=True)
    except OSError:
        return ""
    return result.stdout.strip() if result.returncode == 0 else ""


def is_venv_usable() -> bool:
    """Return whether .venv is complete, has pip, and has this interpreter's ABI."""
    if INCOMPLETE_MARKER_PATH.exists() or not (VENV_DIRECTORY / "pyvenv.cfg").is_file():
        return False
    suffix = query_venv("import pip, sysconfig; print(sysconfig.get_config_var('EXT_SUFFIX'))")
    return suffix == str(sysconfig.get_config_var("EXT_SUFFIX"))


def create_venv() -> None:
    if VENV_DIRECTORY.exists():
        print_status("Rebuilding .venv, which is incomplete or was made by another Python.")
    if not VENV_DIRECTORY.is_dir() or VENV_DIRECTORY.is_symlink():
        VENV_DIRECTORY.unlink(missing_ok=True)
    try:
        venv.create(VENV_DIRECTORY, clear=True, symlinks=os.name != "nt", with_pip=True)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(
            f"{VENV_DIRECTORY} could not be created: {error}. "
            "On Debian or Ubuntu, check that the package python3.15-venv is installed."
        )


def compute_pyproject_digest() -> str:
    return hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()


def read_state() -> dict[str, str]:
    """Return the pyproject.toml digest at which each component was last installed."""
    try:
        return dict(json.loads(STATE_PATH.read_text(encoding="utf-8")))
    except (OSError, TypeError, ValueError):
        return {}


def record_installed(components: set[str]) -> None:
    state = read_state() | dict.fromkeys(components, compute_pyproject_digest())
    STATE_PATH.write_text(json.dumps(state), encoding="utf-8")


def find_outdated(components: set[str]) -> set[str]:
    state = read_state()
    digest = compute_pyproject_digest()
    return {component for component in components if state.get(component) != digest}


@contextmanager
def lock_venv() -> Iterator[None]:
    """Hold an inter-process lock. SQLite's is the only portable one in the standard library."""
    with closing(sqlite3.connect(LOCK_PATH, timeout=0)) as connection:
        try:
            connection.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError:
            sys.exit(f"Another process is installing into {VENV_DIRECTORY}. Wait until it ends.")
        yield


def run_pip_install(arguments: list[str]) -> None:
    INCOMPLETE_MARKER_PATH.touch()
    # pip reports progress on stdout, which is reserved for the output of the command.
    argv = [str(VENV_PYTHON), "-m", "pip", "install", *arguments]
    exit_status = subprocess.call(argv, cwd=ROOT, stdout=sys.stderr)
    # A failed update, for example without a network, leaves the earlier installation usable.
    if exit_status == 0 or (exit_status > 0 and read_state()):
        INCOMPLETE_MARKER_PATH.unlink()
    if exit_status:
        sys.exit(
            f"`pip install {' '.join(arguments)}` failed with exit status {exit_status}. "
            "Correct the cause that pip reports above, and run this command again."
        )


def install_cuda_torch() -> None:
    """Replace the installed torch and torchvision with the CUDA builds of the same versions."""
    requirements = []
    for name in ("torch", "torchvision"):
        version = query_venv(f"from importlib.metadata import version; print(version('{name}'))")
        public_version, _, local_version = version.partition("+")
        if local_version != CUDA_TAG:
            requirements.append(f"{name}=={public_version}+{CUDA_TAG}")
    if requirements:
        print_status("Installing the CUDA build of torch.")
        run_pip_install(["--no-deps", "--index-url", CUDA_INDEX_URL, *requirements])


def install_components(components: set[str]) -> None:
    """Install those of "project", "dev" and "cuda" that are requested and not up to date.

    With nothing to install, this needs no network.
    """
    if is_venv_usable() and not find_outdated(components):
        return
    with lock_venv():
        # A later update or rebuild must not fall back to the CPU build.
        components = components | (read_state().keys() & {"cuda"})
        if not is_venv_usable():
            create_venv()
        if find_outdated(components - {"cuda"}):
            print_status("Installing Likeness into .venv. The first time, this takes minutes.")
            run_pip_install(["--editable", ".[dev]" if "dev" in components else "."])
            record_installed(components - {"cuda"})
        if "cuda" in components:
            install_cuda_torch()
            record_installed({"cuda"})
        elif platform.system() == "Windows" and shutil.which("nvidia-smi"):
            print_status("To use this PC's NVIDIA GPU, run: python packaging/bootstrap.py --cuda")


def run_in_venv(arguments: list[str]) -> int:
    """Run the virtual environment's Python so that it receives Ctrl+C and sets the exit status."""
    argv = [str(VENV_PYTHON), *arguments]
    if platform.system() != "Windows":
        os.execv(argv[0], argv)
    # Windows has no exec. The console sends Ctrl+C to both processes, and on KeyboardInterrupt
    # subprocess.call would kill a training child before it has saved its checkpoint.
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call(argv)


def main(argv: list[str]) -> int:
    check_macos_requirements()
    components = {"project"}
    if argv[:1] == ["--cuda"]:
        argv = argv[1:]
        if platform.system() == "Windows":
            components.add("cuda")
        else:
            print_status("--cuda is ignored: only Windows has a separate CUDA build of torch.")
    is_test_run = argv[:1] == ["test"]
    if is_test_run:
        components.add("dev")
    may_open_window = len(argv) < 2
    if is_test_run or may_open_window:
        install_qt_libraries()
    install_components(components)
    if is_test_run:
        os.chdir(ROOT)
        os.environ.setdefault("OMP_NUM_THREADS", "1")  # One torch thread for each worker.
        return run_in_venv(["-m", "pytest", *PYTEST_OPTIONS, *argv[1:]])
    return run_in_venv([str(ROOT / "main.py"), *argv])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(EXIT_INTERRUPTED)
