"""The recipe of MUNIT's `tuned` preset. The face analyzer's input is the face region alone."""

from typing import override

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils import parametrize

from engine.models.face_analyzer import ANALYZER_INPUT_PX, FaceAttributes
from engine.models.munit.tuned import TunedMunit
from engine.rendering.tensor_ops import downsample_2x, mask_invalid_pixels
from training.config.recipes import TunedMunitConfig
from training.data.samplers import SexPairSampler
from training.discriminators.patch import (
    FeaturePatchDiscriminator,
    compute_discriminator_loss,
    compute_generator_loss,
)
from training.losses.attributes import LOG_AGE_HUBER_BETA
from training.losses.editing import apply_edit, create_random_flip_shift
from training.losses.regularization import compute_regularization_losses
from training.losses.style import StyleEstimator
from training.recipes.adversarial import AdversarialRecipe, compute_rate_factor
from training.recipes.base import Losses, TrainingContext
from training.recipes.translation import translate_batch

_MAX_STYLE_REFERENCE_FACES = 240
_ENCODE_BATCH_SIZE = 8
_SEX_LOGIT_MARGIN = 1.5


class TunedMunitRecipe(AdversarialRecipe[TunedMunit]):
    config: TunedMunitConfig

    def __init__(self, context: TrainingContext) -> None:
        self._sampler = SexPairSampler(context.training_faces)
        self.discriminators = nn.ModuleList(FeaturePatchDiscriminator() for _ in range(2))
        generator = TunedMunit(context.run_config.ablations)
        super().__init__(context, generator, self.discriminators, betas=(0.0, 0.99))
        self._loader = self.create_loader(self._sampler)

    @override
    def prepare_training(self) -> None:
        face_count = min(len(self.training_faces), _MAX_STYLE_REFERENCE_FACES)
        batch = self._sampler.sample_batch(face_count + face_count % 2, np.random.default_rng(0), 0)
        reference = batch.source.to_device(self.device.torch_device)
        with self.device.autocast():
            latents = map(
                self.generator.encode,
                reference.frames.split(_ENCODE_BATCH_SIZE),
                reference.valid_mask.split(_ENCODE_BATCH_SIZE),
            )
            reference_inputs = torch.cat([latent.encoder_input for latent in latents])
        self._style_estimator = StyleEstimator(reference_inputs)

    @override
    def train_step(self, step: int, fraction: float, rng: np.random.Generator) -> Losses:
        device = self.device.torch_device
        batch = self._loader.get_batch(step)
        source = batch.source.to_device(device)
        with self.device.autocast():
            latent = self.generator.encode(source.frames, source.valid_mask)
            translation = translate_batch(self.generator, latent)
        prior_edit, edit = self.generator.create_edit_with_prior(
            latent, translation.decoder_output, batch.condition
        )
        face_mask = _sample_face_mask(rng, device)
        flip_shift = create_random_flip_shift(rng)
        fake_frames = mask_invalid_pixels(apply_edit(source, edit, is_half_size=True), face_mask)
        real_frames = mask_invalid_pixels(
            downsample_2x(source.frames), downsample_2x(source.valid_mask) * face_mask
        )

        with self.device.autocast(), parametrize.cached():
            fake_attributes = self.face_analyzer(flip_shift(fake_frames))
            real_attributes = self.face_analyzer(flip_shift(real_frames))
            real_logits = self._compute_logits(real_attributes, is_translated=False)
            fake_logits = self._compute_logits(fake_attributes, is_translated=True)
        real_styles = self._style_estimator.estimate_styles(latent.encoder_input)
        fake_styles = self._style_estimator.estimate_styles(
            translation.translated_input, is_translated=True
        )
        target_signs = 1 - 2 * batch.condition.get_sex_indices(device)  # +1 if the target is male.
        losses = translation.losses | compute_regularization_losses(
            source, latent.face, edit, prior_edit, batch.condition, self.loss_weights
        )
        # The edit is a residual, so without this normalization the content code collapses to 0.
        content_std = translation.source_contents.std(dim=0).mean() + 1e-3
        losses |= {
            "content": losses["content"] / content_std,
            "adversarial": compute_generator_loss(fake_logits),
            "style_read": F.l1_loss(translation.source_styles, real_styles),
            "style_drawn": F.l1_loss(fake_styles, translation.target_styles),
            "sex": F.softplus(_SEX_LOGIT_MARGIN - target_signs * fake_attributes.male_logit).mean(),
            "age": F.smooth_l1_loss(
                fake_attributes.log_age, real_attributes.log_age, beta=LOG_AGE_HUBER_BETA
            ),
        }
        discriminator_loss = compute_discriminator_loss(real_logits, fake_logits)
        rate_factor = compute_rate_factor(self.config, step, fraction)
        return self.update_simultaneously(losses, discriminator_loss, step, rate_factor)

    def _compute_logits(self, attributes: FaceAttributes, *, is_translated: bool) -> Tensor:
        """Score each half of the batch with the discriminator of the sex that it shows."""
        discriminators = self.discriminators[::-1] if is_translated else self.discriminators
        features_32, features_16, _ = attributes.features
        halves = zip(discriminators, features_32.chunk(2), features_16.chunk(2), strict=True)
        return torch.cat([discriminator(*features) for discriminator, *features in halves])


def _sample_face_mask(rng: np.random.Generator, device: torch.device) -> Tensor:
    """Return a random rectangle that excludes the hair, which predicts sex but is not edited."""
    mask = torch.zeros(1, 1, ANALYZER_INPUT_PX, ANALYZER_INPUT_PX, device=device)
    top, bottom, margin = rng.integers((28, 108, 28), (42, 118, 36))
    mask[:, :, top:bottom, margin:-margin] = 1
    return mask
