from dataclasses import replace

import pytest
from pydantic import ValidationError

from engine.cases.controls import ControlValues
from engine.cases.relatives import Relative, update_dependent_controls
from engine.studio.parameters import Studio
from engine.templates.parameters import Template


@pytest.fixture
def relative(relative_photo):
    reference, _ = relative_photo
    return Relative(
        file_digest=reference.file_digest,
        name=reference.name,
        preview_digest="0" * 64,
        age="22",
        sex="female",
        reference=reference,
    )


@pytest.fixture
def controls(relative):
    return ControlValues(
        template=Template(relative.reference, is_mirrored=True),
        studio=Studio(mouth="template"),
        resemblance=relative.create_resemblance(("nose",), 0.4),
    )


def test_controls_follow_the_face_and_the_age(relative, controls):
    landmarks = tuple((x + 80, y) for x, y in relative.reference.landmarks)
    reference = replace(relative.reference, landmarks=landmarks)
    updated = update_dependent_controls(
        controls, relative, relative.copy_with(reference=reference, age="30")
    )
    assert updated.template == Template(reference, is_mirrored=True)
    assert updated.resemblance == replace(controls.resemblance, reference=reference, age=30)
    assert not relative.has_face(reference)


@pytest.mark.parametrize("age", ["", "old", "200"])
def test_age_that_is_being_retyped_keeps_the_resemblance(relative, controls, age):
    assert update_dependent_controls(controls, relative, relative.copy_with(age=age)) == controls


def test_missing_sex_clears_only_the_resemblance(relative, controls):
    updated = update_dependent_controls(controls, relative, relative.copy_with(sex=None))
    assert updated == replace(controls, resemblance=None)


def test_removal_clears_only_the_controls_that_use_the_relative(relative, controls):
    assert update_dependent_controls(controls, relative, None) == ControlValues()
    assert update_dependent_controls(controls, relative.copy_with(reference=None), None) == controls


def test_reference_to_another_file_is_rejected(relative):
    with pytest.raises(ValidationError, match="file_digest"):
        relative.copy_with(file_digest="1" * 64)
