import torch

from engine.models.aging import AgeCondition
from engine.models.registry import load_model
from engine.rendering.tensor_ops import to_image_batch
from training import self_distillation


@torch.no_grad()
def compute_mirror_error(generator, subject):
    """Return the RMS difference between the edit of a face and that of its mirror image."""
    frames = to_image_batch([subject.frame.pixels], torch.device("cpu"))
    latent = generator.encode(torch.cat([frames, frames.flip(3)]), torch.ones(2, 1, 256, 256))
    first, second = generator.decode(latent, AgeCondition([20] * 2, [70] * 2, [0] * 2)).detail_gain
    return ((first - second.flip(2)).norm() / (first + second.flip(2)).norm()).item()


def test_distillation_writes_layered_model_with_smaller_mirror_error(
    run_cli, dataset, subject, tmp_path, monkeypatch
):
    monkeypatch.setattr(self_distillation, "_WARMUP_STEPS", 3)
    argv = "distil", dataset, "--model", "cain-v1", "--steps", 6, "--out", tmp_path / "model"
    assert run_cli(*argv, "--device", "cpu") == (0, "")
    model = load_model(str(tmp_path / "model"))
    assert model.header.is_layered
    initial_error = compute_mirror_error(load_model("cain-v1").generator, subject)
    assert compute_mirror_error(model.generator, subject) < 0.97 * initial_error
    assert "--overwrite" in run_cli(*argv)[1]


def test_other_family_is_refused(run_cli, dataset, tmp_path):
    exit_status, message = run_cli("distil", dataset, "--model", "aem", "--out", tmp_path / "model")
    assert exit_status == 2
    assert "aem_tuned" in message
