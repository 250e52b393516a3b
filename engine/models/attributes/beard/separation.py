"""The separation of a lower face into facial hair and skin. Constants were chosen by eye."""

from functools import cache

import torch
from torch import Tensor

from engine.faces.landmarks import OUTLINE
from engine.models.attributes.beard.lower_face import LowerFace
from engine.models.attributes.beard.network import NETWORK_PREFIX, HairClassifier, compute_features
from engine.models.attributes.beard.skin_model import (
    compute_relative_colors,
    get_bare_weights,
    predict_skin,
)
from engine.models.attributes.filters import blur_gaussian
from engine.models.attributes.head import FRAME_BOX, resample_maps
from engine.models.attributes.weights import load_tables
from engine.rendering.tensor_ops import (
    apply_smoothstep,
    compute_luma,
    create_coordinate_channels,
    downsample_2x,
    upsample_2x,
)


@cache
def _load_classifier(device: torch.device) -> HairClassifier:
    weights = {
        name.removeprefix(NETWORK_PREFIX): tensor
        for name, tensor in load_tables("beard", device).items()
        if name.startswith(NETWORK_PREFIX)
    }
    network = HairClassifier()
    network.load_state_dict(weights, assign=True)
    return network.requires_grad_(False)


def separate_beard(face: LowerFace) -> tuple[Tensor, Tensor]:
    """Return the probability of hair and the log RGB of the skin under it, over `face.box`."""
    # The tables were fitted on photos that are not faded.
    tables, black = face.tables, face.appearance.black
    images = (face.canonical_image - black).clamp(min=0)
    colors, log_cheeks = compute_relative_colors(images)
    skin_mask = downsample_2x(
        face.registration.warp_to_canonical(resample_maps(face.head.skin_mask, FRAME_BOX))
    )
    skin = predict_skin(colors, get_bare_weights(tables) * skin_mask, tables)
    features = compute_features(images, colors - skin, tables)
    hair = upsample_2x(_load_classifier(images.device)(features))
    # In a soft print, a dark beard has none of the texture on which the classifier relies.
    darkness = apply_smoothstep((compute_luma(skin - colors) - 0.3) / 0.4)
    hair = hair.maximum(darkness * _create_inner_prior(tables["density"]))
    hair = blur_gaussian(hair, 1) * tables["beard_region"]
    # The second prediction also uses the bare skin between a moustache and the jaw.
    bare_weights = (1 - 4 * blur_gaussian(hair, 2.5)).clamp(min=0)
    skin = predict_skin(colors, tables["skin_probability"] ** 2 * skin_mask * bare_weights, tables)
    maps = face.registration.warp_to_box(torch.cat([hair, skin], dim=1), face.box)
    return maps[:, :1], ((maps[:, 1:] + log_cheeks).exp() + black).log()


def _create_inner_prior(density: Tensor) -> Tensor:
    """Return the usual beard region at half resolution, without the shadowed edge of the jaw."""
    prior = downsample_2x(density[:, 1:])
    x, y = create_coordinate_channels(prior).split(1, dim=1)
    is_inside = apply_smoothstep((1 - torch.hypot(x / 0.8, (y + 0.4).clamp(min=0) / 0.95)) / 0.1)
    return (3 * prior).clamp(max=1) * is_inside


def compute_jaw_shadow(face: LowerFace) -> Tensor:
    """Return the log gain that restores the jaw's edge, which the mean of many faces blurs."""
    outline = face.head.dense_landmarks[OUTLINE]
    # Two rounds of Chaikin's corner cutting smooth the polygon.
    for _ in range(2):
        following = outline.roll(-1, dims=0)
        outline = torch.stack([outline.lerp(following, 0.25), outline.lerp(following, 0.75)], dim=1)
        outline = outline.flatten(0, 1)
    is_face = blur_gaussian(face.fill_polygon(outline), 1.3)
    ramp = torch.linspace(-1, 2.5, is_face.shape[2], device=is_face.device).clamp(0, 1)
    return -0.45 * (blur_gaussian(is_face, 4) - is_face).clamp(min=0) * ramp[:, None]
