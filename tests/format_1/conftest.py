from pathlib import Path

import pytest
import torch


@pytest.fixture(scope="session")
def fixture_directory():
    return Path(__file__).parent.parent / "fixtures" / "format_1"


@pytest.fixture(autouse=True)
def force_float32(monkeypatch):
    """The expected outputs were computed in float32, which a CPU without bfloat16 selects."""
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)
