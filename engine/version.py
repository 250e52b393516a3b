"""The release version, which pyproject.toml and the packaged app read."""

VERSION = "0.4.0"
