import json
import shutil

import pytest
import torch

from engine.errors import UserError
from engine.paths import SAMPLE_PHOTO_PATH
from main import create_parser
from training.cli.run_config import resolve_run_config
from training.data.cache import AlignedFaces
from training.run_directory import RunDirectory


@pytest.fixture
def numbered_dataset(tmp_path):
    directory = tmp_path / "faces" / "17"
    directory.mkdir(parents=True)
    shutil.copy(SAMPLE_PHOTO_PATH, directory)
    return directory.parent


def resolve_config(run, *options):
    argv = ["train", "cain", "faces", "--out", str(run.path), *options]
    return resolve_run_config(create_parser("train").parse_args(argv), run, torch.device("cpu"))


def test_scan_reads_numbered_directories_only_with_option(run_cli, numbered_dataset, tmp_path):
    # The cache that an earlier release built must not supply the ages.
    assert AlignedFaces([numbered_dataset], label_rules="legacy").ages.tolist() == [17]
    exit_status, error_message = run_cli("scan", numbered_dataset)
    assert exit_status == 2
    assert "--numbered-ages" in error_message
    output_directory = tmp_path / "scan"
    assert run_cli("scan", numbered_dataset, "--numbered-ages", "--out", output_directory)[0] == 0
    report = json.loads((output_directory / "scan.json").read_bytes())
    assert report["notes"] == ["faces: Ages are from the directories 17."]


@pytest.mark.parametrize(
    ("options", "expected_rules"), [((), "default"), (("--numbered-ages",), "numbered_ages")]
)
def test_resumed_run_keeps_its_label_rules(tmp_path, options, expected_rules):
    run = RunDirectory(tmp_path)
    run.write_config(resolve_config(run, *options))
    assert resolve_config(run, "--resume").label_rules == expected_rules


@pytest.mark.parametrize("format_version", [1, 2])
def test_run_stored_without_label_rules_resumes_with_legacy_rules(tmp_path, format_version):
    run = RunDirectory(tmp_path)
    settings = {"format": format_version, "family": "cain", "preset": "tuned", "data": ["faces"]}
    run.config_file.write_text(json.dumps(settings))
    run.write_config(resolve_config(run, "--resume"))
    assert resolve_config(run, "--resume").label_rules == "legacy"
    with pytest.raises(UserError, match="cannot change"):
        resolve_config(run, "--resume", "--numbered-ages")
