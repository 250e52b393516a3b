import json

import pytest

from engine.errors import UserError
from engine.io.atomic_write import open_atomic
from training.config import FORMAT_VERSION
from training.run_directory import RunDirectory


@pytest.fixture
def read_config(tmp_path):
    def write_and_read(**overrides):
        run_directory = RunDirectory(tmp_path)
        values = {"format": 1, "family": "cain", "preset": "tuned", "data": []} | overrides
        run_directory.config_file.write_text(json.dumps(values))
        return run_directory.read_config()

    return write_and_read


def test_partial_state_file_does_not_make_directory_non_empty(tmp_path):
    run_directory = RunDirectory(tmp_path)
    with open_atomic(run_directory.state_file):
        assert run_directory.is_empty()
    run_directory.stats_file.touch()
    assert not run_directory.is_empty()


@pytest.mark.parametrize(("preset", "expected_groups"), [("tuned", (0, 40)), ("paper", ())])
def test_format_1_gains_architecture_and_drops_unused_groups(read_config, preset, expected_groups):
    config = read_config(preset=preset, groups=[0, 40])
    assert config.format_version == FORMAT_VERSION
    assert config.architecture == f"cain_{preset}"
    assert config.age_group_starts == expected_groups


@pytest.mark.parametrize(
    ("overrides", "expected_message"),
    [
        ({"format": 99, "new_key": 1}, "newer Likeness.*format 99"),
        ({"new_key": 1}, "new_key"),
        ({"options": {"speed": 1}}, "options.speed"),
    ],
)
def test_newer_format_or_unknown_key_is_rejected(read_config, overrides, expected_message):
    with pytest.raises(UserError, match=expected_message):
        read_config(**overrides)
