import pytest
import torch

from engine.models.aging import AgeCondition
from engine.pipeline.model_cache import ModelCache
from engine.pipeline.subject_cache import encode_subject


@pytest.fixture(scope="module")
def decode_edits(pipeline, subject):
    """A function that returns the network's own edit and the layered model's."""
    models = ModelCache(pipeline.device)
    generator = models.get_model("cain").generator
    with torch.inference_mode():
        latent = encode_subject(models, subject, "cain")

    @torch.inference_mode()
    def decode(from_age, to_age):
        condition = AgeCondition([from_age], [to_age], [0])
        _, network_edit = generator.decode_with_prior(latent, condition)
        return network_edit, generator.decode(latent, condition)

    return decode


@pytest.mark.parametrize(
    ("from_age", "to_age", "expected_scale"),
    [(5, 12, 1), (20, 70, 1), (70, 50, 1), (5, 30, 0.85), (30, 5, 0.85), (40, 70, 1.3)],
)
def test_warp_is_scaled_only_for_long_growth_and_middle_age(
    decode_edits, from_age, to_age, expected_scale
):
    network_edit, edit = decode_edits(from_age, to_age)
    torch.testing.assert_close(edit.flow, expected_scale * network_edit.flow)


def test_middle_aged_source_gets_deeper_wrinkles_and_no_procedural_graying(decode_edits):
    network_edit, edit = decode_edits(40, 70)
    assert edit.detail_gain.clamp(max=0).sum() < 1.3 * network_edit.detail_gain.clamp(max=0).sum()
    assert edit.hair_tones is None
