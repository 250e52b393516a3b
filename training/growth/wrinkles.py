"""Estimation of the wrinkle map by groupwise registration.

Wrinkle positions differ between people, so a plain mean blurs them. Each face is instead
registered to the mean by optical flow, and the mean is recomputed iteratively.
"""

import cv2
import numpy as np

from engine.ages import MAX_AGE
from engine.arrays import FloatArray, ImageArray
from engine.errors import UserError
from engine.faces import landmarks
from engine.faces.alignment import FRAME_PX
from engine.rendering.tensor_ops import compute_luma
from training.data.cache import AlignedFaces
from training.growth.image_ops import blur_gaussian, rasterize_polygon
from training.growth.warping import iter_warped_batches

_FACE_CROP = slice(40, 240), slice(48, 208)
# Rows and columns within _FACE_CROP.
_CHEEK_AND_FOREHEAD_REGION = np.ix_(np.r_[28:53, 93:118], np.r_[35:125])
_FOREHEAD_REGION = slice(22, 45), slice(40, 120)
_MAX_CANDIDATE_COUNT = 1400
_SELECTED_FACE_COUNT = 130
_REGISTRATION_ITERATIONS = 4
_MAX_DISPLACEMENT_PX = 5
_OLD_RANK_SCALE = 7  # Approximately the number of old faces that contribute to each pixel.


def compute_wrinkle_map(
    faces: AlignedFaces, indices: np.ndarray, mean_shape: FloatArray
) -> FloatArray:
    """Return a log gain on `mean_shape`, (256, 256). `indices` are frontal, without glasses."""

    def load_luma_images(min_age: int, max_age: int) -> FloatArray:
        ages = faces.ages[indices]
        candidates = indices[(ages >= min_age) & (ages <= max_age)][:_MAX_CANDIDATE_COUNT]
        if not len(candidates):
            raise UserError(
                f"Fitting the growth prior requires frontal faces aged {min_age} to {max_age}, "
                "but the data has none. Add photos in that range."
            )
        batches = iter_warped_batches(faces, candidates, mean_shape, FRAME_PX)
        return np.concatenate([compute_luma(batch)[:, 0].numpy() for batch in batches])

    old_images = load_luma_images(55, MAX_AGE)
    young_images = load_luma_images(20, 28)
    old_residual = _compute_registration_residual(old_images, _OLD_RANK_SCALE)
    young_residual = _compute_registration_residual(young_images, _SELECTED_FACE_COUNT)
    log_gain = np.zeros((FRAME_PX, FRAME_PX), np.float32)
    log_gain[_FACE_CROP] = old_residual - young_residual
    # High-pass filter, and attenuate positive values: wide lines with bright halos look artificial.
    log_gain -= 0.6 * blur_gaussian(log_gain, 1.5) + 0.4 * blur_gaussian(log_gain, 5)
    log_gain = np.minimum(log_gain, 0.6 * log_gain)
    return np.asarray(log_gain * _create_wrinkle_mask(mean_shape), np.float32)


def _compute_registration_residual(luma_images: FloatArray, rank_scale: int) -> FloatArray:
    """Return the rank-weighted mean detail after registration, minus the unregistered mean."""
    log_images = _select_sharpest(np.log(luma_images[:, *_FACE_CROP].clip(0) + 0.04))
    details = [
        0.35 * np.tanh(_apply_high_pass(image, 5) / 0.35)
        for image in (*log_images, *log_images[:, :, ::-1])
    ]
    normalized_details = [_normalize_local_contrast(detail) for detail in details]
    unregistered_mean = template = np.mean(details, axis=0)
    for _ in range(_REGISTRATION_ITERATIONS):
        registered = _register_details(
            details, normalized_details, _normalize_local_contrast(template)
        )
        template = registered.mean(axis=0)
    # Exclude the flipped copies, which would make the map unnaturally symmetric.
    registered = registered[: len(log_images)]
    # At each pixel, weighting the faces that best match the template preserves the finest lines.
    template_lines = _apply_high_pass(template, 2.5)
    similarities = np.stack(
        [
            blur_gaussian(np.tanh(12 * _apply_high_pass(detail, 2.5)) * template_lines, 7)
            for detail in registered
        ]
    )
    ranks = (-similarities).argsort(axis=0).argsort(axis=0).astype(np.float32)
    weights = np.stack([blur_gaussian(np.exp(-((rank / rank_scale) ** 2)), 3) for rank in ranks])
    weighted_mean = (weights * registered).sum(axis=0) / weights.sum(axis=0)
    return np.asarray(weighted_mean - unregistered_mean)


def _apply_high_pass(image: FloatArray, sigma_px: float) -> FloatArray:
    return image - blur_gaussian(image, sigma_px)


def _apply_band_pass(image: FloatArray, fine_sigma_px: float, coarse_sigma_px: float) -> FloatArray:
    return blur_gaussian(image, fine_sigma_px) - blur_gaussian(image, coarse_sigma_px)


def _select_sharpest(log_images: FloatArray) -> FloatArray:
    """Return the images with the most fine detail relative to shading and forehead hair."""
    scores = []
    for image in log_images:
        fine_amplitude = abs(_apply_band_pass(image, 0.7, 1.6))[_CHEEK_AND_FOREHEAD_REGION].mean()
        coarse_amplitude = abs(_apply_band_pass(image, 4, 10))[_CHEEK_AND_FOREHEAD_REGION].mean()
        # Hair over the forehead gives horizontal gradients, whereas wrinkles give vertical ones.
        hair_amplitude = abs(np.diff(blur_gaussian(image, 1.2)[_FOREHEAD_REGION], axis=1)).mean()
        scores.append(fine_amplitude / (coarse_amplitude + 0.03 + 4 * hair_amplitude))
    order = np.argsort(-np.array(scores))
    return log_images[order[:_SELECTED_FACE_COUNT]]


def _normalize_local_contrast(detail: FloatArray) -> ImageArray:
    """Return `detail` band-passed and divided by its local RMS, as uint8 for optical flow."""
    lines = _apply_band_pass(detail, 0.6, 2.5)
    normalized = lines / np.sqrt(blur_gaussian(lines * lines, 6) + 1e-5)
    return np.asarray((128 + 40 * normalized).clip(0, 255), np.uint8)


def _register_details(
    details: list[FloatArray], normalized_details: list[ImageArray], template: ImageArray
) -> FloatArray:
    """Return `details` warped by the optical flow from `template` to `normalized_details`."""
    optical_flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    optical_flow.setFinestScale(0)
    optical_flow.setPatchSize(12)
    optical_flow.setPatchStride(6)
    optical_flow.setVariationalRefinementIterations(0)
    zero_flow = np.zeros((*template.shape, 2), np.float32)
    raw_flows = [
        optical_flow.calc(template, image, zero_flow.copy()) for image in normalized_details
    ]
    clipped_flows = (flow.clip(-_MAX_DISPLACEMENT_PX, _MAX_DISPLACEMENT_PX) for flow in raw_flows)
    smoothed_flows = [blur_gaussian(flow.astype(np.float32), 3) for flow in clipped_flows]
    flows = np.stack(smoothed_flows)
    y, x = np.indices(template.shape, np.float32)
    # Subtracting the mean flow prevents the template from drifting between iterations.
    sampling_grids = flows - flows.mean(axis=0) + np.dstack([x, y])
    return np.stack(
        [
            cv2.remap(detail, grid, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
            for detail, grid in zip(details, sampling_grids, strict=True)
        ]
    )


def _create_wrinkle_mask(dense_landmarks: FloatArray) -> FloatArray:
    """Return a soft face mask without the boundary, eyes, lips, nose base and brows."""
    brows = dense_landmarks[landmarks.BROWS]
    brow_y = brows[:, 1].min()
    feature_regions = landmarks.LEFT_EYE, landmarks.RIGHT_EYE, landmarks.LIPS, landmarks.NOSE_BASE
    point_sets = [dense_landmarks[region] for region in feature_regions]
    lowered_brows = np.add(brows, (0, 4))
    point_sets += [*np.split(brows, 2), *np.split(lowered_brows, 2)]
    hulls = [cv2.convexHull(points.astype(np.float32))[:, 0] for points in point_sets]
    hull_masks = [rasterize_polygon(hull.astype(np.float32), FRAME_PX) for hull in hulls]
    excluded_mask = blur_gaussian(np.sum(hull_masks, axis=0), 2.2)
    outline = dense_landmarks[landmarks.OUTLINE].copy()
    outline[outline[:, 1] < brow_y, 1] -= 9  # The outline landmarks lie below the hairline.
    face_mask = ((blur_gaussian(rasterize_polygon(outline, FRAME_PX), 5) - 0.68) / 0.28).clip(0, 1)
    # Attenuate the forehead: selecting for sharp lines is biased towards raised eyebrows.
    row_gain = np.interp(np.arange(FRAME_PX) - brow_y, (-6, 4), (0.6, 1))[:, None]
    return np.asarray(row_gain * face_mask * (1 - 2.5 * excluded_mask).clip(0, 1))
