"""The recipe of CAIN-GAN's `tuned` preset."""

from functools import partial
from typing import override

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.utils import parametrize

from engine.ages import KNOT_AGES, SEXES, encode_age, to_log_age
from engine.models.cain.layered import LayeredCain
from engine.models.cain.tuned import TunedCain
from engine.models.face_analyzer import OTHER_CLASS
from engine.models.header import LAYERED_ARCHITECTURES
from engine.rendering.tensor_ops import downsample_2x, mask_invalid_pixels
from engine.transfers import upload_array
from training.config.recipes import TunedCainConfig
from training.data.samplers import AgePairSampler
from training.discriminators.slope import TunedDiscriminator
from training.losses.attributes import (
    compute_age_loss,
    compute_age_overshoot,
    compute_apparent_age_offset,
    compute_sex_loss,
)
from training.losses.dinov2 import MAP_SHAPES, AgeProbe, extract_dino_features, pool_to_dino_grid
from training.losses.editing import apply_edit, create_random_flip_shift
from training.losses.regularization import compute_regularization_losses
from training.pretrained.dinov2 import load_dinov2
from training.recipes.adversarial import AdversarialRecipe, compute_rate_factor
from training.recipes.base import Losses, TrainingContext

_LABEL_SIZE = len(KNOT_AGES) * (1 + len(SEXES))
_CROP_CELLS = 18  # A cell is 8 px.
_MIN_MISMATCH_LOG_AGE_GAP = 0.45  # For example, ages 25 and 34, or 55 and 72.


class TunedCainRecipe(AdversarialRecipe[TunedCain]):
    config: TunedCainConfig

    def __init__(self, context: TrainingContext) -> None:
        run_config = context.run_config
        self._dinov2 = load_dinov2(context.device) if run_config.has_dinov2_losses else None
        self.discriminator = TunedDiscriminator(
            _LABEL_SIZE, run_config.ablations, MAP_SHAPES if self._dinov2 else ()
        )
        generator_class = (
            LayeredCain if run_config.architecture == LAYERED_ARCHITECTURES["cain"] else TunedCain
        )
        generator = generator_class(run_config.ablations)
        super().__init__(context, generator, self.discriminator, betas=(0.0, 0.99))
        if self._dinov2:
            self._age_probe = AgeProbe()
            self.register_modules(probe=self._age_probe)
        sampler = AgePairSampler(
            self.training_faces, self.config.older_target_probability, run_config.age_group_starts
        )
        self._loader = self.create_loader(sampler)

    @override
    def train_step(self, step: int, fraction: float, rng: np.random.Generator) -> Losses:
        device = self.device.torch_device
        batch = self._loader.get_batch(step)
        source = batch.source.to_device(device)
        real = batch.real.to_device(device)
        condition = batch.condition
        # Real faces with another sample's target age are additional negatives.
        target_ages = np.asarray(condition.to_age)
        shuffled_ages = np.roll(target_ages, 1)
        log_age_gaps = abs(to_log_age(shuffled_ages) - to_log_age(target_ages))
        is_mismatched = log_age_gaps > _MIN_MISMATCH_LOG_AGE_GAP
        labels = _encode_labels(target_ages, np.asarray(condition.sex), device)
        shuffled_labels = _encode_labels(shuffled_ages, np.asarray(condition.sex), device)
        top, left = rng.integers((2, 4), (15, 11))
        crop = slice(top, top + _CROP_CELLS), slice(left, left + _CROP_CELLS)

        with self.device.autocast():
            latent = self.generator.encode(source.frames, source.valid_mask)
            prior_edit, edit = self.generator.decode_with_prior(latent, condition)
        flip_shift = create_random_flip_shift(rng)
        fake_frames = flip_shift(apply_edit(source, edit))
        real_frames = flip_shift(mask_invalid_pixels(real.frames, real.valid_mask))
        with self.device.autocast(), parametrize.cached():
            real_maps = [*self.face_analyzer(downsample_2x(real_frames)).features]
            fake_attributes = self.face_analyzer(downsample_2x(fake_frames))
            fake_maps = [*fake_attributes.features]
            if self._dinov2:
                real_dino = extract_dino_features(self._dinov2, real_frames)
                fake_dino = extract_dino_features(self._dinov2, fake_frames)
                real_maps += real_dino.maps
                fake_maps += fake_dino.maps
            real_features = self.discriminator.extract_features(real_frames, crop, real_maps)
            real_scores = self.discriminator(real_features, labels)
            mismatch_scores = self.discriminator(real_features, shuffled_labels)
            fake_features = self.discriminator.extract_features(fake_frames, crop, fake_maps)
            fake_scores = self.discriminator(fake_features, labels)

        # Real and fake scores share one weight map, so that the weighting biases neither.
        weight_map = F.avg_pool2d(1.05 - latent.face.segmentation[:, OTHER_CLASS, None], 2)
        valid_mask = (source.valid_mask * real.valid_mask)[:, :, 4::8, 4::8]
        pool_maps = partial(_pool_loss_maps, flip_shift(weight_map * valid_mask + 1e-3), crop)
        real_hinge = pool_maps([F.relu(1 - scores) for scores in real_scores])
        fake_hinge = pool_maps([F.relu(1 + scores) for scores in fake_scores])
        mismatch_hinge = pool_maps([F.relu(1 + scores) for scores in mismatch_scores])
        mismatch_hinge = mismatch_hinge * upload_array(is_mismatched, device)
        discriminator_loss = (
            real_hinge.mean() + 0.75 * fake_hinge.mean() + 0.4 * mismatch_hinge.mean()
        )

        # Head 0 scores pixels, heads 1 to 3 face analyzer features, and the rest DINOv2 features.
        head_losses = pool_maps([F.softplus(-2 * scores) for scores in fake_scores]).mean(dim=1)
        age_offset = compute_apparent_age_offset(self.face_analyzer, latent.face.log_age, condition)
        age_offset = age_offset + self.config.age_overshoot * compute_age_overshoot(
            condition, device
        )
        # Age estimators underestimate old faces in blurred photos, so those get less weight.
        sharpness = latent.appearance.sharpness.flatten()
        losses = compute_regularization_losses(
            source, latent.face, edit, prior_edit, condition, self.loss_weights
        )
        losses["texture"] = head_losses[0] / 4
        losses["adversarial"] = head_losses[1:4].sum() / 4
        losses["age"] = compute_age_loss(
            fake_attributes.log_age,
            self.face_analyzer.typical_log_age,
            age_offset,
            condition,
            weight_at_70=self.config.age_loss_factor_at_70 * sharpness,
        )
        losses["sex"] = compute_sex_loss(fake_attributes, condition)
        losses["reshaping"] = self.generator.landmark_offsets(condition).square().mean()
        if self._dinov2:
            _, target_codes = condition.encode_ages(device)
            self._age_probe.add_samples(real_dino.descriptor, target_codes)
            losses["onlooker"] = head_losses[4:].mean()
            losses["onlooker_age"] = compute_age_loss(
                self._age_probe(fake_dino.descriptor),
                self._age_probe.typical_log_age,
                age_offset,
                condition,
                weight_at_70=sharpness,
            )
        rate_factor = compute_rate_factor(self.config, step, fraction)
        return self.update_simultaneously(losses, discriminator_loss, step, rate_factor)


def _pool_loss_maps(
    weight_map: Tensor, crop: tuple[slice, slice], loss_maps: list[Tensor]
) -> Tensor:
    """Return each head's weighted spatial mean, (head count, N). `weight_map` is 32×32."""
    head_weights = [weight_map[:, :, *crop]]
    head_weights += [F.avg_pool2d(weight_map, stride) for stride in (2, 2, 4)]
    head_weights += [pool_to_dino_grid(weight_map)] * (len(loss_maps) - len(head_weights))
    return torch.stack(
        [
            (loss_map * weights).sum((1, 2, 3)) / weights.sum((1, 2, 3))
            for loss_map, weights in zip(loss_maps, head_weights, strict=True)
        ]
    )


def _encode_labels(ages: np.ndarray, sex_indices: np.ndarray, device: torch.device) -> Tensor:
    """Return the age code, then one copy per sex that is zero for the other sex."""
    age_codes = encode_age(ages)
    codes_by_sex = [age_codes * (sex_indices == index)[:, None] for index in range(len(SEXES))]
    return upload_array(np.hstack([age_codes, *codes_by_sex]), device)
