"""Fitting of the gray hair layer's tables: colors, lighting, texture and the onset of graying."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from engine.errors import UserError
from engine.models.attributes.analysis import analyze_head
from engine.models.attributes.gray_hair_colors import (
    HairKind,
    create_regression_features,
    measure_palette,
)
from engine.models.attributes.gray_hair_strands import measure_texture
from engine.models.attributes.head import EXTENDED_BOX, Head
from engine.models.registry import load_face_analyzer
from engine.rendering.tensor_ops import (
    blur_binomial,
    compute_luma,
    compute_weighted_mean,
    downsample_2x,
    downsample_4x,
    upsample_2x,
)
from training.attributes.samples import Sample
from training.data.degradation import degrade_image

_MIN_HAIR_CELLS = 60
_NATURAL_AGE_RANGE = (16, 45)
_RIDGE_PENALTY = 2e-3


class _Measurement(NamedTuple):
    predictors: Tensor
    """`Palette.predictors` of the photo and of two degraded copies, (3, 5, 4)."""
    hair: Tensor
    """`Palette.hair` of each, (3, 4)."""
    weights: Tensor
    """The hair's coverage of `EXTENDED_BOX`, (1, 1, 22, 22)."""
    maps: Tensor
    """Log luma relative to its mean, and texture contrast, times `weights`, (1, 2, 22, 22)."""


def fit_gray_hair(
    samples: Sequence[Sample], min_count: int = 20, max_count: int = 170
) -> dict[str, Tensor]:
    """Return the tables, from at most `max_count` heads of each kind."""
    samples_by_kind: dict[HairKind | Literal["mixed"], list[Sample]]
    samples_by_kind = {"gray": [], "mixed": [], "natural": []}
    for sample in samples:
        gray = sample.attributes.get("gray_hair")
        if gray is None or sample.attributes.get("headwear"):
            continue
        if gray > 0.2:
            samples_by_kind["gray" if gray > 0.7 else "mixed"].append(sample)
        elif _NATURAL_AGE_RANGE[0] <= sample.age <= _NATURAL_AGE_RANGE[1]:
            samples_by_kind["natural"].append(sample)
    face_analyzer = load_face_analyzer()
    rng = np.random.default_rng(0)
    tables, mean_maps = {}, {}
    for kind, selected in samples_by_kind.items():
        heads = (
            analyze_head(sample.load_subject(), face_analyzer)
            for sample in tqdm(selected[:max_count], f"Measuring {kind} hair", disable=None)
        )
        measurements = [
            _measure_hair(head, rng)
            for head in heads
            if (head.hair_mask > 0.9).sum() > _MIN_HAIR_CELLS
        ]
        if len(measurements) < min_count:
            raise UserError(
                f"Fitting grey hair needs {min_count} bare heads each with grey, partly grey and "
                "no grey hair in the gray_hair column."
            )
        predictors, hair, weights, maps = map(torch.cat, zip(*measurements, strict=True))
        mean_maps[kind] = _compute_mean_maps(maps, weights)
        if kind == "mixed":
            continue
        luma_features, chroma_features = create_regression_features(predictors, kind)
        residuals = hair[:, 0] - (luma_features @ _fit_ridge(luma_features, hair[:, :1]))[:, 0]
        # The label 1 includes salt-and-pepper hair, so only the lighter half is fully gray. Blond
        # and bleached hair would bias the natural color of an adult.
        is_typical = (
            residuals >= residuals.median()
            if kind == "gray"
            else residuals <= residuals.quantile(0.8)
        )
        tables[f"{kind}_luma"] = _fit_ridge(luma_features[is_typical], hair[is_typical, :1])
        tables[f"{kind}_chroma"] = _fit_ridge(chroma_features[is_typical], hair[is_typical, 1:])
    lighting, contrast = mean_maps["gray"][:, :1], mean_maps["gray"][:, 1:]
    # Fully gray heads have the same lighting, so the difference is where graying starts.
    onset = mean_maps["mixed"][:, :1] - lighting
    tables["maps"] = torch.cat([lighting, onset, contrast], dim=1)
    return tables


def _measure_hair(head: Head, rng: np.random.Generator) -> _Measurement:
    # Degraded copies teach the regressions how fading and color casts affect hair.
    palettes = [measure_palette(head)]
    for max_black_level in (10, 70):
        black_levels = rng.uniform(0, max_black_level, 3)
        gains = rng.uniform(0.7, 1.05, 3) - black_levels / 255
        photo = degrade_image(head.subject.photo, rng, 0.25)
        photo = cv2.transform(photo, np.column_stack([np.diag(gains), black_levels]))
        palettes.append(measure_palette(replace(head, subject=replace(head.subject, photo=photo))))
    log_luma = compute_luma(head.extract_crop(EXTENDED_BOX).image).add(0.03).log()
    weights = (4 * head.hair_mask - 3).clamp(min=0)
    contrast = measure_texture(log_luma, upsample_2x(weights)).contrast
    log_luma = downsample_4x(log_luma)
    maps = [log_luma - compute_weighted_mean(log_luma, weights), downsample_2x(contrast)]
    return _Measurement(
        torch.stack([palette.predictors for palette in palettes]),
        torch.stack([palette.hair for palette in palettes]),
        downsample_4x(weights),
        downsample_4x(torch.cat(maps, dim=1) * weights),
    )


def _compute_mean_maps(maps: Tensor, weights: Tensor) -> Tensor:
    """Return the smoothed, symmetric mean over heads. Cells without hair get the global mean."""
    sums = blur_binomial(torch.cat([maps, weights], dim=1).sum(dim=0, keepdim=True))
    sums = sums + sums.flip(3)
    sums = sums + 0.05 * sums.mean(dim=(2, 3), keepdim=True)
    return sums[:, :-1] / sums[:, -1:]


def _fit_ridge(features: Tensor, targets: Tensor) -> Tensor:
    penalty = _RIDGE_PENALTY * len(features) * torch.eye(features.shape[1])
    solution: Tensor = torch.linalg.solve(features.T @ features + penalty, features.T @ targets)
    return solution
