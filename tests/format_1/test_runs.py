"""Format 1 run directories resume with the same weights and optimizer state."""

import json
import math
import shutil

import pytest
from safetensors import safe_open

from tests.support.seeded_tensors import write_seeded_file


@pytest.fixture
def resume_run(run_cli, fixture_directory, tmp_path):
    def resume_training(name):
        """Train step 2. Return its stats and the L2 norm of each checkpoint tensor's update."""
        saved_directory = fixture_directory / "runs" / name
        run_directory = shutil.copytree(saved_directory, tmp_path / "run")
        checkpoint_path = run_directory / "checkpoint.safetensors"
        saved_tensors = write_seeded_file(saved_directory / "checkpoint.json", checkpoint_path)
        argv = "train", name.split("_")[0], fixture_directory / "dataset", "--out", run_directory
        assert run_cli(*argv, "--resume", "--steps", 2, "--device", "cpu") == (0, "")
        with safe_open(checkpoint_path, "pt") as checkpoint:
            update_norms = {
                key: (checkpoint.get_tensor(key) - tensor).float().norm().item()
                for key, tensor in saved_tensors.items()
                if key.startswith("state/")
            }
        lines = list(map(json.loads, (run_directory / "stats.jsonl").read_text().splitlines()))
        assert any(line["step"] == 1 for line in lines)
        return next(line for line in lines if line["step"] == 2), update_norms

    yield resume_training
    shutil.rmtree(tmp_path / "run", ignore_errors=True)  # A paper checkpoint is up to 1.5 GB.


@pytest.mark.parametrize("preset", ["tuned", "paper"])
@pytest.mark.parametrize("family", ["cain", "aem", "munit"])
def test_resumed_step_has_expected_losses_and_updates(
    resume_run, fixture_directory, family, preset
):
    name = f"{family}_{preset}"
    expected = json.loads((fixture_directory / "runs" / name / "expected.json").read_text())
    if name == "aem_paper":
        # Format 1 logged the mean over the 2,560 embedding components, rather than their sum.
        expected["losses"]["identity"] *= 2560
    stats, update_norms = resume_run(name)
    assert {key: stats[key] for key in expected["losses"]} == pytest.approx(
        expected["losses"], rel=0.01
    )
    assert {key: update_norms[key] for key in expected["update_norms"]} == pytest.approx(
        expected["update_norms"], rel=0.05, abs=1e-6
    )


@pytest.mark.usefixtures("mock_pretrained_networks")
@pytest.mark.parametrize(
    ("name", "loss_name"), [("guide_tuned", "shape"), ("cain_fine_tuned", "onlooker_age")]
)
def test_run_with_pretrained_network_resumes(resume_run, name, loss_name):
    stats, update_norms = resume_run(name)
    assert 0 < stats[loss_name] < math.inf
    assert max(update_norms.values()) > 0
