"""The entry point that fits the beard layer's tables and trains its hair classifier."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from engine.models.attributes.beard.network import NETWORK_PREFIX, HairClassifier, compute_features
from engine.models.attributes.beard.skin_model import (
    compute_relative_colors,
    get_bare_weights,
    predict_skin,
)
from engine.models.attributes.filters import blur_gaussian
from engine.models.growth_prior import GrowthPrior
from engine.models.registry import load_face_analyzer, load_growth_prior_weights
from engine.rendering.tensor_ops import compute_luma, downsample_2x, downsample_4x
from training.attributes.beard.density import dilate_density, fit_density_maps
from training.attributes.beard.faces import CanonicalFaces, register_faces
from training.attributes.beard.skin import fit_skin_model
from training.attributes.samples import Sample

_HALF_BATCH_SIZE = 6
_LEARNING_RATE = 8e-3
_MIN_POSITIVE_VALUE = 0.5
_BARE_PATCH_PROBABILITY = 0.3
"""Chosen: the probability that a patch with no hair belongs to a bearded face."""


def fit_beard(samples: Sequence[Sample], step_count: int = 2500) -> dict[str, Tensor]:
    """Return the tensors of the component `beard`."""
    growth_prior = GrowthPrior()
    load_growth_prior_weights(growth_prior)
    mean_shape = growth_prior.compute_mean_shape()
    faces = register_faces(samples, load_face_analyzer(), mean_shape)
    return fit_registered_faces(faces, mean_shape, step_count)


def fit_registered_faces(
    faces: CanonicalFaces, mean_shape: Tensor, step_count: int
) -> dict[str, Tensor]:
    density = fit_density_maps(faces)
    tables = {"mean_shape": mean_shape, "density": density, "beard_region": dilate_density(density)}
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        tables |= fit_skin_model(faces)
        classifier = _train_classifier(faces, tables, step_count)
    return tables | classifier.state_dict(prefix=NETWORK_PREFIX)


def _train_classifier(
    faces: CanonicalFaces, tables: dict[str, Tensor], step_count: int
) -> HairClassifier:
    """Return a classifier of patches, trained only on the labels of whole faces."""
    is_positive = faces.beard_values >= _MIN_POSITIVE_VALUE
    is_negative = faces.beard_values == 0
    # Every bearded face appears twice, with two random degradations, which balances the classes.
    positives = _extract_features(faces, is_positive.nonzero()[:, 0].repeat(2), tables)
    negatives = _extract_features(faces, is_negative.nonzero()[:, 0], tables)
    targets = (torch.arange(2 * _HALF_BATCH_SIZE) < _HALF_BATCH_SIZE)[:, None, None, None]
    classifier = HairClassifier()
    optimizer = torch.optim.AdamW(classifier.parameters(), weight_decay=0.05, fused=True)
    for step in range(step_count):
        optimizer.param_groups[0]["lr"] = _LEARNING_RATE * (1 - step / step_count)
        features, weights = (
            torch.cat(halves).float()
            for halves in zip(_draw_batch(*positives), _draw_batch(*negatives), strict=True)
        )
        # Bearded faces have bare patches too, so the absence of hair does not imply a label of 0.
        probabilities = _BARE_PATCH_PROBABILITY + (0.99 - _BARE_PATCH_PROBABILITY) * classifier(
            features
        )
        loss = F.binary_cross_entropy(probabilities, targets.expand_as(weights).float(), weights)
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        optimizer.step()
    return classifier


def _draw_batch(features: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    indices = torch.randint(len(features), (_HALF_BATCH_SIZE,))
    return features[indices], weights[indices]


def _extract_features(
    faces: CanonicalFaces, indices: Tensor, tables: dict[str, Tensor]
) -> tuple[Tensor, Tensor]:
    """Return the features and loss weights of faces, some of them blurred, grainy or grayscale."""
    features, weights = [], []
    for batch_indices in indices[torch.randperm(len(indices))].split(8):
        images, valid_mask = faces.get_images(batch_indices)
        blur, grain, saturation, flip = torch.rand(4).tolist()
        if flip < 0.5:
            images, valid_mask = images.flip(3), valid_mask.flip(3)
        if blur > 0.5:
            images = blur_gaussian(images, 2.6 * blur - 1)
            images = (images + 0.02 * grain**2 * torch.randn_like(valid_mask)).clamp(0, 1)
        images = torch.lerp(compute_luma(images), images, min(1, max(0, 4 * saturation - 0.6)))
        colors, _ = compute_relative_colors(images)
        residuals = colors - predict_skin(colors, get_bare_weights(tables), tables)
        features.append(compute_features(images, residuals, tables).half())
        weights.append(downsample_4x(valid_mask) ** 8 * downsample_2x(tables["beard_region"]))
    return torch.cat(features), torch.cat(weights)
