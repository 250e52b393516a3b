"""The recipe of MUNIT with DIN and CBAM as published (equations 4 to 8)."""

from typing import override

import numpy as np
import torch
from torch import Tensor, nn

from engine.models.munit.paper import PaperMunit
from training.data.samplers import SexPairSampler
from training.discriminators.patch import (
    PixelPatchDiscriminator,
    compute_discriminator_loss,
    compute_generator_loss,
)
from training.recipes.adversarial import DISCRIMINATOR_LOSS_NAME, AdversarialRecipe
from training.recipes.base import Losses, TrainingContext
from training.recipes.translation import translate_batch


class PaperMunitRecipe(AdversarialRecipe[PaperMunit]):
    def __init__(self, context: TrainingContext) -> None:
        sampler = SexPairSampler(context.training_faces)
        self.discriminators = nn.ModuleList(PixelPatchDiscriminator() for _ in range(2))
        generator = PaperMunit(context.run_config.ablations)
        super().__init__(context, generator, self.discriminators, betas=(0.5, 0.999))
        self._loader = self.create_loader(sampler)

    @override
    def train_step(self, step: int, fraction: float, rng: np.random.Generator) -> Losses:
        source = self._loader.get_batch(step).source.to_device(self.device.torch_device)
        with self.device.autocast():
            latent = self.generator.encode(source.frames, source.valid_mask)
            translation = translate_batch(self.generator, latent)
            # Swap the halves, so that the faces translated to female come first.
            fake_images = translation.translated_input.roll(self.config.batch_size // 2, dims=0)
            # The paper sums the two directions, which is twice their mean.
            discriminator_loss = 2 * compute_discriminator_loss(
                self._compute_logits(latent.encoder_input),
                self._compute_logits(fake_images.detach()),
            )
        self.update_discriminator(discriminator_loss)
        with self.device.autocast():
            adversarial_loss = 2 * compute_generator_loss(self._compute_logits(fake_images))
        losses = translation.losses | {"adversarial": adversarial_loss}
        self.update_generator(losses, step)
        return losses | {DISCRIMINATOR_LOSS_NAME: discriminator_loss}

    def _compute_logits(self, images: Tensor) -> Tensor:
        """Score the first half of `images` as female and the second half as male."""
        halves = zip(self.discriminators, images.chunk(2), strict=True)
        return torch.cat([discriminator(half) for discriminator, half in halves])
