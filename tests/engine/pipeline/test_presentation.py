import pytest
import torch

from engine.ages import SEXES
from engine.attributes import AttributeControls
from engine.models.library import resolve_model_pair
from engine.models.registry import load_model
from engine.render_parameters import Presentation, RenderParameters, create_seeded_style
from engine.rendering.edit import apply_tones
from engine.rendering.tensor_ops import compute_luma, create_pixel_grid, to_image_batch


@pytest.mark.parametrize(
    ("aging_model", "translator", "beard", "expected_beard"),
    [
        ("cain", "munit", None, 0.7),
        ("aem", "munit", None, 0.7),
        ("cain", "munit", 0.0, 0.0),
        ("cain", "munit-v1", None, 0.0),
    ],
)
def test_layered_translator_selects_default_beard(
    pipeline, subject, aging_model, translator, beard, expected_beard
):
    presentation = Presentation(create_seeded_style(3), model=translator)
    controls = AttributeControls(beard=beard)
    parameters = RenderParameters(
        40, 40, "female", aging_model, presentation=presentation, attributes=controls
    )
    assert pipeline.resolve_attributes(subject, parameters).target.beard == expected_beard


@pytest.mark.parametrize("sex", SEXES)
@torch.no_grad()
def test_decoder_does_not_darken_mustache_area(subject, sex):
    translator = load_model("munit").generator
    frames = to_image_batch([subject.frame.pixels], torch.device("cpu"))
    latent = translator.encode(frames, torch.ones(1, 1, 256, 256))
    content = translator.extract_content(latent, SEXES.index(sex))
    style = torch.tensor([[0, 0, 0, -3.0, 0, 0, -3, -3]])
    edit = translator.create_presentation_edit(latent, content, SEXES.index(sex), 30, style)
    points = create_pixel_grid(range(158, 170), range(110, 146), frames.device)
    skin_color = latent.canonical_face.cheek_color
    luma = compute_luma(apply_tones(skin_color, edit.sample_tones(points)))
    assert (luma / compute_luma(skin_color)).mean() > 0.99


@pytest.mark.parametrize("name", ["cain-v1", "munit-v1"])
def test_retired_models_are_paired(name):
    assert resolve_model_pair(name) == ("cain-v1", "munit-v1")
