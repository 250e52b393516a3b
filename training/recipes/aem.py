"""The recipe of AEM's `tuned` preset. All losses are computed at half resolution or less."""

import math
from typing import override

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from engine.ages import KNOT_AGES
from engine.models.aem.tuned import LATENT_SHAPE, TunedAem
from engine.models.face_analyzer import FEATURE_CHANNELS, FaceAttributes
from engine.models.layers import normalize_rms
from training.config.recipes import TunedAemConfig
from training.data.samplers import AgePairSampler
from training.discriminators.wasserstein import (
    AgeDiscriminator,
    Decoupler,
    compute_confusion_loss,
    compute_discriminator_loss,
    compute_gradient_penalty,
    compute_group_loss,
)
from training.losses.attributes import (
    compute_age_loss,
    compute_apparent_age_offset,
    compute_identity_loss,
    compute_sex_loss,
)
from training.losses.editing import apply_edit, create_random_flip_shift
from training.losses.regularization import compute_regularization_losses
from training.recipes.adversarial import AdversarialRecipe, compute_rate_factor
from training.recipes.base import Losses, TrainingContext

_DISCRIMINATOR_GROUP_WEIGHT = 10  # The paper's λ1.


class TunedAemRecipe(AdversarialRecipe[TunedAem]):
    config: TunedAemConfig

    def __init__(self, context: TrainingContext) -> None:
        self.discriminator = AgeDiscriminator(
            (FEATURE_CHANNELS[1], 96, 96), input_size=12, group_count=len(KNOT_AGES), has_norm=False
        )
        self.decoupler = Decoupler(math.prod(LATENT_SHAPE), 128, len(KNOT_AGES))
        super().__init__(
            context,
            generator=TunedAem(context.run_config.ablations),
            discriminator=nn.ModuleList([self.discriminator, self.decoupler]),
            betas=(0.5, 0.99),
        )
        sampler = AgePairSampler(
            self.training_faces,
            self.config.older_target_probability,
            self.run_config.age_group_starts,
        )
        self._loader = self.create_loader(sampler)

    @override
    def train_step(self, step: int, fraction: float, rng: np.random.Generator) -> Losses:
        device = self.device.torch_device
        batch = self._loader.get_batch(step)
        source = batch.source.to_device(device)
        real = batch.real.to_device(device)
        condition = batch.condition
        source_codes, target_codes = condition.encode_ages(device)
        with self.device.autocast():
            latent = self.generator.encode(source.frames, source.valid_mask)
            invariant_features = self.generator.remove_age(latent, condition)
            prior_edit, edit = self.generator.decode_age_invariant(
                latent, invariant_features, condition
            )
            reconstruction, _ = self.generator.decode_features(latent.features)
        flip_shift = create_random_flip_shift(rng)
        fake_frames = flip_shift(apply_edit(source, edit, is_half_size=True))
        losses = compute_regularization_losses(
            source, latent.face, edit, prior_edit, condition, self.loss_weights
        )

        with self.device.autocast():
            fake_attributes = self.face_analyzer(fake_frames)
            real_attributes = self.face_analyzer(flip_shift(real.to_masked_half_size()))
            fake_features = _crop_face_features(fake_attributes)
            real_features = _crop_face_features(real_attributes)
            fake_scores, fake_group_logits = self.discriminator(fake_features)
            real_scores, real_group_logits = self.discriminator(real_features)
            discriminator_loss = (
                compute_discriminator_loss(real_scores, fake_scores)
                + _DISCRIMINATOR_GROUP_WEIGHT * compute_group_loss(real_group_logits, target_codes)
                + compute_gradient_penalty(self.discriminator, real_features, fake_features)
            )
            with torch.no_grad():
                source_frames = flip_shift(source.to_masked_half_size())
                source_embeddings = self.feature_extractor.embed_identity(source_frames)
            fake_embeddings = self.feature_extractor.embed_identity(fake_frames, fake_attributes)
            losses["adversarial"] = -fake_scores.mean()
            losses["group"] = compute_group_loss(fake_group_logits, target_codes)
            losses["reconstruction"] = F.l1_loss(reconstruction, latent.relative_tones)
            losses["identity"] = compute_identity_loss(fake_embeddings, source_embeddings)
            if "decoupler" not in self.run_config.ablations:
                source_logits = self.decoupler(invariant_features)
                losses["confusion"] = compute_confusion_loss(source_logits, source_codes)
                decoupler_loss = F.cross_entropy(source_logits.float(), source_codes)
                discriminator_loss = discriminator_loss + decoupler_loss
        age_offset = compute_apparent_age_offset(self.face_analyzer, latent.face.log_age, condition)
        losses["age"] = compute_age_loss(
            fake_attributes.log_age, self.face_analyzer.typical_log_age, age_offset, condition
        )
        losses["sex"] = compute_sex_loss(fake_attributes, condition)
        rate_factor = compute_rate_factor(self.config, step, fraction)
        return self.update_simultaneously(losses, discriminator_loss, step, rate_factor)


def _crop_face_features(attributes: FaceAttributes) -> Tensor:
    """Return the discriminator's input: the central 12×12 of the 16×16 feature map."""
    return normalize_rms(attributes.features[1][:, :, 2:14, 2:14])
