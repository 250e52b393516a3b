"""Playback of the timeline, which afterwards restores the age to show."""

import math

from PySide6.QtCore import QObject, QTimer

from gui.session.age_span import get_default_span
from gui.session.session import Session

_INTERVAL_MS = 30
_MAX_STEP_YEARS = 0.3
_MIN_STEP_COUNT = 80  # A short span plays slower.


class Playback(QObject):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._initial_state = session.state
        self._initial_undo_index = 0
        self._remaining_ages: list[float] = []
        self._applied_text = ""
        self._timer = QTimer(self, interval=_INTERVAL_MS)
        self._timer.timeout.connect(self._show_next_age)

    @property
    def is_playing(self) -> bool:
        return self._timer.isActive()

    def start_playback(self) -> None:
        session = self._session
        first_age, last_age = get_default_span(session)
        span = last_age - first_age
        step_count = max(_MIN_STEP_COUNT, math.ceil(abs(span) / _MAX_STEP_YEARS))
        self._remaining_ages = [
            last_age - span * step / step_count for step in range(step_count + 1)
        ]
        self._initial_state = session.state
        self._initial_undo_index = session.history.stack.index()
        self._applied_text = session.controls.to_age
        self._timer.start()
        session.set_scrubbing(True)

    def stop_playback(self) -> None:
        """Stop, and restore the age from before playback unless the user has set another."""
        if not self.is_playing:
            return
        self._timer.stop()
        session = self._session
        if session.controls.to_age == self._applied_text:
            session.set_controls(to_age=self._initial_state.controls.to_age)
            self._discard_undo_step()
        session.set_scrubbing(False)

    def _show_next_age(self) -> None:
        if not self._remaining_ages or self._session.controls.to_age != self._applied_text:
            self.stop_playback()
            return
        self._applied_text = f"{round(self._remaining_ages.pop(), 1):g}"
        self._session.set_controls(to_age=self._applied_text)

    def _discard_undo_step(self) -> None:
        """Remove the step of the merged age changes, which would otherwise undo nothing."""
        stack = self._session.history.stack
        has_one_new_step = stack.index() == self._initial_undo_index + 1
        if has_one_new_step and self._session.state == self._initial_state:
            stack.command(self._initial_undo_index).setObsolete(True)
            stack.undo()  # Deletes an obsolete command without undoing it.
