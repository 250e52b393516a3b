"""The recipe of CAIN-GAN as published (equations 9 to 11)."""

from typing import override

import numpy as np
import torch.nn.functional as F
from torch import Tensor

from engine.models.cain.paper import AGE_GROUPS, PaperCain
from engine.rendering.tensor_ops import mask_invalid_pixels
from training.config.recipes import PaperCainConfig
from training.data.samplers import GroupPairSampler
from training.discriminators.slope import PaperDiscriminator
from training.recipes.adversarial import DISCRIMINATOR_LOSS_NAME, AdversarialRecipe
from training.recipes.base import Losses, TrainingContext


def compute_discriminator_loss(
    real_scores: Tensor, mismatch_scores: Tensor, fake_scores: Tensor
) -> Tensor:
    """Return the least-squares loss. `mismatch_scores` are of real faces with a wrong group."""
    negative_loss = mismatch_scores.square().mean() + fake_scores.square().mean()
    return (real_scores - 1).square().mean() + negative_loss / 2


def compute_generator_loss(fake_scores: Tensor) -> Tensor:
    return (fake_scores - 1).square().mean()


class PaperCainRecipe(AdversarialRecipe[PaperCain]):
    config: PaperCainConfig

    def __init__(self, context: TrainingContext) -> None:
        sampler = GroupPairSampler(context.training_faces, AGE_GROUPS)
        ablations = context.run_config.ablations
        self.discriminator = PaperDiscriminator(len(AGE_GROUPS), ablations)
        super().__init__(context, PaperCain(ablations), self.discriminator, betas=(0.5, 0.999))
        self._loader = self.create_loader(sampler)

    @override
    def train_step(self, step: int, fraction: float, rng: np.random.Generator) -> Losses:
        device = self.device.torch_device
        batch = self._loader.get_batch(step)
        source = batch.source.to_device(device)
        real = batch.real.to_device(device)
        source_codes, target_codes = batch.group_codes.to(device, non_blocking=True)
        source_frames = mask_invalid_pixels(source.frames, source.valid_mask)
        real_frames = mask_invalid_pixels(real.frames, real.valid_mask)
        rate_factor = 1 - fraction * (1 - self.config.final_learning_rate_factor)

        with self.device.autocast():
            fake_frames = self._translate_frames(source_frames, source.valid_mask, target_codes)
            discriminator_loss = compute_discriminator_loss(
                real_scores=self.discriminator(real_frames, target_codes),
                mismatch_scores=self.discriminator(source_frames, target_codes),
                fake_scores=self.discriminator(fake_frames.detach(), target_codes),
            )
        self.update_discriminator(discriminator_loss, rate_factor)

        with self.device.autocast():
            fake_scores = self.discriminator(fake_frames, target_codes)
            cycled_frames = self._translate_frames(fake_frames, source.valid_mask, source_codes)
        losses = {
            "adversarial": compute_generator_loss(fake_scores),
            "cycle": 2 * F.l1_loss(cycled_frames, source_frames),  # The paper's range is [-1, 1].
        }
        self.update_generator(losses, step, rate_factor)
        return losses | {DISCRIMINATOR_LOSS_NAME: discriminator_loss}

    def _translate_frames(self, frames: Tensor, valid_mask: Tensor, group_codes: Tensor) -> Tensor:
        latent = self.generator.encode(frames, valid_mask)
        return mask_invalid_pixels(self.generator.decode_features(latent, group_codes), valid_mask)
