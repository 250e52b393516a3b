"""Data-parallel training under `torchrun`. With a world size of 1 nothing is communicated.

Gradients are averaged with an explicit all-reduce. DistributedDataParallel requires one forward
call per backward pass, whereas a recipe calls its modules many times and may run two backward
passes over one graph.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch
import torch.distributed as dist
from torch import nn

from engine.devices import Device


def get_rank() -> int:
    return int(os.environ.get("RANK", "0"))


def get_world_size() -> int:
    return int(os.environ.get("WORLD_SIZE", "1"))


def select_backend(device: torch.device) -> str:
    """Use NCCL for CUDA tensors if torch has it. Windows builds do not; gloo also handles them."""
    return "cpu:gloo,cuda:nccl" if device.type == "cuda" and dist.is_nccl_available() else "gloo"


@contextmanager
def join_process_group(device: Device) -> Iterator[None]:
    if get_world_size() == 1:
        yield
        return
    dist.init_process_group(select_backend(device.torch_device))
    try:
        yield
    finally:
        dist.destroy_process_group()


def wait_for_all_ranks() -> None:
    if get_world_size() > 1:
        dist.all_reduce(torch.zeros(1))  # A CPU tensor selects gloo; `barrier` may select NCCL.


def broadcast_values(*values: float) -> list[float]:
    """Return rank 0's `values` on every rank."""
    tensor = torch.tensor(values, dtype=torch.float64)
    if get_world_size() > 1:
        dist.broadcast(tensor, src=0)
    return tensor.tolist()


def reduce_minimum(value: int) -> int:
    """Return the minimum of all ranks' `value`."""
    tensor = torch.tensor(value)
    if get_world_size() > 1:
        dist.all_reduce(tensor, dist.ReduceOp.MIN)
    return int(tensor)


def broadcast_module(module: nn.Module) -> None:
    """Overwrite the parameters and buffers of `module` with rank 0's."""
    if get_world_size() == 1:
        return
    for tensor in module.state_dict().values():
        buffer = tensor.contiguous()  # Convolution kernels are channels-last.
        dist.broadcast(buffer, src=0)
        tensor.copy_(buffer)


def average_gradients(parameters: Sequence[nn.Parameter]) -> None:
    """Replace each gradient by its mean over all ranks. One that is None on all stays None."""
    if get_world_size() == 1:
        return
    # The counts are on the CPU, so reading them does not synchronize with the GPU.
    rank_counts = torch.tensor([int(parameter.grad is not None) for parameter in parameters])
    dist.all_reduce(rank_counts)
    gradients = []
    for parameter, rank_count in zip(parameters, rank_counts.tolist(), strict=True):
        if rank_count:
            if parameter.grad is None:
                parameter.grad = torch.zeros_like(parameter)
            gradients.append(parameter.grad)
    flat_gradients = torch.cat([gradient.flatten() for gradient in gradients])
    dist.all_reduce(flat_gradients.div_(get_world_size()))
    means = flat_gradients.split([gradient.numel() for gradient in gradients])
    for gradient, mean in zip(gradients, means, strict=True):
        # Copying preserves the parameter's memory format, which fused Adam requires.
        gradient.copy_(mean.view(gradient.shape))
