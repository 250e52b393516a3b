import numpy as np
import pytest

from engine.faces.alignment import create_translation_matrix, invert_affine, transform_points
from engine.faces.subject import Subject
from engine.render_parameters import RenderParameters
from engine.rendering.framing import create_framed_canvas
from engine.studio.matting import estimate_matte, replace_background
from engine.studio.parameters import Studio

# Frame coordinates in the sample photo.
BACKGROUND_POINTS = [(0, -10), (260, 0), (-10, 120), (265, 130)]
PERSON_POINTS = [(128, 40), (128, 140), (128, 230), (60, 300), (200, 300)]


def sample_result(pipeline, subject, backdrop, framing, max_side_px):
    canvas = create_framed_canvas(subject, framing, max_side_px)
    parameters = RenderParameters(40, 60, "female", studio=Studio(backdrop=backdrop))
    image = pipeline.render_image(subject, parameters, canvas).astype(int)
    return [
        image[
            *transform_points(invert_affine(canvas.to_frame), np.array(points)).astype(int).T[::-1]
        ]
        for points in (BACKGROUND_POINTS, PERSON_POINTS)
    ]


@pytest.mark.parametrize(("framing", "max_side_px"), [("portrait", 120), ("photo", None)])
def test_backdrop_replaces_background_and_keeps_person(pipeline, subject, framing, max_side_px):
    _, expected_person = sample_result(pipeline, subject, "photo", framing, max_side_px)
    background, person = sample_result(pipeline, subject, "blue", framing, max_side_px)
    assert np.array_equal(person, expected_person)
    assert (background[:, 2] - background[:, 0] > 45).all()


def test_backdrop_of_sepia_photo_has_its_tint(pipeline, subject):
    photo = np.round(subject.photo[..., 1:2] * np.array([1.0, 0.88, 0.7])).astype(np.uint8)
    background, _ = sample_result(pipeline, Subject(photo, subject.face), "blue", "portrait", 120)
    np.testing.assert_allclose(background[:, 2] / background[:, 0], 0.7, atol=0.03)


@pytest.mark.parametrize("outline_error_px", [-1, 3])
def test_matte_follows_the_true_edge_without_a_halo(outline_error_px):
    radii = np.hypot(*(np.indices((96, 96)) - 48)).astype(np.float32)
    alpha = (15.5 - radii / 2).clip(0, 1)[..., None]
    person, old_background, backdrop = np.array([[60, 40, 30], [90, 250, 90], [150, 150, 150]])
    image = (alpha * person + (1 - alpha) * old_background).astype(np.uint8)
    empty_mask = np.zeros_like(radii)
    logits = 30 + outline_error_px - radii
    matte = estimate_matte(image.astype(np.float32), logits, empty_mask, empty_mask, 0.5)
    result = replace_background(
        image,
        matte,
        create_translation_matrix(0, 0),
        lambda _matrix, size: np.full((*size[::-1], 3), backdrop, np.float32),
    ).astype(int)
    assert np.abs(result - (alpha * person + (1 - alpha) * backdrop)).max() < 30
    assert (result[..., 1] - result[..., 0]).max() < 12
