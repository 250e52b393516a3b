"""The source coordinates that each canvas pixel samples under an edit's warp."""

import torch
from torch import Tensor

from engine.arrays import FloatArray, ImageArray
from engine.faces.alignment import (
    EXTENDED_FRAME_PX,
    compose_affine,
    get_affine_scale,
    invert_affine,
)
from engine.rendering.edit import Edit
from engine.rendering.framing import Canvas
from engine.rendering.overlay import Box
from engine.rendering.sampling import sample_rectangle
from engine.rendering.tensor_ops import (
    create_affine_grid,
    create_pixel_grid,
    get_frame_bounds,
    upsample_by,
)
from engine.transfers import get_constant, upload_array

_LATTICE_SPACING_PX = 2  # In frame pixels. It is half of a flow cell.
_MAX_LATTICE_STRIDE = 4  # In canvas pixels. It limits the interpolation error on a large canvas.


def trace_source_points(canvas: Canvas, edit: Edit, frame_points: FloatArray) -> FloatArray:
    """Return the frame coordinates that `composite_edit` samples for `frame_points` (H, W, 2)."""
    grid = upload_array(frame_points, edit.flow.device).permute(2, 0, 1)[None]
    return _trace_frame_points(canvas, edit, grid)[0].permute(1, 2, 0).cpu().numpy()


def compute_source_points(
    canvas: Canvas, edit: Edit, unwarped_points: Tensor, frame_points: Tensor
) -> tuple[Tensor, Tensor | None]:
    """Return the source coordinates that canvas pixels sample, and their neighbor distance.

    `unwarped_points` and `frame_points` are those pixels in source and in frame coordinates.
    """
    frame_flow = edit.sample_flow(frame_points)
    neighbor_distance = None
    if canvas.neighbor_distance is not None:
        neighbor_distance = _sample_distance(canvas.neighbor_distance, frame_points)
        frame_flow = _limit_flow(frame_flow, neighbor_distance)
    frame_to_source = _get_frame_to_source(canvas)
    source_flow = transform_grid(frame_to_source * [1, 1, 0], frame_flow)  # No translation.
    max_coordinates = get_constant(canvas.source.shape[1::-1], frame_points.device) - 1
    return _add_bounded_flow(unwarped_points, source_flow, max_coordinates), neighbor_distance


def compute_tile_source_points(
    canvas: Canvas, edit: Edit, rows: range, columns: range, *, is_exact: bool
) -> tuple[Tensor, Tensor | None]:
    """Return `compute_source_points` for each canvas pixel of `rows` and `columns`.

    The warp is smooth, so it is evaluated on a lattice and interpolated, unless `is_exact`. It is
    always exact with a neighbor, so that none of the neighbor's pixels moves.
    """
    stride = round(_LATTICE_SPACING_PX / get_affine_scale(canvas.to_frame))
    stride = min(max(stride, 1), _MAX_LATTICE_STRIDE)
    if is_exact or canvas.neighbor_distance is not None:
        stride = 1
    x, y = (_create_lattice_axis(span, stride, edit.flow.device) for span in (columns, rows))
    source_points, neighbor_distance = compute_source_points(
        canvas, edit, *(create_affine_grid(m, x, y) for m in (canvas.to_source, canvas.to_frame))
    )
    if stride > 1:
        source_points = upsample_by(source_points, stride)
        for dim, span in ((3, columns), (2, rows)):
            source_points = source_points.narrow(dim, stride + span.start % stride, len(span))
    return source_points, neighbor_distance


def _create_lattice_axis(span: range, stride: int, device: torch.device) -> Tensor:
    """Return the center of each cell of `stride` pixels in `span`, and of the two adjacent cells.

    The cells are aligned with the canvas, so the result does not depend on the tiles.
    """
    padding = stride if stride > 1 else 0
    start, stop = span.start - span.start % stride - padding, span.stop + padding
    return torch.arange(start, stop, stride, device=device) + (stride - 1) / 2


def reflect_points(points: Tensor, source: ImageArray) -> tuple[Tensor, Tensor]:
    """Return `points` (1, 2, H, W) reflected into `source`, and which ones were inside, (H, W)."""
    height, width = source.shape[:2]
    x, y = points[0]
    clamped = torch.stack([x.clamp(-0.5, width - 0.5), y.clamp(-0.5, height - 0.5)])
    correction = clamped - points[0]
    is_inside = correction[0].abs().add_(correction[1].abs()).logical_not()
    return clamped.add_(correction)[None], is_inside


def apply_rigid_warp(canvas: Canvas, edit: Edit, box: Box, frame_points: Tensor) -> Tensor:
    """Return `frame_points` under the similarity transform that best fits the warp in `box`.

    It is a least-squares fit over the central half of `box`.
    """
    margin_x, margin_y = (box.right - box.left) // 4, (box.bottom - box.top) // 4
    inputs = create_pixel_grid(
        range(box.top + margin_y + 2, box.bottom - margin_y, 4),
        range(box.left + margin_x + 2, box.right - margin_x, 4),
        edit.flow.device,
    )
    outputs = _trace_frame_points(canvas, edit, inputs)
    input_mean, output_mean = (grid.mean(dim=(2, 3), keepdim=True) for grid in (inputs, outputs))
    inputs = inputs - input_mean
    cos, sin = (
        (axis * (outputs - output_mean)).sum() / inputs.square().sum()
        for axis in (inputs, _rotate_quarter_turn(inputs))
    )
    offsets = frame_points - input_mean
    return output_mean + cos * offsets + sin * _rotate_quarter_turn(offsets)


def _rotate_quarter_turn(points: Tensor) -> Tensor:
    return torch.stack([-points[:, 1], points[:, 0]], dim=1)


def _trace_frame_points(canvas: Canvas, edit: Edit, frame_points: Tensor) -> Tensor:
    unwarped_points = transform_grid(_get_frame_to_source(canvas), frame_points)
    source_points, _ = compute_source_points(canvas, edit, unwarped_points, frame_points)
    return transform_to_frame(canvas, source_points)


def transform_to_frame(canvas: Canvas, source_points: Tensor) -> Tensor:
    return transform_grid(invert_affine(_get_frame_to_source(canvas)), source_points)


def transform_grid(matrix: FloatArray, points: Tensor) -> Tensor:
    """Return `points` (1, 2, H, W) transformed by the affine `matrix` (2, 3)."""
    x_axis, y_axis, translation = get_constant(tuple(matrix.T.flat), points.device).view(3, 2, 1, 1)
    # An operator is vectorized only if at most one of its operands is constant along a row.
    return points[:, :1].mul(x_axis).add_(translation).addcmul_(points[:, 1:], y_axis)


def _get_frame_to_source(canvas: Canvas) -> FloatArray:
    return compose_affine(canvas.to_source, invert_affine(canvas.to_frame))


def _sample_distance(neighbor_distance: FloatArray, frame_points: Tensor) -> Tensor:
    distance_map = upload_array(neighbor_distance, frame_points.device)[None, None]
    return sample_rectangle(distance_map, get_frame_bounds(EXTENDED_FRAME_PX), frame_points)


def _limit_flow(flow: Tensor, neighbor_distance: Tensor) -> Tensor:
    """Return `flow` with its magnitude smoothly limited to half of `neighbor_distance`.

    The warp then neither moves nor samples a neighbor's pixels, and the limit causes no fold-over.
    """
    squared_ratio = flow.square().sum(1, keepdim=True) / (neighbor_distance.square() / 4 + 1e-12)
    return flow * squared_ratio.square_().add_(1).rsqrt_().sqrt_()


def _add_bounded_flow(points: Tensor, flow: Tensor, max_coordinates: Tensor) -> Tensor:
    """Return `points + flow`, with `flow` attenuated so that it does not cross the photo's border.

    Sampling beyond the border would replicate the border pixels as streaks.
    """
    center = max_coordinates[:, None, None] / 2
    border_distance = (center - points).mul_(flow.sign()).add_(center).clamp_(min=1e-3)
    ratio = torch.div(flow, border_distance, out=border_distance).mul_(2)
    return ratio.square_().add_(1).rsqrt_().mul_(flow).add_(points)
