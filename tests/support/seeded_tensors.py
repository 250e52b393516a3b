"""Rebuild large safetensors files from a manifest of tensor names, shapes and statistics.

The expected outputs in tests/fixtures/format_1 depend on these values, so do not change them.
"""

import json
import math
import zlib

import numpy as np
import torch
from safetensors.torch import load_file, save_file

from engine.models.shared_tensors import SHARED_WEIGHTS_PATH

# The length is prime, so that no two rows of a weight matrix repeat the same values.
_NORMAL_VALUES = np.random.RandomState(0).standard_normal(65_537).astype(np.float32)


def create_tensor(name, dtype, shape, mean, std):
    offset = zlib.crc32(name.encode()) % len(_NORMAL_VALUES)
    values = np.roll(_NORMAL_VALUES, offset) * std + mean
    if name.endswith(("running_var", "exp_avg_sq")):
        values = abs(values)
    values = np.resize(values, math.prod(shape))
    return torch.from_numpy(values).reshape(shape).to(getattr(torch, dtype))


def write_seeded_file(manifest_path, output_path):
    """A manifest entry is [dtype, shape, mean, std], or [dtype, the name of a shipped tensor]."""
    manifest = json.loads(manifest_path.read_text())
    shared_tensors = load_file(SHARED_WEIGHTS_PATH)
    tensors = {
        name: shared_tensors[entry[1]].to(getattr(torch, entry[0]), copy=True)
        if len(entry) == 2
        else create_tensor(name, *entry)
        for name, entry in manifest["tensors"].items()
    }
    save_file(tensors, output_path, manifest["metadata"])
    return tensors
