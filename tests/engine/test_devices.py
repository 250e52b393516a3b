import pytest
import torch

from engine.devices import get_cpu_device, select_device
from engine.errors import UserError


@pytest.mark.parametrize(
    ("capabilities", "instruction_set", "expected_precision"),
    [
        ({}, "DEFAULT", "float32"),
        ({"avx2": True}, "AVX2", "float32 and int8"),
        ({"avx2": True, "amx_bf16": 1}, "AVX2", "float32 and int8"),
        ({"avx2": True, "amx_bf16": 1}, "AVX512", "bfloat16"),
    ],
)
def test_cpu_precision_depends_on_native_instructions(
    monkeypatch, capabilities, instruction_set, expected_precision
):
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: instruction_set)
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: True)
    monkeypatch.setattr(torch.cpu, "get_capabilities", capabilities.copy)
    assert str(get_cpu_device()) == f"CPU, {expected_precision}"


def test_cuda_initialization_error_is_reported_by_its_first_line(monkeypatch):
    def raise_cuda_error(_):
        raise RuntimeError("no kernel image is available\nsecond line")

    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "set_device", raise_cuda_error)
    assert str(select_device("auto")).endswith("(no kernel image is available)")
    with pytest.raises(UserError, match="no kernel image"):
        select_device("cuda")
