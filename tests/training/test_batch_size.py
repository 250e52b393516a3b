import pytest
import torch

from main import create_parser
from training.cli.run_config import resolve_run_config
from training.run_directory import RunDirectory


@pytest.fixture
def resolve_config(tmp_path, monkeypatch):
    def resolve_for_device(options, free_gigabytes, device_type="cuda"):
        memory_info = int(free_gigabytes * 1e9), 80 * 10**9
        monkeypatch.setattr(torch.cuda, "mem_get_info", lambda _: memory_info)
        family, *options = options.split()
        argv = ["train", family, "faces.zip", "--out", str(tmp_path), *options]
        arguments = create_parser("train").parse_args(argv)
        return resolve_run_config(arguments, RunDirectory(tmp_path), torch.device(device_type))

    return resolve_for_device


@pytest.mark.parametrize("options", ["cain", "aem", "munit", "cain --start-from cain"])
def test_tuned_batch_size_increases_with_free_gpu_memory(resolve_config, options):
    configs = [resolve_config(options, gigabytes) for gigabytes in (0.1, 1.5, 3.5, 7.5, 15, 79)]
    assert [config.hyperparameters.batch_size for config in configs] == [6, 6, 8, 16, 32, 32]


@pytest.mark.parametrize(
    ("options", "device_type", "expected"),
    [
        ("cain", "cpu", 6),
        ("cain --set batch=6", "cuda", 6),
        ("cain --set batch_size=4", "cuda", 4),
        ("cain --set batch=64", "cuda", 64),
        ("cain --preset paper", "cuda", 8),
        ("aem --preset paper", "cuda", 16),
        ("munit --preset paper", "cuda", 2),
        ("guide", "cuda", 48),
    ],
)
def test_batch_size_ignores_gpu_memory(resolve_config, options, device_type, expected):
    assert resolve_config(options, 79, device_type).hyperparameters.batch_size == expected


@pytest.mark.parametrize(
    ("options", "device_type", "expected"),
    [("", "cuda", 16), ("", "cpu", 16), ("--set batch=4", "cuda", 4)],
)
def test_resume_keeps_stored_batch_size_unless_set(
    resolve_config, tmp_path, options, device_type, expected
):
    RunDirectory(tmp_path).write_config(resolve_config("cain", 7.5))
    config = resolve_config(f"cain --resume {options}", 79, device_type)
    assert config.hyperparameters.batch_size == expected
