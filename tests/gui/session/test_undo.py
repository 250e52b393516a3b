import pytest

from engine.cases.case import Case
from gui.session.session import Session
from gui.session.undo import UNDO_LIMIT
from gui.workers.thread import WorkerThread


@pytest.fixture
def session(qapp):
    """A session without a photo, whose worker is never started."""
    return Session(WorkerThread())


def get_log_messages(session):
    return [entry.message for entry in session.log.entries]


def test_consecutive_edits_of_one_field_merge_into_one_step_and_log_entry(session):
    for name in ("A", "An", "Ann"):
        session.update_person("Edited: Name", name=name)
    assert session.history.stack.count() == 1
    session.history.stack.undo()
    assert session.case.person.name == ""
    session.history.stack.redo()
    assert session.case.person.name == "Ann"
    assert get_log_messages(session) == [
        "Edited: Name",
        "Undid: Edited: Name",
        "Redid: Edited: Name",
    ]


def test_edits_with_different_or_no_merge_keys_are_separate_steps(session):
    session.set_controls(to_age="50")
    session.set_controls(body_weight=0.5)
    session.update_case("Approved", approved_digest="0" * 64)
    session.update_case("Approved", approved_digest="1" * 64)
    assert session.history.stack.count() == 4


def test_unchanged_state_adds_no_step(session):
    session.update_person("Edited: Name", name="")
    assert session.history.stack.count() == 0
    assert get_log_messages(session) == []


def test_scrubbing_ends_merging(session):
    session.set_controls(to_age="50")
    session.set_scrubbing(True)
    session.set_controls(to_age="51")
    session.set_controls(to_age="52")
    session.history.stack.undo()
    assert session.controls.to_age == "50"
    assert get_log_messages(session) == ["Changed", "Changed", "Undid"]


def test_edit_after_undo_starts_a_new_step_and_clears_redo(session):
    session.set_controls(to_age="50")
    session.set_controls(body_weight=0.5)
    session.history.stack.undo()
    session.set_controls(to_age="60")
    assert not session.history.stack.canRedo()
    session.history.stack.undo()
    assert session.controls.to_age == "50"


def test_oldest_steps_are_dropped_beyond_the_limit(session):
    for index in range(UNDO_LIMIT + 5):
        session.history.end_merging()
        session.update_person("Edited: Name", name=str(index))
    for _ in range(UNDO_LIMIT + 5):
        session.history.stack.undo()
    assert session.case.person.name == "4"
    assert get_log_messages(session).count("Edited: Name") == UNDO_LIMIT + 5


def test_changed_is_emitted_once_per_edit_undo_and_redo(session):
    observed_ages = []
    session.changed.connect(lambda: observed_ages.append(session.controls.to_age))
    session.set_controls(to_age="5")
    session.set_controls(to_age="50")
    session.history.stack.undo()
    session.history.stack.redo()
    assert observed_ages == ["5", "50", "", "50"]


def test_slot_can_edit_while_an_undo_is_being_reported(session):
    session.set_controls(to_age="50")
    session.changed.connect(lambda: session.controls.to_age or session.set_controls(to_age="60"))
    session.history.stack.undo()
    assert session.controls.to_age == "60"
    assert (session.history.stack.count(), session.history.stack.index()) == (1, 1)


def test_loading_a_case_clears_history_and_log(session):
    session.update_person("Edited: Name", name="A")
    session.load_case(Case(), {})
    assert not session.history.stack.canUndo()
    assert get_log_messages(session) == []
