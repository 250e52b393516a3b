"""Two small U-Nets over `GLASSES_BOX`: one segments a frame, and the other inpaints it."""

from typing import override

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from engine.models.attributes.filters import blur_gaussian
from engine.models.layers import apply_leaky_relu, create_conv, to_channels_last
from engine.rendering.tensor_ops import blur_binomial, compute_luma, downsample_2x, upsample_2x


class _UNet(nn.Module):
    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__()
        self.down_2 = create_conv(in_channels, 16, 4, 2)
        self.conv_2 = create_conv(16, 16, 3)
        self.down_4 = create_conv(16, 32, 3, 2)
        self.conv_4 = create_conv(32, 32, 3)
        self.down_8 = create_conv(32, 48, 3, 2)
        self.convs_8 = nn.ModuleList(create_conv(48, 48, 3) for _ in range(2))
        self.up_8 = create_conv(48, 32, 1)
        self.merge_4 = create_conv(32, 32, 3)
        self.up_4 = create_conv(32, 16, 1)
        self.merge_2 = create_conv(16, 16, 3)
        self.subpixel_conv = create_conv(16, 4 * out_channels, 3)
        for parameter in self.subpixel_conv.parameters():
            nn.init.zeros_(parameter)

    @override
    def forward(self, inputs: Tensor) -> Tensor:
        fine = apply_leaky_relu(self.down_2(to_channels_last(inputs, torch.float32)))
        fine = apply_leaky_relu(self.conv_2(fine))
        middle = apply_leaky_relu(self.conv_4(apply_leaky_relu(self.down_4(fine))))
        coarse = apply_leaky_relu(self.down_8(middle))
        for conv in self.convs_8:
            coarse = coarse + apply_leaky_relu(conv(coarse))
        middle = apply_leaky_relu(self.merge_4(middle + upsample_2x(self.up_8(coarse))))
        fine = apply_leaky_relu(self.merge_2(fine + upsample_2x(self.up_4(middle))))
        return F.pixel_shuffle(self.subpixel_conv(fine), 2).contiguous()


class GlassesRemover(nn.Module):
    """Methods take `coordinates` from `compute_plane_coordinates`, (N, 2, H, W)."""

    def __init__(self) -> None:
        super().__init__()
        self.segmenter = _UNet(6, 1)
        self.inpainter = _UNet(6, 3)

    def segment_frame(self, images: Tensor, coordinates: Tensor) -> Tensor:
        """Return the logit of the frame at each pixel, (N, 1, H, W)."""
        log_images = (images + 0.08).log()
        luma = compute_luma(log_images)
        detail = 8 * (luma - blur_binomial(blur_binomial(luma)))
        colors = 2 * (log_images - log_images.mean(dim=(2, 3), keepdim=True))
        inputs = torch.cat([colors, detail, _encode_coordinates(coordinates)], dim=1)
        logits: Tensor = 3 * self.segmenter(inputs) - 2
        return logits

    def restore_face(self, filled: Tensor, holes: Tensor, coordinates: Tensor) -> Tensor:
        """Return the face without glasses. `filled` is the result of `fill_holes`."""
        mean = filled.mean(dim=(2, 3), keepdim=True)
        contrast = 0.3 * compute_luma(mean) + 0.04
        inputs = [(filled - mean) / contrast, 2 * holes, _encode_coordinates(coordinates)]
        restored: Tensor = filled + 0.5 * contrast * self.inpainter(torch.cat(inputs, dim=1))
        return restored


def create_hole_mask(logits: Tensor, coordinates: Tensor) -> Tensor:
    """Return the frame's mask, dilated by 1 px at the eyes and about 2 px elsewhere.

    The margin covers blurred edges, lens bevels and contact shadows. It was chosen by eye.
    """
    x, y = torch.split(coordinates, 1, dim=1)
    eye_weights = (-((((x.abs() - 0.5) / 0.3).square() + ((y + 0.04) / 0.2).square()) ** 2)).exp()
    return (blur_gaussian(logits.sigmoid(), 1.4) > 0.055 + 0.17 * eye_weights).float()


def fill_holes(images: Tensor, holes: Tensor) -> Tensor:
    """Return `images` with `holes` filled by push-pull interpolation. Sides are multiples of 16."""
    pyramid = [torch.cat([images * (1 - holes), 1 - holes], dim=1)]
    for _ in range(4):
        pyramid.append(downsample_2x(blur_binomial(pyramid[-1])))
    sums = pyramid.pop() + 1e-4 * F.adaptive_avg_pool2d(pyramid[0], 1)
    for level in pyramid[:0:-1]:
        sums = level + 0.1 * upsample_2x(sums)
    sums = blur_binomial(pyramid[0]) + 0.3 * upsample_2x(sums)
    return images.lerp(sums[:, :-1] / sums[:, -1:].clamp(min=1e-12), holes)


def _encode_coordinates(coordinates: Tensor) -> Tensor:
    x, y = coordinates.split(1, dim=1)
    return torch.cat([2 * x.abs() - 1.1, 3 * y], dim=1)
