import pytest

from engine.cases.case import MAX_DESCRIPTION_LENGTH, Case
from engine.cases.controls import ControlValues
from engine.faces.face import Face, get_landmark_points
from engine.faces.reference import FaceReference
from engine.render_parameters import create_seeded_style
from engine.templates.parameters import Template
from gui.examiner import get_examiner_name, set_examiner_name
from gui.session.session import Session
from gui.widgets.fields import LineField
from gui.workers.thread import WorkerThread


@pytest.fixture
def session(qapp, tmp_path, monkeypatch):
    """A session without a photo, whose worker is never started."""
    monkeypatch.setenv("LIKENESS_HOME", str(tmp_path))
    return Session(WorkerThread())


def get_changes(session):
    return [
        [(change.label, change.old, change.new) for change in entry.changes]
        for entry in session.log.entries
    ]


def test_typing_undo_and_redo_each_log_the_old_and_new_value(session):
    set_examiner_name("Examiner 1")
    for text in ("1", "19", "1990"):
        session.update_person("Gave the birth date", birth_date=text)
    set_examiner_name("Examiner 2")
    session.history.stack.undo()
    session.history.stack.redo()
    assert get_changes(session) == [
        [("Born", "", "1990")],
        [("Born", "1990", "")],
        [("Born", "", "1990")],
    ]
    examiners = [entry.examiner for entry in session.log.entries]
    assert examiners == ["Examiner 1", "Examiner 2", "Examiner 2"]


def test_examiner_defaults_to_the_login_name(session, monkeypatch):
    monkeypatch.setenv("LOGNAME", "account")
    session.log_event("Exported")
    assert session.log.entries[0].examiner == "account"


def test_edit_that_continues_after_an_export_leaves_the_earlier_entry(session):
    session.set_controls(body_weight=0.2)
    session.log_event("Exported")
    session.set_controls(body_weight=0.5)
    assert get_changes(session) == [[("Weight", "0", "0.2")], [], [("Weight", "0.2", "0.5")]]


def test_edit_that_returns_to_its_start_leaves_no_entry(session):
    for age in ("30", "31", ""):
        session.set_controls(to_age=age)
    assert session.log.entries == []


def test_long_notes_log_only_the_edited_part(session):
    session.update_person("Wrote", notes="a" * 50_000 + " left " + "b" * 40_000)
    session.update_person("Edited", notes="a" * 50_000 + " right " + "b" * 40_000)
    [(_, _, first_text)], [(_, old, new)] = get_changes(session)
    assert len(first_text) == MAX_DESCRIPTION_LENGTH + 1
    assert "a left b" in old
    assert "a right b" in new
    assert len(old) < 100


def test_stored_case_names_models_by_title_and_restores_the_controls(session):
    session.set_controls(model="aem", to_age="33", aging_strength=1.2)
    controls = session.controls
    case = Case.model_validate_json(session.get_stored_case().model_dump_json())
    assert case.controls.model == "AEM"
    session.load_case(Case(), {})
    assert session.controls == ControlValues()
    session.load_case(case, {})
    assert session.controls == controls


def test_missing_model_is_reported_on_loading(session, qtbot):
    with qtbot.waitSignal(session.error_occurred) as blocker:
        session.load_case(Case(controls=ControlValues(model="Unit model")), {})
    assert "Unit model, which is not installed" in blocker.args[0]
    assert session.controls.model == "cain"


def test_second_examiner_never_replaces_the_entry_of_the_first(session):
    for examiner, name in (("Examiner 1", "Ann"), ("Examiner 2", "Anna")):
        set_examiner_name(examiner)
        session.update_person("Edited: Name", name=name)
    assert get_changes(session) == [[("Name", "", "Ann")], [("Name", "Ann", "Anna")]]


def test_each_discrete_change_is_logged_with_the_labels_of_the_window(session):
    session.set_controls(translate_sex=True)
    session.set_controls(translate_sex=False)
    session.set_controls(first_style=create_seeded_style(3), blend_fraction=0.5)
    assert get_changes(session) == [
        [("May live as another gender", "no", "yes")],
        [("May live as another gender", "yes", "no")],
        [("Style A", "Average", "Style 3"), ("Blend", "0%", "50%")],
    ]


def test_only_the_added_or_removed_look_is_logged_and_by_name(session, pinned_case):
    first, second = (
        pinned_case[0].pins[0].copy_with(name=name, result_digest=name * 64) for name in "ab"
    )
    for pins in ([first], [first, second], [second]):
        session.update_case("", pins=pins)
    assert get_changes(session)[1:] == [
        [("Looks", "", '"b" (bbbbbbbb)')],
        [("Looks", '"a" (aaaaaaaa)', "")],
    ]


def test_pasted_line_breaks_become_spaces(session, qtbot):
    field = LineField(
        session, lambda: session.case.person.name, lambda text: session.update_person("", name=text)
    )
    qtbot.addWidget(field)
    field.insert("Ann\nLee\t😀")
    set_examiner_name("Examiner\n1\n")
    assert (session.case.person.name, get_examiner_name()) == ("Ann Lee 😀", "Examiner 1")


def test_another_face_of_one_template_file_is_logged(session, subject):
    for offset_px in (0, 100):
        landmarks = get_landmark_points(Face(subject.face.landmarks + offset_px))
        reference = FaceReference("0" * 64, "group.jpg", (512, 512), landmarks)
        session.set_controls(template=Template(reference))
    [(label, old, new)] = get_changes(session)[1]
    assert (label, old.partition("face at")[0]) == ("Template", new.partition("face at")[0])
