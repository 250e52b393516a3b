"""The batch size of a new run, if the user sets none."""

import torch

from training import distributed
from training.config.recipes import RecipeConfig, TunedConfig

# A step is thousands of small kernels, so on a GPU a larger batch costs little additional time.
# The limit keeps steps frequent, because the warm-up and the EMA window are counted in steps.
_CUDA_BATCH_SIZES = (8, 16, 32)
# Tuned CAIN's tensors, the largest, peak at 53 MB per sample in float32. The margin is for DINOv2
# or FaceNet, cuDNN's workspaces, fragmentation and other processes.
_CUDA_BYTES_PER_SAMPLE = 400_000_000


def select_batch_size(config: RecipeConfig, device: torch.device) -> int:
    """Return `config.batch_size`, raised for a tuned generator to suit the GPU's free memory.

    Every rank must call it, and all get the minimum, because gradients are averaged unweighted.
    """
    batch_size = config.batch_size
    if device.type == "cuda" and isinstance(config, TunedConfig):
        free_bytes, _ = torch.cuda.mem_get_info(device)
        max_size = free_bytes // _CUDA_BYTES_PER_SAMPLE
        batch_size = max([batch_size, *(size for size in _CUDA_BATCH_SIZES if size <= max_size)])
    return distributed.reduce_minimum(batch_size)
