import errno
import math
import os
import shutil
import sys
import time

import pytest
import torch
from safetensors.torch import load_file

from engine.models import header, serialization
from engine.models.header import GENERATOR_FAMILIES
from engine.models.library import SHIPPED_MODELS
from engine.models.registry import load_model
from engine.models.serialization import read_weights
from engine.models.shared_tensors import SHARED_WEIGHTS_PATH
from engine.paths import SAMPLE_PHOTO_PATH
from tests.support.training_runs import read_loss_records, read_status
from training.comparison_report import list_sheet_paths, read_report
from training.config import ABLATIONS
from training.evaluation import comparison
from training.recipes.cain import TunedCainRecipe


@pytest.fixture
def run_path(tmp_path):
    yield tmp_path / "run"
    shutil.rmtree(tmp_path / "run", ignore_errors=True)  # A paper checkpoint is hundreds of MB.


@pytest.fixture
def run_train(run_cli, dataset, run_path):
    def run_command(*options, family="cain", output_directory=run_path):
        argv = "train", family, dataset, "--out", output_directory, "--set", "batch=2"
        return run_cli(*argv, "--device", "cpu", *options)

    return run_command


# tests/format_1 trains and renders the paper presets.
@pytest.mark.parametrize("family", GENERATOR_FAMILIES)
def test_finished_run_writes_model_that_renders(run_train, run_cli, run_path, tmp_path, family):
    assert run_train("--steps", 1, family=family)[0] == 0
    last_record = read_loss_records(run_path)[-1]
    assert read_status(run_path) == "finished"
    assert last_record["step"] == 1
    assert all(map(math.isfinite, last_record.values()))
    assert list(run_path.glob("samples/0*.jpg"))
    argv = "age", SAMPLE_PHOTO_PATH, "--from-age", 40, "--sex", "f", "--presentation", "male"
    argv += "--model", run_path / "model.safetensors", "--out", tmp_path / "a.png"
    if family != "munit":
        assert "not 88" in run_cli(*argv, "--to-age", 88)[1]
    assert run_cli(*argv, "--to-age", 50)[0] == 0


@pytest.mark.parametrize("family", GENERATOR_FAMILIES)
def test_ablated_model_trains_and_loads_with_fewer_tensors(run_train, run_path, family):
    options = [f"--without={ablation}" for ablation in ABLATIONS[family]]
    assert run_train("--steps", 1, *options, family=family)[0] == 0
    model = load_model(str(run_path / "model.safetensors"))
    assert set(model.header.ablations) == set(ABLATIONS[family])
    assert len(model.generator.state_dict()) < len(load_model(family).generator.state_dict())


def test_resumed_run_equals_uninterrupted_run(run_train, run_path, tmp_path, monkeypatch):
    run_train("--steps", 5, output_directory=tmp_path / "expected")
    train_step = TunedCainRecipe.train_step

    def request_stop_at_step_2(recipe, step, *arguments):
        if step == 2:
            (run_path / "stop").touch()
        return train_step(recipe, step, *arguments)

    monkeypatch.setattr(TunedCainRecipe, "train_step", request_stop_at_step_2)
    run_train("--steps", 5)
    assert read_status(run_path) == "stopped"
    run_train("--resume")
    expected = load_file(tmp_path / "expected/model.safetensors")
    torch.testing.assert_close(load_file(run_path / "model.safetensors"), expected, rtol=0, atol=0)


@pytest.mark.parametrize(("family", "preset"), [("munit", "tuned"), ("cain", "paper")])
def test_resume_reads_no_model_file(run_train, run_path, tmp_path, monkeypatch, family, preset):
    inputs_directory = tmp_path / "inputs"
    inputs_directory.mkdir()
    options = ["--preset", preset]
    if preset == "tuned":
        shared_path = shutil.copy(SHARED_WEIGHTS_PATH, inputs_directory)
        model_path = shutil.copy(SHIPPED_MODELS[family], inputs_directory)
        options += ["--start-from", model_path, "--guide", shared_path, "--growth", shared_path]
    assert run_train("--steps", 1, *options, family=family)[0] == 0
    shutil.rmtree(inputs_directory)

    def fail_on_read(path, *_):
        pytest.fail(f"Resuming read {path}.")

    with monkeypatch.context() as patch:
        patch.setattr(header, "safe_open", fail_on_read)
        patch.setattr(serialization, "load_file", fail_on_read)
        assert run_train("--resume", "--steps", 2, family=family) == (0, "")
    assert [record["step"] for record in read_loss_records(run_path)] == [1, 2]
    assert load_model(str(run_path / "model.safetensors")).header.preset == preset


def test_killed_run_resumes_from_checkpoint(run_train, start_cli_process, dataset, run_path):
    run_train("--steps", 2)
    process = start_cli_process(
        "train", "cain", dataset, "--out", run_path, "--resume", "--steps", 9999
    )
    try:
        while len(read_loss_records(run_path)) < 2 and process.poll() is None:
            time.sleep(0.1)
        assert "Another run is using" in run_train("--resume")[1]
    finally:
        process.kill()
        process.wait()
    assert run_train("--resume", "--steps", 4)[0] == 0
    assert [record["step"] for record in read_loss_records(run_path)] == [2, 4]


def test_divergence_fails_run_and_keeps_last_model(run_train, run_path):
    run_train("--steps", 1)
    expected = (run_path / "model.safetensors").read_bytes()
    exit_status, message = run_train("--resume", "--steps", 20, "--set", "rate=1e30")
    assert exit_status == 2
    assert read_status(run_path) == "failed"
    assert "is not finite" in message
    assert (run_path / "model.safetensors").read_bytes() == expected


def test_out_of_memory_or_full_disk_keeps_last_model(run_train, run_path, monkeypatch):
    def raise_disk_full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    run_train("--steps", 1)
    expected = (run_path / "model.safetensors").read_bytes()
    for target, name, replacement, expected_message in (
        (TunedCainRecipe, "train_step", lambda *_: torch.empty(2**46), "not enough memory"),
        (os, "fsync", raise_disk_full, os.strerror(errno.ENOSPC)),
    ):
        with monkeypatch.context() as patch:
            patch.setattr(target, name, replacement)
            exit_status, message = run_train("--resume", "--steps", 3)
        assert exit_status == 2
        assert expected_message in message
        assert (run_path / "model.safetensors").read_bytes() == expected
    assert run_train("--resume", "--steps", 2)[0] == 0


def test_facenet_file_with_wrong_hash_is_rejected(run_train, tmp_path):
    (tmp_path / "other.pt").write_bytes(b"not the published file")
    exit_status, message = run_train("--steps", 1, "--facenet", tmp_path / "other.pt", family="aem")
    assert exit_status == 2
    assert "not FaceNet's published" in message


def test_fine_tuning_freezes_generator_during_warmup(
    run_train, run_path, run_cli, tmp_path, monkeypatch
):
    run_train("--start-from", "cain", "--steps", 2)
    _, expected = read_weights(SHIPPED_MODELS["cain"])
    torch.testing.assert_close(load_file(run_path / "model.safetensors"), expected, rtol=0, atol=0)

    monkeypatch.setattr(comparison, "_MAX_PERSON_COUNT", 2)
    monkeypatch.setattr(comparison, "_MAX_SHEET_COUNT", 1)
    assert "not an empty directory" in run_cli("compare", run_path, "--out", run_path)[1]
    assert run_cli("compare", run_path, "--out", tmp_path / "comparison") == (0, "")
    report = read_report(tmp_path / "comparison")
    assert (report.verdict, report.step_count, report.warmup_step_count) == ("identical", 2, 300)
    assert not report.is_held_out
    assert len(list_sheet_paths(tmp_path / "comparison")) == 1


def test_fine_tuning_ema_starts_from_initial_model(run_train, run_path):
    run_train("--start-from", "cain", "--steps", 2, "--set", "warm_up_steps=0")
    checkpoint = load_file(run_path / "checkpoint.safetensors")
    initial_weight = load_file(SHIPPED_MODELS["cain"])["finish.weight"]
    ema_distance = (checkpoint["state/averaged.finish.weight"] - initial_weight).norm()
    generator_distance = (checkpoint["state/generator.finish.weight"] - initial_weight).norm()
    assert ema_distance < generator_distance / 10


@pytest.mark.usefixtures("mock_pretrained_networks")
def test_resume_keeps_dinov2_losses_enabled(run_train, run_path):
    assert run_train("--steps", 1, "--onlooker")[0] == 0
    assert run_train("--steps", 2, "--resume")[0] == 0
    records = read_loss_records(run_path)
    assert [record["step"] for record in records if record["onlooker"] > 0] == [1, 2]


def test_dinov2_losses_without_transformers_are_rejected(run_train, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    exit_status, message = run_train("--onlooker")
    assert exit_status == 2
    assert "DINOv2" in message


def test_existing_run_requires_resume_with_same_preset(run_train):
    run_train("--minutes", 0.001)
    for options, expected_message in (
        ((), "--resume"),
        (("--resume", "--preset", "paper"), "preset of"),
    ):
        exit_status, message = run_train(*options)
        assert exit_status == 2
        assert expected_message in message


@pytest.mark.parametrize(
    ("family", "options", "expected_message"),
    [
        ("cain", "--steps 0", "greater than 0"),
        ("cain", "--set speed=9", "no option speed"),
        ("cain", "--set batch=3", "batch=3"),
        ("cain", "--without din", "cain-layer or slope"),
        ("cain", "--preset paper --start-from cain", "tuned preset"),
        ("cain", "--preset paper --groups 0 40", "fixed age groups"),
        ("aem", "--preset paper --groups 0 40", "fixed age groups"),
        ("munit", "--groups 0 40", "samples by sex"),
        ("aem", "--onlooker", "applies to cain (tuned)"),
        ("guide", "--preset paper", "cannot train family guide"),
        ("guide", "", "shapes.npz"),
    ],
)
def test_invalid_options_are_rejected(run_train, family, options, expected_message):
    exit_status, message = run_train(*options.split(), family=family)
    assert exit_status == 2
    assert expected_message in message


@pytest.mark.cuda
@pytest.mark.parametrize("preset", ["tuned", "paper"])
@pytest.mark.parametrize("family", GENERATOR_FAMILIES)
def test_run_trains_and_resumes_on_cuda(run_train, run_path, family, preset):
    assert run_train("--preset", preset, "--steps", 3, "--device", "cuda", family=family)[0] == 0
    assert run_train("--resume", "--steps", 4, "--device", "cuda", family=family)[0] == 0
    assert read_status(run_path) == "finished"
