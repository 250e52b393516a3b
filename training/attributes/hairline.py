"""Fitting of the hairline layer's tables: the skull, the order of hair loss and the shading."""

from collections.abc import Sequence

import torch
from torch import Tensor

from engine.errors import UserError
from engine.models.attributes.analysis import analyze_head
from engine.models.attributes.hairline.lighting import measure_lighting, to_log_colors
from engine.models.attributes.hairline.skull import (
    MAP_SIZE,
    Skull,
    create_box_grid,
    create_shape_features,
    estimate_yaw,
    measure_outline,
    sample_masks,
    to_map_grid,
)
from engine.models.attributes.head import Head
from engine.models.face_analyzer import FaceAnalyzer
from engine.rendering.overlay import Box
from engine.rendering.tensor_ops import blur_binomial, compute_luma
from training.attributes.samples import Sample

MIN_BALD_COUNT = 8
_BOX = Box(16, 0, 240, 128)
_BALD_THRESHOLD = 0.6
_FULL_HAIR_THRESHOLD = 0.3
_MAX_FULL_HAIR_COUNT = 150


def fit_hairline(samples: Sequence[Sample], face_analyzer: FaceAnalyzer) -> dict[str, Tensor]:
    """Return the tables, from the adult men without headwear who have a `baldness` label."""
    labeled = [
        (sample.attributes["baldness"], sample)
        for sample in samples
        if "baldness" in sample.attributes
        and sample.sex == "male"
        and sample.age >= 20
        and sample.attributes.get("headwear", 0) < 0.5
    ]
    bald_count = sum(baldness >= _BALD_THRESHOLD for baldness, _ in labeled)
    if bald_count < MIN_BALD_COUNT:
        raise UserError(
            f"The datasets have {bald_count} men with a baldness of at least {_BALD_THRESHOLD}. "
            f"Fitting the hairline needs {MIN_BALD_COUNT}."
        )
    full_hair = [pair for pair in labeled if pair[0] < _FULL_HAIR_THRESHOLD]
    selected = [pair for pair in labeled if pair[0] >= _FULL_HAIR_THRESHOLD]
    selected += full_hair[:_MAX_FULL_HAIR_COUNT]
    return _fit_tables(
        [(value, analyze_head(sample.load_subject(), face_analyzer)) for value, sample in selected]
    )


def _fit_tables(labeled_heads: Sequence[tuple[float, Head]]) -> dict[str, Tensor]:
    baldness = torch.tensor([value for value, _ in labeled_heads])
    heads = [head for _, head in labeled_heads]
    shapes = torch.stack([create_shape_features(head.dense_landmarks) for head in heads])
    outlines = torch.tensor([measure_outline(head) for head in heads])
    # A hat that the labels missed makes the visible head too low.
    is_bare = outlines[:, 2] > 0.75 * outlines[:, 2].median()
    is_bald = is_bare & (baldness >= _BALD_THRESHOLD)
    skull_coefficients = _solve_ridge(shapes[is_bald], outlines[is_bald], 0.3)

    skulls = torch.where(is_bald[:, None], outlines, shapes @ skull_coefficients).tolist()
    maps, lighting = zip(*map(_register_head, heads, map(Skull._make, skulls)), strict=True)
    skin, hair, colors = torch.stack(maps).split(1, dim=1)
    hair_sums, total_sums = (
        _symmetrize_sums(weights[is_bare].sum(dim=0)) for weights in (hair, hair + skin)
    )
    return {
        "skull_coefficients": skull_coefficients,
        "hair_probability": (hair_sums + 0.01) / (total_sums + 0.01),
        "shading": _fit_shading(torch.stack(lighting)[is_bald], colors[is_bald], skin[is_bald]),
    }


def _register_head(head: Head, skull: Skull) -> tuple[Tensor, Tensor]:
    """Return the scalp maps of skin, hair and skin-weighted log luma, and the lighting features."""
    points = create_box_grid(_BOX, 1, head.skin_mask.device)
    normalized_points = skull.normalize_points(points)
    grid = to_map_grid(normalized_points, estimate_yaw(head, skull))[0]
    is_inside = (normalized_points[0].norm(dim=0) < 0.98) & (grid.abs() < 1).all(dim=0)
    lighting = measure_lighting(head)
    skin, hair = sample_masks(head, points)[0].square().split(1)
    colors = compute_luma(to_log_colors(head.extract_crop(_BOX).image) - lighting.log_color)[0]
    values = torch.cat([skin, hair, skin * colors])[:, is_inside]
    column, row = ((grid[:, is_inside] + 1) * MAP_SIZE / 2).long()
    sums = values.new_zeros(3, MAP_SIZE**2).index_add_(1, row * MAP_SIZE + column, values)
    return sums.unflatten(1, (MAP_SIZE, MAP_SIZE)), lighting.features


def _fit_shading(features: Tensor, color_sums: Tensor, weights: Tensor) -> Tensor:
    """Return each cell's weighted regression of log luma on `features`, (F, 1, S, S)."""
    mirrored_features = torch.cat([features[:, :-2], -features[:, -2:]], dim=1)
    features = torch.cat([features, mirrored_features])
    color_sums, weights = (torch.cat([maps, maps.flip(3)]) for maps in (color_sums, weights))
    gram = _fill_cells(torch.einsum("nf,ng,nhw->fghw", features, features, weights[:, 0]))
    moments = _fill_cells(torch.einsum("nf,nchw->fchw", features, color_sums))
    gram = gram + (0.005 * gram[0, 0] + 1e-12) * torch.eye(len(gram))[:, :, None, None]
    solution: Tensor = torch.linalg.solve(gram.permute(2, 3, 0, 1), moments.permute(2, 3, 0, 1))
    return solution.permute(2, 3, 0, 1)


def _symmetrize_sums(sums: Tensor) -> Tensor:
    return _fill_cells((sums + sums.flip(2))[None])


def _fill_cells(sums: Tensor) -> Tensor:
    """Return `sums` plus a small fraction of their neighborhood, which extrapolates empty cells."""
    neighborhood = sums
    for _ in range(8):
        neighborhood = blur_binomial(neighborhood)
    return blur_binomial(sums) + 0.02 * neighborhood


def _solve_ridge(features: Tensor, targets: Tensor, penalty: float) -> Tensor:
    """Return the ridge coefficients. The first feature is the constant, and has no penalty."""
    penalties = torch.full([features.shape[1]], penalty, dtype=torch.float64)
    penalties[0] = 0
    features = features.double()
    gram = features.T @ features + penalties.diag()
    solution: Tensor = torch.linalg.solve(gram, features.T @ targets.double())
    return solution.float()
