import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from training.distributed import select_backend


@pytest.fixture
def torchrun_argv():
    with socket.create_server(("127.0.0.1", 0)) as server:
        _, free_port = server.getsockname()
    address_options = "--master-addr=127.0.0.1", f"--master-port={free_port}"
    return "-m", "torch.distributed.run", "--nproc-per-node=2", *address_options


@pytest.mark.parametrize(
    ("device_type", "has_nccl", "expected"),
    [("cuda", True, "cpu:gloo,cuda:nccl"), ("cuda", False, "gloo"), ("cpu", True, "gloo")],
)
def test_backend_is_gloo_unless_cuda_and_nccl(monkeypatch, device_type, has_nccl, expected):
    monkeypatch.setattr(torch.distributed, "is_nccl_available", lambda: has_nccl)
    assert select_backend(torch.device(device_type)) == expected


def test_two_ranks_broadcast_weights_and_average_gradients(torchrun_argv):
    script_path = Path(__file__).with_name("distributed_worker.py")
    environment = os.environ | {"PYTHONPATH": str(script_path.parents[2])}
    assert subprocess.call([sys.executable, *torchrun_argv, script_path], env=environment) == 0


def test_two_ranks_train_one_run(start_cli_process, torchrun_argv, dataset, tmp_path):
    argv = "train", "cain", dataset, "--out", tmp_path, "--steps", 2, "--set", "batch=2"
    assert start_cli_process(*argv, "--device", "cpu", before=torchrun_argv).wait() == 0
    assert load_file(tmp_path / "checkpoint.safetensors")["position/faces"] == 8
