"""Host-to-device copies that do not synchronize with the CUDA stream.

`torch.tensor`, `Tensor.new_tensor`, a blocking `Tensor.to` and a list index all wait for the GPU.
"""

from functools import lru_cache

import torch
from numpy.typing import ArrayLike
from torch import Tensor


def upload_array(
    values: ArrayLike | Tensor, device: torch.device, dtype: torch.dtype = torch.float32
) -> Tensor:
    """Return `values` on `device`. On the CPU, the result may share their memory."""
    return torch.as_tensor(values, dtype=dtype).to(device, non_blocking=True)


@lru_cache(maxsize=256)  # Each canvas adds a few entries.
def get_constant(
    values: tuple[float, ...], device: torch.device, dtype: torch.dtype = torch.float32
) -> Tensor:
    """Return `values`, which are uploaded once per device. Callers must not modify the tensor."""
    with torch.inference_mode(False):  # The cached tensor must also be usable under autograd.
        return upload_array(values, device, dtype)
