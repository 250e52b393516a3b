from dataclasses import replace
from datetime import UTC, date, datetime

import numpy as np
import pytest

from engine.age_estimates import Age
from engine.cases.archive import read_index, write_case
from engine.cases.case import Case, LogEntry
from engine.cases.facts import get_pinned_photo_age
from engine.cases.photo_geometry import crop_photo
from engine.cases.pins import create_pin, load_subject
from engine.cases.poster import Poster, compute_poster_digest, get_unpinned_poster_photo
from engine.cases.publishing import validate_blurring
from engine.cases.remaking import remake_pin, replace_pin
from engine.errors import UserError
from engine.faces.face import get_landmark_points
from engine.faces.subject import Subject
from engine.images.encoding import encode_png
from engine.images.preprocessing import Preprocessing
from engine.io.hashing import hash_bytes
from engine.render_parameters import Presentation

CREATED_AT = datetime(2026, 10, 1, tzinfo=UTC)
BIRTH_DATE_EDIT = "Gave the birth date"
PINNED = "Pinned (SHA-256 {})"


@pytest.fixture
def create_case(pinned_case):
    """A factory of approved cases with one pin, made at CREATED_AT from the given facts."""
    base_case, _ = pinned_case

    def create_approved_case(
        birth_date="2002", date_taken="2008", age="", from_age=6.0, to_age=24.0, **pin_changes
    ):
        photo = base_case.photos[0].copy_with(date_taken=date_taken, age=age)
        pin = base_case.pins[0]
        pin = pin.copy_with(
            photo=photo,
            birth_date=birth_date,
            created_at=CREATED_AT,
            parameters=replace(pin.parameters, from_age=from_age, to_age=to_age),
            **pin_changes,
        )
        case = base_case.copy_with(photos=[photo], pins=[pin])
        return approve_case(edit_person(case, birth_date=birth_date))

    return create_approved_case


def approve_case(case):
    return case.copy_with(approved_digest=compute_poster_digest(case))


def edit_person(case, **changes):
    return case.copy_with(person=case.person.copy_with(**changes))


def edit_photo(case, **changes):
    return case.copy_with(photos=[case.photos[0].copy_with(**changes)])


def shift_face(case, offset_px):
    return edit_photo(case, landmarks=[(x + offset_px, y) for x, y in case.photos[0].landmarks])


def turn_photo(case):
    landmarks = [(511 - y, x) for x, y in case.photos[0].landmarks]
    return edit_photo(case, preprocessing=Preprocessing(quarter_turns=1), landmarks=landmarks)


@pytest.mark.parametrize(
    ("edit_case", "expected"),
    [
        (lambda case: edit_person(case, birth_date="1992"), "birth date"),
        (lambda case: edit_person(case, birth_date=""), "birth date"),
        (lambda case: edit_person(case, birth_date="20"), "birth date"),
        (lambda case: edit_person(case, sex="male"), "sex"),
        (lambda case: edit_photo(case, date_taken="2012"), "photo's date"),
        (lambda case: edit_photo(case, age="9"), "age in the photo"),
        (lambda case: edit_photo(case, landmarks=None), "chosen face"),
        (lambda case: edit_photo(case, preprocessing=Preprocessing(page=2)), "chosen face"),
        (lambda case: shift_face(case, 150), "chosen face"),
    ],
)
def test_changed_fact_outdates_pin_and_prevents_approval(create_case, edit_case, expected):
    case = approve_case(edit_case(create_case()))
    assert case.list_changed_facts(case.pins[0]) == [expected]
    assert not case.is_approved()


@pytest.mark.parametrize(
    "edit_case",
    [
        lambda case: edit_person(case, birth_date="2002-05-17", name="Another"),
        lambda case: edit_photo(case, preprocessing=Preprocessing(correct_fading=True)),
        lambda case: shift_face(case, 1),
        turn_photo,
        lambda case: case.copy_with(photos=[]),
        lambda case: case.copy_with(photos=[*shift_face(case, 150).photos, *case.photos]),
    ],
)
def test_other_edits_do_not_outdate_pin_at_another_age(create_case, edit_case):
    assert not edit_case(create_case("17 May 2002", to_age=60)).list_pins_to_remake()


@pytest.mark.parametrize(("birth_date", "is_outdated"), [("2002", False), ("1992", True)])
def test_added_birth_date_outdates_pin_unless_it_agrees(create_case, birth_date, is_outdated):
    case = edit_person(create_case("", date_taken="", age="6"), birth_date=birth_date)
    assert bool(case.list_pins_to_remake()) == is_outdated


@pytest.mark.parametrize("is_current_age", [True, False])
def test_remake_uses_new_facts_and_keeps_controls_and_old_pin(
    create_case, pinned_case, pipeline, detector, is_current_age
):
    case = create_case(is_current_age=is_current_age)
    pin = case.pins[0].copy_with(parameters=replace(case.pins[0].parameters, body_weight=0.5))
    case = edit_person(case.copy_with(pins=[pin]), birth_date="1 Jan 1992", sex="male")
    new_pin, _ = remake_pin(pipeline, detector, case, pin, pinned_case[1])
    expected_age = date.today().year - 1992 if is_current_age else 24
    assert new_pin.parameters == replace(
        pin.parameters, from_age=16.4, to_age=expected_age, sex="male"
    )
    case = replace_pin(case, pin, new_pin)
    assert [pin.result_digest for pin in case.get_poster_pins()] == [new_pin.result_digest]
    assert case.pins[1] == pin.copy_with(is_replaced=True, is_on_poster=False)
    assert not case.list_pins_to_remake()
    assert not case.is_approved()


def test_remade_presentation_is_internal_again_if_sex_changed(create_case):
    case = create_case()
    parameters = replace(case.pins[0].parameters, sex="male", presentation=Presentation())
    new_pin = case.pins[0].copy_with(parameters=parameters, is_internal=True)
    assert not replace_pin(case, case.pins[0], new_pin).get_poster_pins()


@pytest.fixture
def reopen_as_format_1(pinned_case, tmp_path):
    def write_and_read(case, birth_date, log_messages=()):
        """The migration overwrites the format 2 fields, so they need not be removed."""
        log = [
            LogEntry(timestamp=CREATED_AT, message=message.format(case.pins[0].result_digest))
            for message in log_messages
        ]
        case = approve_case(edit_person(case, birth_date=birth_date))
        write_case(tmp_path / "a.likeness", case.copy_with(format=1, log=log), pinned_case[1])
        return read_index(tmp_path / "a.likeness")

    return write_and_read


def test_format_1_pin_keeps_approval_and_gains_approximate_ages(create_case, reopen_as_format_1):
    case = reopen_as_format_1(create_case(from_age=5.9), "2002")
    [pin] = case.pins
    assert (case.format, case.is_approved(), pin.parameters.from_age) == (3, True, 5.9)
    assert get_pinned_photo_age(pin) == Age(6, is_approximate=True)
    assert pin.parameters.target_age == Age(24, is_approximate=True)
    assert not pin.photo.preprocessing.square_pixels
    assert not case.photos[0].preprocessing.square_pixels


@pytest.mark.parametrize(
    ("facts", "birth_date", "log_messages", "is_outdated", "is_current_age"),
    [
        ({"from_age": 5.9}, "1992", [], True, True),
        ({"from_age": 5.9, "to_age": 50}, "1992", [], True, False),
        ({"from_age": 5.9, "to_age": 50}, "2002", [BIRTH_DATE_EDIT, PINNED], False, False),
        ({"age": "6"}, "1992", [], True, True),
        ({"age": "6", "date_taken": ""}, "1992", [BIRTH_DATE_EDIT, PINNED], False, False),
        (
            {"age": "6", "date_taken": ""},
            "1992",
            [BIRTH_DATE_EDIT, PINNED, BIRTH_DATE_EDIT],
            True,
            True,
        ),
        ({"age": "6", "date_taken": ""}, "1992", [PINNED, BIRTH_DATE_EDIT], True, False),
        (
            {"age": "6", "to_age": 50},
            "2002",
            [BIRTH_DATE_EDIT, PINNED, BIRTH_DATE_EDIT, f"Undid: {BIRTH_DATE_EDIT}"],
            False,
            False,
        ),
    ],
)
def test_format_1_birth_date_change_is_inferred(
    create_case, reopen_as_format_1, facts, birth_date, log_messages, is_outdated, is_current_age
):
    case = reopen_as_format_1(create_case(**facts), birth_date, log_messages)
    assert case.is_approved() != is_outdated
    assert case.pins[0].is_current_age == is_current_age


def test_pin_with_undetected_bystander_cannot_be_exported(
    pinned_case, portrait, pipeline, detector
):
    pixels = np.tile(portrait[:300, 170:280], (1, 2, 1))
    faces = detector.detect_faces(pixels)
    content = encode_png(pixels)
    photo = (
        pinned_case[0]
        .photos[0]
        .copy_with(file_digest=hash_bytes(content), landmarks=get_landmark_points(faces[0]))
    )
    parameters = replace(pinned_case[0].pins[0].parameters, model="cain")
    pin, _ = create_pin(pipeline, photo, Subject(pixels, faces[0], tuple(faces)), parameters, [])
    files = {photo.file_digest: content}
    validate_blurring(detector, pin, files)
    with pytest.raises(UserError, match="did not blur"):
        validate_blurring(detector, pin.copy_with(other_faces=()), files)


@pytest.mark.parametrize("offset_px", [0, 150])
def test_removing_the_photo_does_not_change_whether_a_pin_is_outdated(
    create_case, pinned_case, tmp_path, offset_px
):
    case = shift_face(create_case(), offset_px)
    write_case(tmp_path / "a.likeness", case.remove_photo(0), pinned_case[1])
    saved_case = read_index(tmp_path / "a.likeness")
    assert not saved_case.photos
    assert saved_case.list_changed_facts(saved_case.pins[0]) == case.list_changed_facts(
        case.pins[0]
    )
    assert saved_case.is_approved() == (offset_px == 0)


def test_removing_an_earlier_photo_keeps_the_poster_photo(pinned_case):
    photos = [pinned_case[0].photos[0].copy_with(name=name) for name in "abc"]
    case = Case(photos=photos, poster=Poster(photo_index=1))
    assert get_unpinned_poster_photo(case.remove_photo(0)).name == "b"


def test_remake_with_the_image_of_another_pin_merges_the_two(pinned_case):
    case, _ = pinned_case
    base = case.pins[0].copy_with(name="Base", is_on_poster=False)
    edited_pin = base.copy_with(
        result_digest="0" * 64, name="Edited", caption="if heavier", is_on_poster=True
    )
    case = replace_pin(case.copy_with(pins=[base, edited_pin]), edited_pin, base.copy_with(name=""))
    assert case.pins == (
        base.copy_with(caption="if heavier", is_on_poster=True),
        edited_pin.copy_with(is_replaced=True, is_on_poster=False),
    )


@pytest.mark.parametrize("quarter_turns", [0, 3])
def test_remake_blurs_a_bystander_whom_the_crop_cuts(
    pinned_case, portrait, pipeline, detector, quarter_turns
):
    pixels = np.tile(portrait[:300, 170:280], (1, 2, 1))
    content = encode_png(np.rot90(pixels, quarter_turns))
    face, bystander = sorted(detector.detect_faces(pixels), key=lambda face: face.center[0])
    case, files = pinned_case
    photo = case.photos[0].copy_with(
        file_digest=hash_bytes(content),
        landmarks=get_landmark_points(face),
        preprocessing=Preprocessing(quarter_turns=quarter_turns),
    )
    right = round(bystander.landmarks[0, 0]) + 4  # One eye remains.
    size, box = (
        ((300, 220), (0, 0, 300, right)) if quarter_turns else ((220, 300), (0, 0, right, 300))
    )
    photo = crop_photo(photo, size, box)
    pin = case.pins[0].copy_with(photo=photo)
    files = files | {photo.file_digest: content}
    assert not load_subject(photo, files, detector.detect_faces).other_faces
    new_pin, _ = remake_pin(pipeline, detector, case.copy_with(photos=[photo]), pin, files)
    assert np.allclose(new_pin.other_faces, [bystander.landmarks], atol=0.5)
