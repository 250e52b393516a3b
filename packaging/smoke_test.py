"""Run `likeness self-test` on an installation outside the checkout, in a minimal environment."""

import argparse
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pillow_heif
from PIL import Image

ROOT = Path(__file__).resolve().parent.parent
_EXPECTED_OUTPUTS = (
    "cain.png",
    "aem.png",
    "munit.png",
    "template.png",
    "look.psd",
    "poster.pdf",
    "translated poster.pdf",
    "timeline.mp4",
    "run/model.safetensors",
)
_APP_EXECUTABLE_BY_PLATFORM = {
    "darwin": "Likeness.app/Contents/MacOS/likeness",
    "linux": "Likeness/likeness",
    "win32": "Likeness/likeness-cli.exe",
}
_NOBODY_ID = "65534"
_SELF_TEST_TIMEOUT_S = 1200


def run_smoke_test(target: str, temporary_directory: Path) -> None:
    install_directory = temporary_directory / "install"
    home_directory = temporary_directory / "home"
    home_directory.mkdir()
    if target == "app":
        executable = _copy_app(install_directory)
    else:
        executable = _install_distribution(target, install_directory)
    photo_names = _write_input_photos(home_directory)

    environment = {"PATH": "", "HOME": str(home_directory)}
    if thread_count := os.environ.get("OMP_NUM_THREADS"):
        environment["OMP_NUM_THREADS"] = thread_count
    if sys.platform == "win32":
        # Windows programs need SYSTEMROOT and other inherited variables.
        environment = os.environ | environment
    else:
        subprocess.run(["chmod", "-R", "a+rX,a-w", install_directory], check=True)
        temporary_directory.chmod(0o755)
        home_directory.chmod(0o777)
    argv = [*_build_isolation_argv(), str(executable), "self-test", *photo_names, "--out", "out"]
    with _start_display() as display_environment:
        subprocess.run(
            argv,
            cwd=home_directory,
            env=environment | display_environment,
            timeout=_SELF_TEST_TIMEOUT_S,
            check=True,
        )
    output_directory = home_directory / "out"
    missing_names = [name for name in _EXPECTED_OUTPUTS if not (output_directory / name).is_file()]
    if missing_names:
        sys.exit(f"The self-test of the {target} did not write {', '.join(missing_names)}.")


def _write_input_photos(directory: Path) -> list[str]:
    """Write the sample in the formats whose decoders are native libraries. Return the names."""
    with Image.open(ROOT / "resources" / "sample.jpg") as sample:
        sample.save(directory / "flyer.pdf", resolution=150)
        pillow_heif.from_pillow(sample).save(directory / "phone.heic")
    return ["flyer.pdf", "phone.heic"]


def _copy_app(install_directory: Path) -> Path:
    """Copy the app from dist/, and return the path of the copy's executable."""
    executable = Path(_APP_EXECUTABLE_BY_PLATFORM[sys.platform])
    app_name = executable.parts[0]
    shutil.copytree(ROOT / "dist" / app_name, install_directory / app_name, symlinks=True)
    return install_directory / executable


def _install_distribution(target: str, install_directory: Path) -> Path:
    """Install Likeness into a new virtual environment, and return the path of its script.

    A .pth file supplies the dependencies from this environment, which saves several gigabytes.
    """
    venv.create(install_directory, symlinks=os.name != "nt")
    pip_argv = [sys.executable, "-m", "pip", "--quiet"]
    if target == "wheel":
        options = ["--no-deps", f"--wheel-dir={install_directory}"]
        subprocess.run([*pip_argv, "wheel", *options, ROOT], check=True)
        requirement = str(next(install_directory.glob("*.whl")))
    else:
        requirement = f"git+{ROOT.as_uri()}"
    install_argv = [*pip_argv, f"--python={install_directory}", "install", "--no-deps"]
    subprocess.run([*install_argv, requirement], check=True)
    prefixes = dict.fromkeys(("base", "platbase"), str(install_directory))
    scheme_paths = sysconfig.get_paths("venv", vars=prefixes)
    Path(scheme_paths["purelib"], "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return Path(scheme_paths["scripts"], "likeness")


def _build_isolation_argv() -> list[str]:
    """Return the command prefix that removes network access and root privileges on Linux."""
    if sys.platform != "linux":
        return []
    is_root = os.geteuid() == 0
    # The self-test runs with an empty PATH, so the programs need absolute paths.
    argv = [shutil.which("unshare") or "unshare", "--net"]
    if not is_root:
        argv.append("--map-current-user")
    if subprocess.call([*argv, "true"]):
        print("This system does not allow a network namespace, so the network stays enabled.")
        argv = []
    if is_root:
        setpriv = shutil.which("setpriv") or "setpriv"
        argv += [setpriv, "--clear-groups", "--reuid", _NOBODY_ID, "--regid", _NOBODY_ID]
    return argv


@contextmanager
def _start_display() -> Iterator[dict[str, str]]:
    """Start Xvfb on Linux, and yield the environment variables that select the display."""
    if sys.platform != "linux":
        yield {}
        return
    argv = ["Xvfb", "-displayfd", "1", "-screen", "0", "1366x768x24"]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        try:
            yield {"DISPLAY": f":{server.stdout.readline().strip()}"}
        finally:
            server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "target",
        choices=("app", "wheel", "git"),
        help="the app in dist/, a wheel of the checkout, or the checkout's git URL",
    )
    arguments = parser.parse_args()
    with TemporaryDirectory(ignore_cleanup_errors=True) as temporary_directory:
        run_smoke_test(arguments.target, Path(temporary_directory))


if __name__ == "__main__":
    main()
