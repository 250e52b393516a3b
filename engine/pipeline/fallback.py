"""Recovery from a GPU failure by retrying on the CPU."""

import logging
from collections.abc import Callable

import torch

from engine.devices import Device, get_cpu_device

_logger = logging.getLogger(__name__)


def run_with_cpu_fallback[T](
    operation: Callable[[], T], device: Device, set_device: Callable[[Device], None]
) -> T:
    """Return `operation()`. If it fails on a GPU, pass the CPU to `set_device` and retry once."""
    try:
        return operation()
    except RuntimeError as error:
        if device.torch_device.type == "cpu":
            raise
        _logger.info("Inference failed on %s; retrying on the CPU", device, exc_info=True)
        is_out_of_memory = isinstance(error, torch.OutOfMemoryError)
    # The retry is outside the handler, whose traceback references the GPU's tensors.
    reason = "the GPU ran out of memory" if is_out_of_memory else "the GPU reported an error"
    set_device(get_cpu_device(reason))
    return operation()
