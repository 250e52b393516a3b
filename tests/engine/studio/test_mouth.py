from dataclasses import replace
from functools import partial

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.faces.alignment import invert_affine, transform_points
from engine.faces.face import get_landmark_points
from engine.faces.reference import FaceReference
from engine.faces.subject import Subject
from engine.images.encoding import encode_png
from engine.io.hashing import hash_bytes
from engine.pipeline.studio_stage import get_mouth
from engine.pipeline.studio_warnings import get_studio_warnings
from engine.render_parameters import RenderParameters
from engine.rendering.framing import create_framed_canvas
from engine.studio.lip_contours import POSITIONS, LipContours
from engine.studio.lip_warp import compute_lip_flow, narrow_opening
from engine.studio.mouth_rendering import render_mouth
from engine.studio.parameters import Studio
from engine.studio.teeth import TeethTransfer
from engine.templates.parameters import Template

CHILD_PARAMETERS = RenderParameters(7, 25, "female")


def create_template(subject):
    content = encode_png(subject.photo)
    size = subject.photo.shape[1::-1]
    reference = FaceReference(hash_bytes(content), "a.png", size, get_landmark_points(subject.face))
    return Template(reference), {reference.file_digest: content}


def render_photo(pipeline, subject, mouth, template=None):
    parameters = replace(CHILD_PARAMETERS, studio=Studio(mouth=mouth), template=template)
    canvas = create_framed_canvas(subject, "photo", 512, template=template)
    return pipeline.render_image(subject, parameters, canvas)


@pytest.fixture(scope="module")
def smile(pipeline, subject):
    return pipeline.run_on_subject(subject, get_mouth)


@pytest.fixture(scope="module")
def closed_subject(subject, smile):
    photo = render_mouth(subject.photo, subject.face.to_frame, smile, smile.contours, None)
    return Subject(photo, subject.face)


@given(st.floats(30, 80), st.floats(-3, 8), st.floats(3, 28), st.floats(0, 10))
def test_lip_warp_has_no_fold_and_samples_only_outside_the_opening(width, sag, gap, max_gap):
    arch = 1 - POSITIONS**2
    upper = np.column_stack([128 + POSITIONS * width / 2, 175 + sag * arch])
    source = LipContours(upper, upper + np.outer(gap * arch, (0, 1)))
    target = narrow_opening(source, max_gap * arch)
    y, x = np.mgrid[130:270:0.5, 50:206:2].astype(np.float32)
    flow = compute_lip_flow(x, y, source, target)
    assert (np.diff(y + flow, axis=0) > 0).all()
    assert not flow[[0, -1]].any()
    assert not flow[:, [0, -1]].any()
    upper_y, lower_y = source.interpolate_edges(x)
    target_upper_y, target_lower_y = target.interpolate_edges(x)
    is_lip = (y < target_upper_y) | (y > target_lower_y)
    assert np.minimum(y + flow - upper_y, lower_y - y - flow)[is_lip].max() < 0.6


def test_closed_mouth_hides_teeth_and_changes_only_the_lower_face(pipeline, subject):
    smiling, closed = (render_photo(pipeline, subject, mouth) for mouth in ("photo", "closed"))
    changed_points = np.argwhere((smiling != closed).any(axis=2))[:, ::-1]
    frame_points = transform_points(subject.face.to_frame, changed_points)
    assert (frame_points.min(axis=0) > (70, 145)).all()
    assert (frame_points.max(axis=0) < (185, 245)).all()
    assert pipeline.run_on_subject(Subject(smiling, subject.face), get_mouth).contours.is_open
    assert not pipeline.run_on_subject(Subject(closed, subject.face), get_mouth).contours.is_open


def test_closed_source_mouth_is_unchanged(pipeline, closed_subject):
    images = [render_photo(pipeline, closed_subject, mouth) for mouth in ("photo", "closed")]
    assert np.array_equal(*images)


def test_template_teeth_fill_a_gap_in_the_tones_of_a_monochrome_photo(pipeline, subject, smile):
    complete = cv2.cvtColor(subject.photo[..., 1] // 2, cv2.COLOR_GRAY2RGB)
    center = np.mean(smile.contours, axis=0)[len(POSITIONS) // 2]
    x, y = transform_points(invert_affine(subject.face.to_frame), center).round().astype(int)
    gap = np.s_[y - 1 : y + 2, x - 2 : x + 3]
    photo = complete.copy()
    photo[gap] = 10
    mouth = pipeline.run_on_subject(Subject(photo, subject.face), get_mouth)
    teeth = TeethTransfer(smile, mouth, mouth.contours, is_mirrored=False)
    result = render_mouth(photo, subject.face.to_frame, mouth, mouth.contours, teeth)
    assert result[gap].mean() == pytest.approx(complete[gap].mean(), abs=15)
    assert np.ptp(result, axis=2).max() <= 1


def test_template_teeth_change_the_result(pipeline, subject):
    template, files = create_template(subject)
    subject = replace(subject, files=files)
    own, replaced = (
        render_photo(pipeline, subject, each, template) for each in ("photo", "template")
    )
    assert 0 < (own != replaced).any(axis=2).mean() < 0.1


def test_warnings_explain_each_option_without_effect(pipeline, subject, closed_subject):
    smiling_template, smiling_files = create_template(subject)
    closed_template, closed_files = create_template(closed_subject)
    smiling, closed = (
        replace(each, files=smiling_files | closed_files) for each in (subject, closed_subject)
    )
    for source, template, mouth, expected_text in (
        (smiling, None, "photo", ""),
        (smiling, None, "template", "no template"),
        (smiling, smiling_template, "photo", "child's teeth"),
        (smiling, smiling_template, "template", ""),
        (smiling, closed_template, "template", "template's mouth is closed"),
        (closed, smiling_template, "template", "closed in the photo"),
        (closed, smiling_template, "photo", ""),
    ):
        parameters = replace(CHILD_PARAMETERS, template=template, studio=Studio(mouth=mouth))
        warnings = pipeline.run_on_subject(
            source, partial(get_studio_warnings, parameters=parameters)
        )
        assert len(warnings) == bool(expected_text)
        assert expected_text in "".join(warnings)
