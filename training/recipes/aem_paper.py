"""The recipe of AEM as published (equations 5 to 14), except for the identity loss's scale."""

from typing import override

import numpy as np
import torch.nn.functional as F
from torch import nn

from engine.models.aem.paper import AGE_GROUPS, WIDTHS, PaperAem
from engine.models.face_analyzer import ANALYZER_INPUT_PX
from engine.rendering.tensor_ops import downsample_2x, mask_invalid_pixels
from training.config.recipes import PaperAemConfig
from training.data.samplers import GroupPairSampler
from training.discriminators.wasserstein import (
    AgeDiscriminator,
    Decoupler,
    compute_confusion_loss,
    compute_discriminator_loss,
    compute_gradient_penalty,
    compute_group_loss,
)
from training.losses.attributes import compute_identity_loss
from training.recipes.adversarial import DISCRIMINATOR_LOSS_NAME, AdversarialRecipe
from training.recipes.base import Losses, TrainingContext


class PaperAemRecipe(AdversarialRecipe[PaperAem]):
    config: PaperAemConfig

    def __init__(self, context: TrainingContext) -> None:
        sampler = GroupPairSampler(context.training_faces, AGE_GROUPS)
        self.discriminator = AgeDiscriminator(
            WIDTHS, ANALYZER_INPUT_PX, len(AGE_GROUPS), has_norm=True
        )
        self.decoupler = Decoupler(WIDTHS[-1] * 4 * 4, 512, len(AGE_GROUPS))
        super().__init__(
            context,
            generator=PaperAem(context.run_config.ablations),
            discriminator=nn.ModuleList([self.discriminator, self.decoupler]),
            betas=(0.9, 0.999),
        )
        self._loader = self.create_loader(sampler)

    @override
    def train_step(self, step: int, fraction: float, rng: np.random.Generator) -> Losses:
        device = self.device.torch_device
        generator = self.generator
        has_decoupler = "decoupler" not in self.run_config.ablations
        batch = self._loader.get_batch(step)
        source = batch.source.to_device(device)
        source_codes, target_codes = batch.group_codes.to(device, non_blocking=True)
        source_frames = source.to_masked_half_size()
        # The paper's pixel range, which the discriminator takes, is [-1, 1].
        real_inputs = batch.real.to_device(device).to_masked_half_size() * 2 - 1

        with self.device.autocast():
            latent = generator.encode(source.frames, source.valid_mask)
            invariant_features = generator.age_remover(latent.features, source_codes)
            aged_features = generator.age_injector(invariant_features, target_codes)
            fake_frames = mask_invalid_pixels(
                generator.decode_features(aged_features), downsample_2x(source.valid_mask)
            )
            fake_inputs = fake_frames * 2 - 1
            real_scores, real_group_logits = self.discriminator(real_inputs)
            fake_scores, _ = self.discriminator(fake_inputs.detach())
            real_group_loss = compute_group_loss(real_group_logits, target_codes)
            discriminator_loss = (
                compute_discriminator_loss(real_scores, fake_scores)
                + compute_gradient_penalty(self.discriminator, real_inputs, fake_inputs)
                + self.config.discriminator_group_weight * real_group_loss
            )
            if has_decoupler:
                source_logits = self.decoupler(invariant_features.detach())
                decoupler_loss = F.cross_entropy(source_logits, source_codes)
                discriminator_loss = discriminator_loss + decoupler_loss
        self.update_discriminator(discriminator_loss)

        with self.device.autocast():
            fake_scores, fake_group_logits = self.discriminator(fake_inputs)
            losses = {
                "adversarial": -fake_scores.mean(),
                "group": compute_group_loss(fake_group_logits, target_codes),
                "reconstruction": 2 * F.l1_loss(latent.reconstruction, source_frames),
                "identity": compute_identity_loss(
                    self.feature_extractor.embed_identity(fake_frames),
                    self.feature_extractor.embed_identity(source_frames),
                ),
            }
            if has_decoupler:
                source_logits = self.decoupler(invariant_features)
                losses["confusion"] = compute_confusion_loss(source_logits, source_codes)
        self.update_generator(losses, step)
        return losses | {DISCRIMINATOR_LOSS_NAME: discriminator_loss}
