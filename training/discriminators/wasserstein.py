"""AEM's WGAN-GP discriminator, its latent age classifier and their losses (equations 5 to 10)."""

from collections.abc import Sequence
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

_GRADIENT_PENALTY_WEIGHT = 10  # From the WGAN-GP paper; the AEM paper gives no value.


class AgeDiscriminator(nn.Module):
    """Stride-2 convolutions, then linear heads for the Wasserstein score and the age group."""

    def __init__(
        self, channels: Sequence[int], input_size: int, group_count: int, *, has_norm: bool
    ) -> None:
        super().__init__()
        self.body = nn.Sequential()
        for in_channels, out_channels in pairwise(channels):
            norm = nn.InstanceNorm2d(out_channels) if has_norm else nn.Identity()
            conv = nn.Conv2d(in_channels, out_channels, 4, 2, 1)
            self.body.extend([conv, norm, nn.LeakyReLU(0.2)])
        output_size = input_size // 2 ** (len(channels) - 1)
        feature_count = channels[-1] * output_size**2
        self.score_linear = nn.Linear(feature_count, 1)
        self.group_linear = nn.Linear(feature_count, group_count)

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """Return the scores, (N,), and the age-group logits, (N, group_count)."""
        features = self.body(inputs).flatten(1)
        return self.score_linear(features)[:, 0].float(), self.group_linear(features).float()


class Decoupler(nn.Sequential):
    """A five-layer MLP that predicts the age group from the first editing module's output."""

    def __init__(self, input_size: int, hidden_size: int, group_count: int) -> None:
        super().__init__(nn.Flatten())
        sizes = (input_size, hidden_size, hidden_size, hidden_size // 2, hidden_size // 4)
        for in_features, out_features in pairwise(sizes):
            self.extend([nn.Linear(in_features, out_features), nn.LeakyReLU(0.2)])
        self.append(nn.Linear(sizes[-1], group_count))


def compute_gradient_penalty(
    discriminator: AgeDiscriminator, real_inputs: Tensor, fake_inputs: Tensor
) -> Tensor:
    weights = torch.rand(len(real_inputs), 1, 1, 1, device=real_inputs.device)
    interpolated = real_inputs.detach().float().lerp(fake_inputs.detach().float(), weights)
    scores, _ = discriminator(interpolated.requires_grad_())
    (gradients,) = torch.autograd.grad(scores.sum(), interpolated, create_graph=True)
    gradient_norms = (gradients.flatten(1).square().sum(dim=1) + 1e-12).sqrt()
    return _GRADIENT_PENALTY_WEIGHT * (gradient_norms - 1).square().mean()


def compute_discriminator_loss(real_scores: Tensor, fake_scores: Tensor) -> Tensor:
    return fake_scores.mean() - real_scores.mean()


def compute_group_loss(logits: Tensor, group_codes: Tensor) -> Tensor:
    """Return the binary cross-entropy, summed over the groups (equations 9 and 10)."""
    total = F.binary_cross_entropy_with_logits(logits.float(), group_codes, reduction="sum")
    return total / len(logits)


def compute_confusion_loss(logits: Tensor, group_codes: Tensor) -> Tensor:
    """Return -log of the probability that the decoupler predicts a wrong group (equation 8)."""
    true_group_probability = (logits.float().softmax(dim=1) * group_codes).sum(dim=1)
    return -(1 - true_group_probability + 1e-6).log().mean()
