import errno

import pytest
import torch

from engine.devices import is_out_of_memory
from engine.errors import UserError

OUT_OF_MEMORY_ERRORS = {
    "linux_allocator": RuntimeError(
        "[enforce fail at alloc_cpu.cpp:127] err == 0. DefaultCPUAllocator: can't allocate "
        "memory: you tried to allocate 4000000000000 bytes. Error code 12 (Cannot allocate memory)"
    ),
    "windows_allocator": RuntimeError(
        "[enforce fail at alloc_cpu.cpp:121] data. DefaultCPUAllocator: not enough memory: "
        "you tried to allocate 4000000000000 bytes."
    ),
    "cuda_allocator": torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB."),
    "cuda_runtime": RuntimeError("CUDA error: out of memory"),
    "python": MemoryError(),
    "enomem": OSError(errno.ENOMEM, "Cannot allocate memory"),
}
UNRELATED_ERRORS = {
    "shape_mismatch": RuntimeError("mat1 and mat2 shapes cannot be multiplied (1x2 and 3x4)"),
    "cuda_illegal_access": RuntimeError("CUDA error: an illegal memory access was encountered"),
    "disk_full": OSError(errno.ENOSPC, "No space left on device"),
    "phrase_in_path": FileNotFoundError(errno.ENOENT, "No such file", "allocate memory.jpg"),
    "phrase_in_user_error": UserError("not enough memory.jpg is empty."),
    "interrupt": KeyboardInterrupt(),
}


@pytest.mark.parametrize("name", OUT_OF_MEMORY_ERRORS)
def test_allocation_failure_is_out_of_memory(name):
    assert is_out_of_memory(OUT_OF_MEMORY_ERRORS[name])


@pytest.mark.parametrize("name", UNRELATED_ERRORS)
def test_unrelated_error_is_not_out_of_memory(name):
    assert not is_out_of_memory(UNRELATED_ERRORS[name])


def test_error_from_installed_cpu_allocator_is_out_of_memory():
    with pytest.raises(RuntimeError) as exception_info:
        torch.empty(2**60, dtype=torch.uint8)  # Exceeds the address space, so it fails at once.
    assert is_out_of_memory(exception_info.value)
