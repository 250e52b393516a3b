"""Selection of the compute device and its dtype, and detection of out-of-memory errors."""

import errno
import os
import platform
from dataclasses import dataclass, replace
from typing import Literal, Self, override

import cv2
import numpy as np
import PIL
import psutil
import torch

from engine.errors import UserError

type DeviceChoice = Literal["auto", "cpu", "cuda"]

# Allocation failures that torch raises as RuntimeError rather than as OutOfMemoryError.
_OUT_OF_MEMORY_MESSAGES = (
    "allocate memory",  # The CPU allocator and mmap, on Linux and macOS.
    "DefaultCPUAllocator: not enough memory",  # The CPU allocator, on Windows.
    "CUDA error: out of memory",  # The CUDA runtime, outside the caching allocator.
)


@dataclass(frozen=True)
class Device:
    torch_device: torch.device
    dtype: torch.dtype
    name: str
    fallback_reason: str = ""
    """The reason that the CPU was selected instead of CUDA, if CUDA was tried."""
    uses_int8: bool = False
    """Whether inference computes `Generator.get_quantizable_layers` in int8."""

    @property
    def precision_name(self) -> str:
        dtype_name = str(self.dtype).removeprefix("torch.")
        return f"{dtype_name} and int8" if self.uses_int8 else dtype_name

    def with_dtype(self, dtype: torch.dtype) -> Self:
        """Return this device with all layers in `dtype`."""
        return replace(self, dtype=dtype, uses_int8=False)

    @override
    def __str__(self) -> str:
        description = f"{self.name}, {self.precision_name}"
        return f"{description} ({self.fallback_reason})" if self.fallback_reason else description

    def describe_environment(self) -> str:
        """Return what affects rounding besides the device and its dtype, on one line."""
        processor_name = torch.cpu.get_capabilities().get("cpu_name") or platform.machine()
        parts = [
            f"{platform.system()} on {processor_name}",
            f"instruction set {torch.backends.cpu.get_cpu_capability()}",
            f"thread count {torch.get_num_threads()}",
            f"PyTorch {torch.__version__}",
            f"OpenCV {cv2.__version__}",
            f"NumPy {np.__version__}",
            f"Pillow {PIL.__version__}",
        ]
        if self.torch_device.type == "cuda":
            parts.append(f"CUDA {torch.version.cuda}")
        return ", ".join(parts)

    def get_total_gigabytes(self) -> float:
        if self.torch_device.type == "cuda":
            return torch.cuda.mem_get_info(self.torch_device)[1] / 1e9
        return psutil.virtual_memory().total / 1e9

    def get_used_megabytes(self) -> float:
        if self.torch_device.type == "cuda":
            return torch.cuda.memory_reserved(self.torch_device) / 1e6
        # Shared pages are excluded, because they include the memory-mapped aligned-face cache.
        memory_info = psutil.Process().memory_info()
        return float(memory_info.rss - getattr(memory_info, "shared", 0)) / 1e6

    def autocast(self) -> torch.autocast:
        """Return a bfloat16 autocast context for training; float16 would need loss scaling."""
        is_enabled = self.dtype != torch.float32
        if self.torch_device.type == "cuda":
            is_enabled &= torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.autocast(self.torch_device.type, torch.bfloat16, enabled=is_enabled)


def is_out_of_memory(error: BaseException) -> bool:
    """Return whether `error` is a failed host or CUDA memory allocation."""
    if isinstance(error, MemoryError | torch.OutOfMemoryError):
        return True
    if isinstance(error, cv2.error):
        return bool(error.code == cv2.Error.StsNoMem)
    if isinstance(error, OSError):
        return error.errno == errno.ENOMEM
    return isinstance(error, RuntimeError) and any(
        message in str(error) for message in _OUT_OF_MEMORY_MESSAGES
    )


def get_cpu_device(fallback_reason: str = "") -> Device:
    # Without these instruction sets bfloat16 is emulated, several times slower than float32.
    capabilities = torch.cpu.get_capabilities()
    has_native_bfloat16 = capabilities.get("amx_bf16") or capabilities.get("avx512_bf16")
    if torch.backends.cpu.get_cpu_capability() == "AVX2":  # Also under ATEN_CPU_CAPABILITY=avx2.
        has_native_bfloat16 = False
    dtype = torch.bfloat16 if has_native_bfloat16 else torch.float32
    has_int8_kernels = bool(capabilities.get("avx2")) and torch.backends.mkldnn.is_available()
    uses_int8 = has_int8_kernels and not has_native_bfloat16
    return Device(torch.device("cpu"), dtype, "CPU", fallback_reason, uses_int8)


def select_device(choice: DeviceChoice = "auto") -> Device:
    """Return the requested device. "auto" falls back to the CPU if CUDA cannot be initialized."""
    if choice == "cpu":
        return get_cpu_device()
    try:
        return _initialize_cuda_device()
    except RuntimeError as error:
        reason = str(error).strip().splitlines()[0]
        if choice == "cuda":
            raise UserError(f"CUDA cannot be used: {reason}. Use --device cpu.") from error
        return get_cpu_device(reason)


def _initialize_cuda_device() -> Device:
    """Initialize this process's CUDA device and return it. Raise RuntimeError on failure."""
    if not torch.backends.cuda.is_built():
        raise RuntimeError("this build has no CUDA support")
    if not torch.cuda.is_available():
        raise RuntimeError("no CUDA GPU with a working driver was found")
    local_rank = int(os.environ.get("LOCAL_RANK", "0"))  # Set by torchrun.
    device = torch.device("cuda", local_rank)
    torch.cuda.set_device(device)
    # An unsupported compute capability or exhausted memory raises only when a kernel launches.
    torch.ones(1, device=device).add(1).item()
    return Device(device, torch.float16, torch.cuda.get_device_name(device))
