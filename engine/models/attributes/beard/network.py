"""The classifier that finds facial hair in a canonical face."""

from typing import override

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from engine.models.attributes.beard.registration import CHEEK_REGION
from engine.models.attributes.beard.skin_model import LOG_OFFSET
from engine.rendering.tensor_ops import blur_binomial, compute_luma, downsample_2x

NETWORK_PREFIX = "network."
_CHANNELS = 16


def compute_features(images: Tensor, residuals: Tensor, tables: dict[str, Tensor]) -> Tensor:
    """Return the input (N, 7, 80, 80) from canonical `images` and the skin model's `residuals`."""
    log_luma = (compute_luma(images) + LOG_OFFSET).log()
    texture = (log_luma - blur_binomial(log_luma)).abs().clamp(max=0.1)
    cheek_texture = texture[:, :, *CHEEK_REGION].mean(dim=(2, 3), keepdim=True)
    texture = downsample_2x(texture) + 0.003
    luma = compute_luma(residuals)
    features = [
        2 * luma.tanh(),
        2 * (5 * (residuals - luma)[:, ::2]).tanh(),
        (60 * texture).log(),
        (texture / (cheek_texture + 0.003)).log(),
        downsample_2x(tables["density"]).expand(len(images), -1, -1, -1),
    ]
    return torch.cat(features, dim=1)


class HairClassifier(nn.Module):
    """Its receptive field of 16 px keeps it from inferring a whole beard from a moustache."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Conv2d(7, _CHANNELS, 4, stride=2, padding=1)
        self.hidden = nn.Conv2d(_CHANNELS, _CHANNELS, 3, padding=1)
        self.head = nn.Conv2d(_CHANNELS, 1, 1)

    @override
    def forward(self, features: Tensor) -> Tensor:
        """Return the probability of facial hair, (N, 1, 40, 40)."""
        hidden = F.relu(self.stem(features))
        return torch.sigmoid(3 * self.head(hidden + F.relu(self.hidden(hidden))))
