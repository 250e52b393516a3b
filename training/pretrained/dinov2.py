"""DINOv2-small, downloaded from Hugging Face, for feature losses and segmentation labels."""

from torch import Tensor, nn

from engine.devices import Device
from engine.errors import UserError
from engine.transfers import get_constant

CHANNELS = 384
PATCH_PX = 14
_MODEL_ID = "facebook/dinov2-small"
_IMAGENET_MEAN = (0.485, 0.456, 0.406)
_IMAGENET_STD = (0.229, 0.224, 0.225)


def load_dinov2(device: Device) -> nn.Module:
    try:
        from transformers import AutoModel  # An optional dependency.

        # At these token counts, eager attention is three times as fast as SDPA on a CPU.
        encoder: nn.Module = AutoModel.from_pretrained(_MODEL_ID, attn_implementation="eager")
    except ImportError as error:
        raise UserError(
            'DINOv2 requires the transformers package. In a clone, run pip install ".[guide]".'
        ) from error
    except OSError as error:
        raise UserError(
            f"{_MODEL_ID} could not be downloaded. Check the network connection."
        ) from error
    return encoder.to(device.torch_device, device.dtype).eval().requires_grad_(False)


def extract_hidden_states(encoder: nn.Module, images: Tensor) -> list[Tensor]:
    """Return the embedding and the 12 layer outputs, each (N, 1 + patch_count, CHANNELS)."""
    mean, std = (
        get_constant(values, images.device, images.dtype)[:, None, None]
        for values in (_IMAGENET_MEAN, _IMAGENET_STD)
    )
    return list(encoder((images - mean) / std, output_hidden_states=True).hidden_states)
