"""The one map between module attribute names and the tensor names that files store.

Stored names are part of the model and checkpoint formats. To rename an attribute, add it here.
"""

from collections.abc import Iterable, Mapping

_STORED_SEGMENTS = {
    # The face analyzer and the growth prior.
    "face_analyzer": "guide",
    "attribute_head": "traits",
    "heatmap_head": "heat",
    "segmentation_head": "parts",
    "typical_log_age": "typical_maturity",
    "conv1": "first",
    "conv2": "second",
    "growth_prior": "growth",
    "mean_landmarks": "mean_points",
    "wrinkle_map": "creases",
    # Several families.
    "first_convs": "firsts",
    "second_convs": "seconds",
    "upsamplers": "enlargers",
    "output_conv": "painter",
    # CAIN.
    "conv_128": "see_128",
    "conv_64": "see_64",
    "conv_32": "see_32",
    "landmark_conv_64": "place_64",
    "analyzer_conv_32": "read_32",
    "analyzer_conv_16": "read_16",
    "channel_reducers": "narrow",
    "refine_conv": "finish",
    "hair_head": "hair_tones",
    "coarse_head": "broad_tones",
    "fine_head": "fine_tones",
    "landmark_offsets": "reshaping",
    "offsets": "moves",
    "class_std": "class_deviation",
    "std_gate": "deviation_gate",
    "condition_bias": "planes",
    # AEM.
    "analyzer_conv": "read_guide",
    "age_remover": "hide_age",
    "age_injector": "set_age",
    "prior_scale_head": "stress",
    # MUNIT.
    "affine_predictor": "nets",
    "channel_mlp": "channels",
    "spatial_conv": "places",
    # Checkpoints only.
    "ema_generator": "averaged",
    "discriminator": "critic",
    "input_conv": "first",
    "trunk": "rest",
    "pixel_encoder": "pixels",
    "input_convs": "entries",
    "position_embedding": "place",
    "position_embeddings": "places",
    "feature_convs": "bodies",
    "projection_heads": "verdicts",
    "fine_conv": "fine",
    "middle_conv": "middle",
    "score_head": "verdict",
    "score_linear": "realness",
    "group_linear": "group",
    "gram_matrix": "products",
    "moment_vector": "readings",
    "sample_count": "seen",
    "coefficients": "weights",
}


def get_stored_name(name: str) -> str:
    """Return the stored form of the `state_dict` key `name`."""
    return ".".join(_STORED_SEGMENTS.get(segment, segment) for segment in name.split("."))


def to_stored_names[T](tensors: Mapping[str, T]) -> dict[str, T]:
    return {get_stored_name(name): tensor for name, tensor in tensors.items()}


def from_stored_names[T](tensors: Mapping[str, T], module_names: Iterable[str]) -> dict[str, T]:
    """Key `tensors` by `module_names`. A tensor that matches none keeps its stored name."""
    names = {get_stored_name(name): name for name in module_names}
    return {names.get(name, name): tensor for name, tensor in tensors.items()}
