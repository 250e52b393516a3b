"""Counting, on the CPU, of the operations that would transfer data to or from a GPU."""

import traceback
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

aten = torch.ops.aten
_DOWNLOAD_METHODS = {
    *(Tensor.cpu, Tensor.tolist, Tensor.item),
    *(Tensor.__bool__, Tensor.__float__, Tensor.__int__, Tensor.__index__),
}
_FACTORIES = {torch.arange, torch.linspace, torch.eye, torch.zeros, torch.ones, torch.full}
_DYNAMIC_SHAPE_OPERATORS = {aten.nonzero, aten.masked_select, aten._unique2}
_TORCH_DIRECTORY = str(Path(torch.__file__).parent)


@dataclass
class TransferCounts:
    """Each counter is keyed by the calling function, as `file.py:function_name`."""

    downloads: Counter = field(default_factory=Counter)
    """Reads of a tensor's values. They synchronize."""
    blocking_uploads: Counter = field(default_factory=Counter)
    """Tensors created on the host, other than by `upload_array`. Their copies synchronize."""
    async_uploads: Counter = field(default_factory=Counter)
    """Calls of `upload_array`."""


@contextmanager
def count_transfers():
    counts = TransferCounts()
    with _FunctionCounter(counts), _OperatorCounter(counts):
        yield counts


def _get_caller_name():
    return next(
        f"{Path(frame.f_code.co_filename).name}:{frame.f_code.co_name}"
        for frame, _ in traceback.walk_stack(None)
        if not frame.f_code.co_filename.startswith((__file__, _TORCH_DIRECTORY))
    )


class _FunctionCounter(TorchFunctionMode):
    """Counts the calls that reach no operator on the CPU."""

    def __init__(self, counts):
        super().__init__()
        self.counts = counts

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        if function in _DOWNLOAD_METHODS:
            self.counts.downloads[_get_caller_name()] += 1
        elif function in _FACTORIES and kwargs.get("device") is None:
            self.counts.blocking_uploads[_get_caller_name()] += 1
        elif function is Tensor.to and kwargs.get("non_blocking"):
            self.counts.async_uploads[_get_caller_name()] += 1
        return function(*args, **kwargs)


class _OperatorCounter(TorchDispatchMode):
    def __init__(self, counts):
        super().__init__()
        self.counts = counts

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        packet = operator.overloadpacket
        has_mask_index = packet is aten.index and any(
            index is not None and index.dtype == torch.bool for index in args[1]
        )
        if packet in _DYNAMIC_SHAPE_OPERATORS or has_mask_index:
            self.counts.downloads[_get_caller_name()] += 1
        # Every tensor from Python or NumPy data passes through lift_fresh, list indices included.
        elif packet is aten.lift_fresh and args[0].ndim:
            caller_name = _get_caller_name()
            if caller_name != "transfers.py:upload_array":
                self.counts.blocking_uploads[caller_name] += 1
        return operator(*args, **(kwargs or {}))
