"""An LRU cache of the models that are loaded on one device."""

from functools import cached_property, lru_cache, partial

from engine.devices import Device
from engine.models.face_analyzer import FaceAnalyzer
from engine.models.layers import move_to_device
from engine.models.quantization import quantize_layers
from engine.models.registry import LoadedModel, load_face_analyzer, load_model

MAX_CACHED_MODELS = 6


class ModelCache:
    def __init__(self, device: Device) -> None:
        self.device = device
        # Caching a bound method would create a reference cycle, which delays freeing GPU memory.
        self._load_cached = lru_cache(MAX_CACHED_MODELS)(partial(_load_onto_device, device))

    def get_model(self, name: str) -> LoadedModel:
        """Return the model for a shipped model's name or a file path, loading it on first use."""
        return self._load_cached(name)

    @cached_property
    def face_analyzer(self) -> FaceAnalyzer:
        analyzer = load_face_analyzer()
        move_to_device(analyzer, self.device.torch_device)
        return analyzer


def _load_onto_device(device: Device, name: str) -> LoadedModel:
    model = load_model(name)
    model.generator.fold_layers()
    model.generator.set_dtype(device.dtype)
    move_to_device(model.generator, device.torch_device)
    if device.uses_int8:
        quantize_layers(model.generator, model.generator.get_quantizable_layers())
    return model
