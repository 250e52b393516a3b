"""The command line that runs a Likeness command in a subprocess."""

import sys

from engine.paths import RESOURCE_DIRECTORY


def build_cli_command(*argv: object) -> list[str]:
    """Return the subprocess arguments for `argv`. In a frozen app, sys.executable is Likeness."""
    script = [] if getattr(sys, "frozen", False) else [RESOURCE_DIRECTORY.parent / "main.py"]
    return [str(argument) for argument in (sys.executable, *script, *argv)]
