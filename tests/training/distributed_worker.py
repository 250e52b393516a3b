"""Run by test_distributed.py under torchrun, with a world size of 2."""

import torch
from torch import nn

from engine.devices import get_cpu_device
from training import distributed

with distributed.join_process_group(get_cpu_device()):
    rank = distributed.get_rank()
    assert distributed.reduce_minimum(32 - 16 * rank) == 16

    torch.manual_seed(rank)
    conv = nn.Conv2d(2, 2, 2).to(memory_format=torch.channels_last)
    distributed.broadcast_module(conv)
    torch.manual_seed(0)
    assert torch.equal(conv.weight, nn.Conv2d(2, 2, 2).weight)

    inputs = torch.arange(8.0).view(1, 2, 2, 2)
    rank_one_only = nn.Parameter(torch.tensor(1.0))
    unused = nn.Parameter(torch.tensor(1.0))
    loss = conv(inputs * (1 + 2 * rank)).sum()
    if rank == 1:
        loss = loss + 6 * rank_one_only
    # Recipes run two backward passes over one graph.
    for parameters in ([conv.weight], [rank_one_only, unused, conv.bias]):
        loss.backward(inputs=parameters, retain_graph=True)
        distributed.average_gradients(parameters)
    assert torch.equal(conv.weight.grad, 2 * inputs.expand(2, -1, -1, -1))
    assert conv.weight.grad.stride() == conv.weight.stride()
    assert rank_one_only.grad.item() == 3
    assert unused.grad is None
