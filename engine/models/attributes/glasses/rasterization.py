"""Coverage masks of the parts of a pair of glasses. Constants were chosen by eye."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from engine.faces.landmarks import LEFT_EYE, OUTLINE, RIGHT_EYE
from engine.models.attributes.glasses.geometry import (
    GLASSES_BOX,
    TEMPLE_LANDMARKS,
    HeadPose,
    LensShape,
    compute_lens_outline,
    compute_plane_coordinates,
    mirror_points,
)
from engine.models.attributes.head import Head, resample_maps
from engine.rendering.tensor_ops import apply_smoothstep

_SUPERSAMPLING = 4
_SUBPIXEL_BITS = 4


@dataclass(frozen=True)
class FrameShape:
    """Lengths are in head coordinates."""

    lens: LensShape
    upper_rim_width: float = 0.029
    lower_rim_width: float = 0.015
    rim_thickness: float = 0.035
    """The extent along z."""
    bridge_width: float = 0.028
    bridge_height: float = 0.5
    """Relative to the lens: 0 at its center and 1 at its top."""
    hinge_height: float = 0.45
    """In the unit of `bridge_height`."""
    arm_width: float = 0.055
    ear_offset_y: float = 0.11
    """From the temple landmark to the end of the arm."""


class FrameMasks(NamedTuple):
    """Each mask covers `GLASSES_BOX`, (1, 1, H, W)."""

    scale: int
    frame: Tensor
    """The union of `front` and `arms`."""
    front: Tensor
    arms: Tensor
    lenses: Tensor
    nose_pads: Tensor


def rasterize_frame(head: Head, shape: FrameShape, scale: int) -> FrameMasks:
    landmarks = head.dense_landmarks.cpu()
    pose = HeadPose.from_landmarks(landmarks)
    outline = compute_lens_outline(torch.tensor(shape.lens))
    unit_y = (outline[:, 1] - shape.lens.center_y) / shape.lens.half_height
    is_outer = outline[:, 0] > shape.lens.center_x
    bridge_end = outline[((unit_y + shape.bridge_height).abs() + 9 * is_outer).argmin()]
    rim_end = outline[((unit_y + shape.hinge_height).abs() + 9 * ~is_outer).argmin()]
    hinge = rim_end + torch.tensor([0.095, 0, -0.04])

    tangents = outline.roll(-1, 0) - outline.roll(1, 0)
    normals = F.normalize(tangents[:, [1, 0, 2]] * torch.tensor([1, -1, 0]), dim=1)
    upper_weight = apply_smoothstep(0.35 - 0.7 * unit_y)[:, None]
    widths = shape.lower_rim_width + upper_weight * (shape.upper_rim_width - shape.lower_rim_width)
    rim = _join_edges(*(_close_loop(outline + side * widths * normals) for side in (-0.5, 0.5)))
    steps = torch.linspace(0, 1, 6)[:, None]
    bridge = bridge_end * torch.cat([steps, steps**0, steps**0], dim=1)
    bridge = bridge + (1 - steps**2) * torch.tensor([0, -0.028, 0.02])
    end_piece_widths = shape.arm_width * (1 + 0.7 * (1 - steps) ** 2)
    parts = [
        rim,
        _create_ribbon(bridge, shape.bridge_width * (1 + 0.3 * steps**4)),
        _create_ribbon(rim_end.lerp(hinge, steps), end_piece_widths),
    ]
    offsets = torch.linspace(0, 1, 3)[:, None] * torch.tensor([0, 0, -shape.rim_thickness])

    pad_center = outline[((unit_y - 0.3).abs() + 9 * is_outer).argmin()]
    pad_x, pad_y = (outline[:, :2] - outline[:, :2].mean(dim=0)).T / outline[:, :2].std(0)[:, None]
    pad = pad_center + torch.stack([0.015 * pad_x + 0.012 * pad_y, 0.052 * pad_y, 0.02 * pad_x], 1)
    pad = pad + torch.tensor([-0.022, 0, -0.09])

    def fill_both_sides(polygons: list[Tensor]) -> Tensor:
        polygons = polygons + [mirror_points(polygon) for polygon in polygons]
        return _fill_polygons(map(pose.project_points, polygons), scale).to(head.skin_mask)

    front = fill_both_sides([part + offset for part in parts for offset in offsets])
    arms = _rasterize_arms(head, pose, hinge, shape, scale)
    return FrameMasks(
        scale=scale,
        frame=front.maximum(arms),
        front=front,
        arms=arms,
        lenses=fill_both_sides([outline]),
        nose_pads=fill_both_sides([pad]),
    )


def rasterize_eyes(head: Head) -> Tensor:
    """Return the coverage of the eye openings at scale 1."""
    landmarks = head.dense_landmarks.cpu()
    return _fill_polygons([landmarks[LEFT_EYE], landmarks[RIGHT_EYE]], 1).to(head.skin_mask)


def _fill_polygons(polygons: Iterable[Tensor], scale: int) -> Tensor:
    """Return the antialiased union of `polygons`, which are CPU tensors (N, 2) in frame pixels."""
    left, top, right, bottom = GLASSES_BOX
    resolution = scale * _SUPERSAMPLING
    mask = np.zeros((resolution * (bottom - top), resolution * (right - left)), np.uint8)
    for polygon in polygons:
        points = (polygon.numpy() - (left - 0.5, top - 0.5)) * resolution - 0.5
        fixed_points = np.round(points * 2**_SUBPIXEL_BITS).astype(np.int32)
        cv2.fillPoly(mask, [fixed_points], (255,), cv2.LINE_8, _SUBPIXEL_BITS)
    # OpenCV's area filter is vectorized only for a factor of 2.
    coverage = cv2.resize(mask, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    coverage = cv2.resize(coverage, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return torch.from_numpy(coverage)[None, None] / 255


def _rasterize_arms(
    head: Head, pose: HeadPose, right_hinge: Tensor, shape: FrameShape, scale: int
) -> Tensor:
    """Return the arms, without the parts that the head or the hair occludes."""
    landmarks = head.dense_landmarks.cpu()
    x_axis, y_axis, z_axis = pose.axes
    steps = torch.linspace(0, 1, 6)[:, None]
    half_widths = shape.arm_width * (0.5 - 0.17 * steps) * y_axis
    hinges = pose.project_points(torch.stack([mirror_points(right_hinge), right_hinge]))
    skin, hair = resample_maps(
        torch.cat([head.skin_mask, head.hair_mask], dim=1), GLASSES_BOX, scale
    ).split(1, dim=1)
    x = compute_plane_coordinates(head.dense_landmarks, scale)[:, :1]
    arms = torch.zeros_like(skin)
    for side, hinge, temple in zip((-1, 1), hinges, landmarks[TEMPLE_LANDMARKS], strict=True):
        ear = temple + 0.1 * side * x_axis - 0.25 * z_axis + shape.ear_offset_y * y_axis
        path = hinge.lerp(ear, steps)
        mask = _fill_polygons([_join_edges(path - half_widths, path + half_widths)], scale).to(skin)
        hinge_x, ear_x = (
            (torch.stack([hinge, ear]) - pose.origin) @ pose.axes[:2].inverse()[:, 0]
        ).tolist()
        if side * (ear_x - hinge_x) > 0.02:
            progress = (x - hinge_x) / (ear_x - hinge_x)
            occlusion = apply_smoothstep(2 * hair - 0.7) * apply_smoothstep(2.5 * progress - 0.7)
            arms += mask * (1 - occlusion) * apply_smoothstep(7 * (1 - progress))
        else:
            arms += mask * (1 - _fill_polygons([landmarks[OUTLINE]], scale).to(skin))
    return arms


def _create_ribbon(path: Tensor, widths: Tensor) -> Tensor:
    offsets = widths * torch.tensor([0, 0.5, 0])
    return _join_edges(path - offsets, path + offsets)


def _join_edges(first: Tensor, second: Tensor) -> Tensor:
    return torch.cat([first, second.flip(0)])


def _close_loop(points: Tensor) -> Tensor:
    return torch.cat([points, points[:1]])
