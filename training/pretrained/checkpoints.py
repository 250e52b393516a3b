"""Restricted loading of a state dict in either `torch.save` format.

torch 2.16 rejects pre-1.6 (non-zip) checkpoints under `weights_only=True`, so this module gives
`torch.load` its own restricted unpickler. That does not make untrusted files safe, because torch
does not validate the storages of a legacy file: verify the hash of the content first.
"""

import io
import pickle
from types import ModuleType
from typing import Any, BinaryIO, override

import torch
from torch import Tensor

# torch resolves storage types itself, without calling `find_class`.
_ALLOWED_GLOBALS = {
    ("collections", "OrderedDict"),
    ("torch._utils", "_rebuild_parameter"),
    ("torch._utils", "_rebuild_tensor_v2"),
}


class _StateDictUnpickler(pickle.Unpickler):
    @override
    def find_class(self, module_name: str, global_name: str) -> Any:
        if (module_name, global_name) not in _ALLOWED_GLOBALS:
            raise pickle.UnpicklingError(
                f"the global {module_name}.{global_name} is not allowed in a state dict"
            )
        return super().find_class(module_name, global_name)


class _RestrictedPickleModule(ModuleType):
    """The part of the `pickle` interface that `torch.load` uses."""

    Unpickler = _StateDictUnpickler

    def load(self, file: BinaryIO, **options: Any) -> Any:
        return _StateDictUnpickler(file, **options).load()


def deserialize_state_dict(content: bytes) -> dict[str, Tensor]:
    """Return the tensors in `content` on the CPU. Raise UnpicklingError for other classes."""
    state_dict: dict[str, Tensor] = torch.load(
        io.BytesIO(content),
        map_location="cpu",
        pickle_module=_RestrictedPickleModule("restricted_pickle"),
        weights_only=False,
    )
    return state_dict
