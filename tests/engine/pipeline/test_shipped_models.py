"""Properties of the shipped models' output for the sample photo."""

import cv2
import numpy as np
import pytest
import torch

from engine.attributes import AttributeControls
from engine.faces.alignment import create_valid_mask, transform_points
from engine.faces.face import Face
from engine.faces.landmarks import LEFT_EYE, LEFT_IRIS, RIGHT_IRIS
from engine.faces.subject import Subject
from engine.models.aging import AgeCondition
from engine.render_parameters import Presentation, create_seeded_style
from engine.rendering.tensor_ops import to_image_batch, to_mask_batch

CHEEK_REGION = np.s_[112:132, 198:250]
HAIR_REGION = np.s_[30:52, 200:255]
FACE_REGION = np.s_[90:160, 195:255]


def to_lab_pixels(image):
    return cv2.cvtColor(image / np.float32(255), cv2.COLOR_RGB2LAB).reshape(-1, 3)


def compute_chroma(image):
    return np.hypot(*to_lab_pixels(image).mean(axis=0)[1:])


def compute_cheek_delta_e(first_image, second_image):
    first_color = np.median(to_lab_pixels(first_image[CHEEK_REGION]), axis=0)
    second_color = np.median(to_lab_pixels(second_image[CHEEK_REGION]), axis=0)
    return np.linalg.norm(second_color - first_color)


@pytest.mark.parametrize("model", ["cain", "aem"])
def test_zero_age_gap_returns_original_pixels(render_age, subject, model):
    assert np.array_equal(render_age(40, model=model), subject.photo)


def test_pixels_far_from_head_are_unchanged(render_age, subject):
    changed_pixels = np.argwhere((render_age(85) != subject.photo).any(axis=2))
    distances_px = np.hypot(*(changed_pixels - subject.face.center[::-1]).T)
    assert len(changed_pixels) > 5000
    assert distances_px.max() < 3.3 * subject.face.eye_distance_px


@pytest.mark.parametrize("model", ["cain", "aem"])
def test_predicted_age_increases_with_target_age(render_age, pipeline, subject, model):
    def predict_log_age(to_age):
        frame = Subject(render_age(to_age, model=model), subject.face).frame
        device = pipeline.device.torch_device
        frames = to_image_batch([frame.pixels], device)
        valid_mask = to_mask_batch([create_valid_mask(frame.corners)], device)
        with torch.inference_mode():
            latent = pipeline.get_model("cain").generator.encode(frames, valid_mask)
        return latent.face.log_age.item()

    log_ages = [predict_log_age(to_age) for to_age in (10, 25, 55, 75)]
    assert (np.diff(log_ages) > 0.15).all()


def test_aging_preserves_skin_color_and_desaturates_hair(render_age, subject):
    result = render_age(78)
    assert compute_cheek_delta_e(subject.photo, result) < 3
    assert compute_chroma(result[HAIR_REGION]) < 0.6 * compute_chroma(subject.photo[HAIR_REGION])


def test_grey_hair_retains_red_color_cast(render_age, subject):
    red_photo = (subject.photo * np.array([0.8, 0.42, 0.38]) + [50, 12, 12]).astype(np.uint8)
    result = render_age(78, subject=Subject(red_photo, subject.face))
    hair_red, hair_green, _ = result[HAIR_REGION].mean(axis=(0, 1))
    skin_red, skin_green, _ = result[CHEEK_REGION].mean(axis=(0, 1))
    assert hair_red / hair_green > 0.8 * skin_red / skin_green


def test_black_border_over_hair_is_not_brightened(render_age, subject):
    bordered_photo = subject.photo.copy()
    bordered_photo[:55] = 0
    assert render_age(78, subject=Subject(bordered_photo, subject.face))[:45].max() < 12


@pytest.mark.parametrize("to_age", [15, 75])
def test_mole_is_preserved(render_age, subject, to_age):
    marked_photo = cv2.circle(subject.photo.copy(), (252, 124), 1, (70, 45, 35), cv2.FILLED)
    result = render_age(to_age, subject=Subject(marked_photo, subject.face))
    neighborhood = result[119:130, 247:258].mean(axis=2)
    assert neighborhood.min() < 0.65 * np.median(neighborhood)


def test_hair_in_frame_margin_is_desaturated(render_age, subject):
    shifted_face = Face(subject.face.landmarks + np.array([0, 9]))
    margin_region = np.s_[17:23, 215:240]
    assert transform_points(shifted_face.to_frame, np.array([228, 23]))[1] < 0
    result = render_age(78, subject=Subject(subject.photo, shifted_face))
    original_chroma = compute_chroma(subject.photo[margin_region])
    assert compute_chroma(result[margin_region]) < 0.75 * original_chroma


@pytest.mark.parametrize("model", ["cain", "aem"])
@torch.inference_mode()
def test_tone_maps_are_near_zero_at_irises(pipeline, subject, model):
    generator = pipeline.get_model(model).generator
    frames = to_image_batch([subject.frame.pixels], pipeline.device.torch_device)
    latent = generator.encode(frames, torch.ones(1, 1, 256, 256))
    iris_points = latent.face.dense_landmarks[:, [LEFT_IRIS, RIGHT_IRIS]].mT[..., None]
    edit = generator.decode(latent, AgeCondition(from_age=[40], to_age=[80], sex=[0]))
    assert torch.cat(edit.sample_tones(iris_points), dim=1).abs().max() < 0.02


@torch.inference_mode()
def test_sclera_is_not_classified_as_skin_highlight(pipeline, subject):
    generator = pipeline.get_model("cain").generator
    frames = to_image_batch([subject.frame.pixels], pipeline.device.torch_device)
    valid_mask = torch.ones(1, 1, 256, 256)
    eye_points = generator.encode(frames, valid_mask).face.dense_landmarks[0, LEFT_EYE]
    x, y = eye_points.mean(dim=0).round().int().tolist()
    frames[:, :, y - 3 : y + 4, x - 11 : x + 12] = 0.95
    highlight_weight = generator.encode(frames, valid_mask).appearance.highlight_weight
    assert highlight_weight[0, 0, y // 2, x // 2 - 5 : x // 2 + 6].max() < 0.02


def test_output_is_continuous_in_target_age(render_age):
    images = np.array([render_age(to_age) for to_age in range(30, 81)], np.int16)
    yearly_changes = np.abs(np.diff(images, axis=0)).mean(axis=(1, 2, 3))
    total_change = np.abs(images[-1] - images[0]).mean()
    assert yearly_changes.max() < 0.15 * total_change


def test_presentation_changes_face_and_preserves_hair_and_skin_tone(render_age, subject):
    def render_presentation(seed, strength=1.0):
        return render_age(40, presentation=Presentation(create_seeded_style(seed), strength))

    result = render_presentation(seed=1)
    change = np.abs(result.astype(int) - subject.photo)
    assert change[FACE_REGION].mean() > 3
    assert change[10:40, 200:255].mean() < 3
    assert compute_cheek_delta_e(subject.photo, result) < 5
    style_difference = np.abs(result.astype(int) - render_presentation(seed=2))
    assert style_difference[FACE_REGION].mean() > 0.5
    assert np.array_equal(render_presentation(seed=1, strength=0), subject.photo)


def test_grayscale_photo_gives_grayscale_output(render_age, subject):
    grayscale_subject = Subject(subject.photo[..., [1, 1, 1]].copy(), subject.face)
    result = render_age(75, subject=grayscale_subject)
    assert not np.ptp(result, axis=2).any()
    assert not np.array_equal(result, grayscale_subject.photo)


def test_gray_fringe_has_no_orange_patch(render_age):
    fringe = to_lab_pixels(render_age(75)[66:80, 200:250])
    assert np.percentile(np.hypot(fringe[:, 1], fringe[:, 2]), 99) < 22


def test_background_above_bald_crown_has_no_dark_line(render_age):
    result = render_age(60, attributes=AttributeControls(hairline=1))
    background = result[5:35, 190:265].mean(axis=2)
    assert background.min() > 0.88 * np.median(background)
