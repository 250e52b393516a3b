"""The output of a generator: a warp and tone maps, which apply to a photo of any resolution."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple, Self

import torch
from torch import Tensor

from engine.arrays import FloatArray
from engine.faces.alignment import EXTENDED_FRAME_PX, FRAME_PX
from engine.rendering.sampling import Bounds, find_nonzero_bounds, resize_maps, sample_rectangle
from engine.rendering.tensor_ops import (
    compute_luma,
    create_feather_mask,
    downsample_2x,
    get_frame_bounds,
    pad_channels,
)
from engine.transfers import upload_array

FLOW_GRID_SIZE = EXTENDED_FRAME_PX // 4
_FLOW_INVERSION_STEPS = 8  # Fixed-point iterations.


class ToneMaps(NamedTuple):
    log_gain: Tensor
    log_saturation: Tensor
    offset: Tensor


@dataclass(frozen=True)
class Edit:
    """A batch of edits. All-zero maps are the identity.

    Methods take `points` as x and y in frame pixels, shape (N, 2, H, W).
    """

    tones: Tensor
    """Log gain, log saturation and a grey or RGB offset, over the unwarped frame."""
    detail_gain: Tensor
    """Additional log gain at full resolution, (N, 1, 256, 256)."""
    flow: Tensor
    """The offset in frame pixels from each output point to its source, over the extended frame."""
    hair_tones: Tensor | None = None
    """Log saturation and an RGB offset, at full resolution over the frame or extended frame."""

    def __add__(self, other: Self) -> Self:
        """Return the sum of two edits, which approximates their composition when they are small."""
        size = max(self.tones.shape[-1], other.tones.shape[-1])
        first, second = (resize_maps(edit.tones, size) for edit in (self, other))
        # The offsets are added separately, so that a grey offset broadcasts over an RGB one.
        tones = torch.cat([first[:, :2] + second[:, :2], first[:, 2:] + second[:, 2:]], dim=1)
        hair_tones = [edit.hair_tones for edit in (self, other) if edit.hair_tones is not None]
        return type(self)(
            tones=tones,
            detail_gain=self.detail_gain + other.detail_gain,
            flow=self.flow + other.flow,
            hair_tones=reduce(torch.add, hair_tones) if hair_tones else None,
        )

    def __getitem__(self, index: int) -> Self:
        """Return sample `index` as a batch of one."""
        return self._transform_maps(lambda maps: maps[index, None])

    def scale(self, factor: Tensor | float) -> Self:
        return self._transform_maps(lambda maps: maps * factor)

    def sample_flow(self, points: Tensor) -> Tensor:
        return sample_rectangle(self.flow, get_frame_bounds(EXTENDED_FRAME_PX), points)

    def warp_points(self, frame_points: FloatArray) -> FloatArray:
        """Return the positions to which a single-sample edit moves `frame_points` (N, 2)."""
        source_points = upload_array(frame_points, self.flow.device).T[None, :, None]
        points = source_points
        for _ in range(_FLOW_INVERSION_STEPS):
            points = source_points - self.sample_flow(points)
        return points[0, :, 0].T.double().cpu().numpy()

    def sample_tones(self, points: Tensor) -> ToneMaps:
        """Return the combined `tones`, `detail_gain` and `hair_tones` at `points`."""
        tones = _merge_detail_gain(
            sample_rectangle(self.tones, get_frame_bounds(), points),
            sample_rectangle(self.detail_gain, get_frame_bounds(), points),
        )
        if self.hair_tones is None:
            return tones
        hair_bounds = get_frame_bounds(self.hair_tones.shape[-1])
        hair_tones = sample_rectangle(self.hair_tones, hair_bounds, points)
        return ToneMaps(
            log_gain=tones.log_gain,
            log_saturation=tones.log_saturation + hair_tones[:, :1],
            offset=tones.offset + hair_tones[:, 1:],
        )

    def find_tone_bounds(self) -> Bounds | None:
        """Return the frame coordinates outside which a single-sample edit's tones are 0."""
        if self.hair_tones is not None:
            return get_frame_bounds(self.hair_tones.shape[-1] + 4)
        all_bounds = [
            bounds
            for maps in (self.tones, self.detail_gain)
            if (bounds := find_nonzero_bounds(maps, get_frame_bounds()))
        ]
        if not all_bounds:
            return None
        lefts, tops, rights, bottoms = zip(*all_bounds, strict=True)
        return Bounds(min(lefts), min(tops), max(rights), max(bottoms))

    def compute_coarse_tones(self) -> ToneMaps:
        """Return `tones` combined with the downsampled `detail_gain`, without `hair_tones`."""
        return _merge_detail_gain(self.tones, downsample_2x(self.detail_gain))

    def _transform_maps(self, transform: Callable[[Tensor], Tensor]) -> Self:
        return type(self)(
            tones=transform(self.tones),
            detail_gain=transform(self.detail_gain),
            flow=transform(self.flow),
            hair_tones=None if self.hair_tones is None else transform(self.hair_tones),
        )


def create_residual_edit(residual: Tensor) -> Edit:
    """Return the edit that adds the RGB `residual` to the frame, feathered at its border."""
    batch_size = len(residual)
    feather_mask = create_feather_mask(residual.shape[-1], 24, residual.device)
    return Edit(
        tones=pad_channels(residual * feather_mask.to(residual.dtype), before=2),
        detail_gain=residual.new_zeros(batch_size, 1, FRAME_PX, FRAME_PX),
        flow=residual.new_zeros(batch_size, 2, FLOW_GRID_SIZE, FLOW_GRID_SIZE),
    )


def apply_tones(images: Tensor, tones: ToneMaps) -> Tensor:
    """Return `images` with luma scaled by the gain and chroma by gain × saturation, plus offset.

    A multiplicative edit preserves moles and film grain, and is independent of skin tone.
    """
    chroma_gain = (tones.log_gain + tones.log_saturation).exp()
    bias = torch.addcmul(tones.offset, compute_luma(images), tones.log_gain.exp() - chroma_gain)
    return torch.addcmul(bias, images, chroma_gain)


def _merge_detail_gain(tones: Tensor, detail_gain: Tensor) -> ToneMaps:
    log_gain, log_saturation, offset = tones.split([1, 1, tones.shape[1] - 2], dim=1)
    # The detail gain preserves chroma: a wrinkle that also loses chroma appears as a grey line.
    return ToneMaps(
        log_gain=log_gain + detail_gain,
        log_saturation=log_saturation - detail_gain,
        offset=offset * detail_gain.exp(),
    )
