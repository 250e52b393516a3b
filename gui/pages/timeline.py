"""The timeline: a slider for the target age, and the button for playback."""

import math
from typing import override

from PySide6.QtGui import QHideEvent

from engine.ages import MAX_AGE, MIN_TARGET_AGE
from gui.icons import get_icon
from gui.pages.age_markers import AgeMarkers
from gui.session.playback import Playback
from gui.session.previews import PreviewRenderer
from gui.session.session import Session
from gui.widgets.factories import create_button, create_column, create_label, create_row
from gui.widgets.session_widget import SessionWidget
from gui.widgets.value_slider import ValueSlider

_SLIDER_STEP_YEARS = 0.1


class Timeline(SessionWidget):
    def __init__(self, session: Session, previews: PreviewRenderer) -> None:
        super().__init__(session)
        self._previews = previews
        self.playback = Playback(session)
        self._pending_age: float | None = None
        previews.changed.connect(self._apply_pending_age)
        self.slider = ValueSlider((MIN_TARGET_AGE, MAX_AGE), _SLIDER_STEP_YEARS, self._request_age)
        self.slider.setAccessibleName(self.tr("Age to show"))
        self.slider.set_keyboard_steps(arrow_step=1, page_step=5)
        self.slider.sliderPressed.connect(lambda: self._set_dragging(True))
        self.slider.sliderReleased.connect(lambda: self._set_dragging(False))
        self.play_button = create_button(
            "", self._toggle_playback, self.tr("Run from the photo's age to today's, then return")
        )
        self.play_button.setFixedWidth(76)
        self.value_label = create_label(role="heading")
        # With a flexible size, each new text would lay out and repaint the whole tab.
        self.value_label.setFixedSize(56, 20)
        self._age_markers = AgeMarkers(self.slider)
        track = create_column(self.slider, self._age_markers, spacing=0)
        track.setContentsMargins(0, 3, 0, 0)
        self.setLayout(create_row(self.play_button, track, self.value_label, grow=track))

    def step_age(self, years: int) -> None:
        if self.slider.isEnabled():
            self.slider.set_value(self.slider.get_value() + years)

    @override
    def update_widgets(self) -> None:
        resolved = self.session.state.resolved
        is_enabled = bool(resolved.base_parameters and self.session.subject)
        self.setEnabled(is_enabled)
        age = resolved.parameters.target_age if resolved.parameters else resolved.ages.age_in_photo
        if not self.slider.isSliderDown():
            self.slider.set_value_silently(age.years if age else MIN_TARGET_AGE)
        parameters = resolved.parameters
        self.value_label.setText(
            self.tr("Age {}").format(math.floor(parameters.to_age)) if parameters else ""
        )
        self._age_markers.set_ages(resolved.ages.age_in_photo, resolved.ages.current_age)
        self._update_play_button()
        if not is_enabled:
            self.playback.stop_playback()

    @override
    def hideEvent(self, event: QHideEvent) -> None:
        self.playback.stop_playback()

    def _update_play_button(self) -> None:
        is_playing = self.playback.is_playing
        text = self.tr("Stop") if is_playing else self.tr("Play")
        if text != self.play_button.text():
            self.play_button.setText(text)
            self.play_button.setIcon(get_icon("stop" if is_playing else "play"))

    def _request_age(self, age: float) -> None:
        """Apply `age` now, or, during a drag, when the pending draft has been rendered.

        Mouse events arrive faster than drafts, and each state change competes with rendering.
        """
        self._pending_age = age
        if not (self.slider.isSliderDown() and self._previews.is_drafting()):
            self._apply_pending_age()

    def _apply_pending_age(self) -> None:
        age = self._pending_age
        self._pending_age = None
        if age is not None:
            self.session.set_controls(to_age=f"{age:g}")

    def _toggle_playback(self) -> None:
        if self.playback.is_playing:
            self.playback.stop_playback()
        else:
            self.playback.start_playback()

    def _set_dragging(self, is_dragging: bool) -> None:
        self.playback.stop_playback()
        self._apply_pending_age()
        self.session.set_scrubbing(is_dragging)
