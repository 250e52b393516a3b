"""The person and one relative at the same age, aligned by the eyes: side by side or overlaid."""

from dataclasses import replace

from PySide6.QtWidgets import QRadioButton, QWidget

from engine.age_estimates import Age, format_age
from engine.ages import MIN_TARGET_AGE
from engine.cases.relatives import Relative
from engine.headline import format_headline
from engine.images.label_band import DISCLAIMER, INTERNAL_MARK
from engine.render_parameters import RenderParameters
from engine.studio.parameters import Studio
from gui.session.aligned_portrait import AlignedPortrait, PortraitRequest
from gui.session.session import Session
from gui.widgets.factories import (
    STRETCH,
    create_column,
    create_combo,
    create_row,
)
from gui.widgets.labeled_slider import LabeledSlider
from gui.widgets.overlay_view import OverlayView
from gui.widgets.zoom_view import ZoomState, ZoomView

_OPACITY_STEP = 0.02
_MAX_TITLE_LENGTH = 24  # Of the relationship, so that eliding never hides the age after it.


class RelativeComparison(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._relative: Relative | None = None
        self._person_hint = ""
        self._relative_hint = ""
        self.person_portrait = AlignedPortrait(session, self)
        self.relative_portrait = AlignedPortrait(session, self)
        self._zoom_state = ZoomState()
        self.person_view = ZoomView(self.tr("The person"), self._zoom_state)
        self.relative_view = ZoomView(self.tr("The relative"), self._zoom_state)
        self.overlay_view = OverlayView(self.tr("The relative over the person"), self._zoom_state)
        self.side_by_side_radio = QRadioButton(self.tr("Side by side"))
        self.side_by_side_radio.setChecked(True)
        self.overlay_radio = QRadioButton(self.tr("Overlay"))
        self.age_combo = create_combo(
            {"relative": self.tr("At the relative's age"), "target": self.tr("At the age to show")},
            self.tr("Age of the comparison"),
        )
        self.age_combo.setMinimumContentsLength(18)
        self.opacity_slider = LabeledSlider(
            self.tr("Opacity of the relative"),
            (self.tr("The person"), self.tr("The relative")),
            (0, 1),
            _OPACITY_STEP,
            lambda _opacity: self._update_views(),
        )
        self.opacity_slider.set_value_silently(0.5)
        view_row = create_row(self.person_view, self.relative_view, self.overlay_view)
        toolbar = create_row(self.side_by_side_radio, self.overlay_radio, STRETCH, self.age_combo)
        self.setLayout(create_column(toolbar, view_row, self.opacity_slider, grow=view_row))
        self.overlay_radio.toggled.connect(self._update_views)
        self.age_combo.currentIndexChanged.connect(lambda: self.show_relative(self._relative))
        self.person_portrait.changed.connect(self._update_views)
        self.relative_portrait.changed.connect(self._update_views)

    def is_complete(self) -> bool:
        return self.person_portrait.is_current() and self.relative_portrait.is_current()

    def show_relative(self, relative: Relative | None) -> None:
        self._relative = relative
        self._person_hint = self._relative_hint = ""
        # The relative is first, so that the pipeline's cache is left with the person.
        self.relative_portrait.set_request(
            self._create_relative_request(relative) if relative else None
        )
        self.person_portrait.set_request(
            self._create_person_request(relative) if relative else None
        )
        self._update_views()

    def _is_at_target_age(self) -> bool:
        return bool(self.age_combo.currentData() == "target")

    def _create_person_request(self, relative: Relative) -> PortraitRequest | None:
        subject = self._session.subject
        resolved = self._session.state.resolved
        if not (subject and resolved.base_parameters):
            self._person_hint = resolved.error_message or self.tr(
                "Choose the person's face, and give their sex and their age in the photo."
            )
            return None
        parameters = resolved.parameters
        self._person_hint = self.tr("Give the age to show, or the person's birth date.")
        if not self._is_at_target_age():
            age = relative.get_valid_age()
            parameters = None
            self._person_hint = self.tr("Give the relative's age, to see the person at that age.")
            if age is not None:
                target_age = Age(max(age, MIN_TARGET_AGE))
                parameters = resolved.base_parameters.replace_target_age(target_age)
        if parameters is None:
            return None
        self._person_hint = ""
        # The relative's own hair and teeth would exaggerate the resemblance.
        parameters = replace(parameters, template=None, studio=Studio())
        prefix = f"{INTERNAL_MARK}. " if parameters.presentation else ""
        return PortraitRequest(
            subject, parameters, format_headline(parameters), prefix + DISCLAIMER
        )

    def _create_relative_request(self, relative: Relative) -> PortraitRequest | None:
        age = relative.get_valid_age()
        name = (relative.relationship.strip() or self.tr("Relative"))[:_MAX_TITLE_LENGTH].upper()
        if relative.reference is None:
            self._relative_hint = self.tr("Choose the face, to line up the eyes.")
            return PortraitRequest(relative.preview_digest, None, name, self._relative_hint)
        target = self._session.state.resolved.parameters
        if self._is_at_target_age() and target and target.to_age != age:
            if age is None or relative.sex is None:
                self._relative_hint = self.tr("Give the relative's age and sex, to age them too.")
                return None
            parameters = RenderParameters(age, target.to_age, relative.sex, target.model)
            title = f"{name}, {format_headline(parameters)}"
            return PortraitRequest(relative.reference, parameters, title, DISCLAIMER)
        title = name if age is None else self.tr("{} AT {}").format(name, format_age(Age(age)))
        caption = self.tr("Photograph: {}").format(relative.name)
        return PortraitRequest(relative.reference, None, title, caption)

    def _update_views(self) -> None:
        for view, portrait, hint in (
            (self.person_view, self.person_portrait, self._person_hint),
            (self.relative_view, self.relative_portrait, self._relative_hint),
        ):
            if request := portrait.rendered_request:
                view.set_image(portrait.image, request.title, request.caption)
            else:
                view.set_image(None, hint=hint or portrait.error_message or self.tr("Working…"))
        self._update_overlay_view()
        is_overlay = self.overlay_radio.isChecked()
        self.person_view.setVisible(not is_overlay)
        self.relative_view.setVisible(not is_overlay)
        self.overlay_view.setVisible(is_overlay)
        self.opacity_slider.setVisible(is_overlay)

    def _update_overlay_view(self) -> None:
        person, relative = self.person_view, self.relative_view
        opacity = self.opacity_slider.get_value()
        self.overlay_view.set_top_image(relative.image, opacity)
        if person.image is None or relative.image is None or self._relative_hint:
            self.overlay_view.set_image(
                None, hint=self._relative_hint or relative.hint or person.hint
            )
        else:
            title = self.tr("{}  +  {}").format(person.title, relative.title)
            self.overlay_view.set_image(person.image, title, person.caption)
