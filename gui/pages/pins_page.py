"""The Looks tab: the source photo and the pins side by side, with their eyes lined up."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import override

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QWidget

from engine.age_estimates import format_age
from engine.cases.case import Pin
from engine.cases.facts import get_pinned_photo_age
from engine.cases.poster import MAX_POSTER_PINS
from engine.cases.publishing import describe_changed_facts
from engine.headline import format_headline
from gui.controllers.edited_pins import EditedPinImporter
from gui.controllers.export_dialogs import ExportDialogs
from gui.controllers.pins import PinController
from gui.pages.pin_controls import PinControls
from gui.session.session import Session
from gui.widgets.factories import (
    STRETCH,
    create_button,
    create_column,
    create_container,
    create_label,
    create_row,
    create_scroll_area,
    set_plain_tooltip,
)
from gui.widgets.labeled_slider import format_signed
from gui.widgets.session_widget import SessionWidget
from gui.widgets.zoom_view import ZoomState, ZoomView
from gui.workers.pin_alignment import decode_aligned_pins
from gui.workers.task import Task, create_single_step

_MIN_CARD_WIDTH_PX = 300
_MAX_CARD_WIDTH_PX = 640
_FOOTER_HEIGHT_PX = 72
_CARD_STRETCH_FACTOR = 100  # The cards reach their maximum width before the margins grow.
_MAX_NEW_CARD_COUNT = 3  # In one iteration of the event loop. A card takes about 5 ms to create.


@dataclass(frozen=True, eq=False)
class _PinCard:
    key: object
    widget: QWidget
    view: ZoomView
    controls: PinControls


class PinsPage(SessionWidget):
    relative_requested = Signal()

    def __init__(
        self, session: Session, pin_controller: PinController, export_dialogs: ExportDialogs
    ) -> None:
        super().__init__(session)
        self._pin_controller = pin_controller
        self._export_dialogs = export_dialogs
        self.edit_importer = EditedPinImporter(self, session)
        self._zoom_state = ZoomState()
        self._cards: list[_PinCard] = []
        self._completed_keys: list[object] | None = []
        """The keys of `_cards`, or None while some pins have no card."""
        self._continuation_timer = QTimer(self, singleShot=True, interval=1)
        self._continuation_timer.timeout.connect(self.update_if_visible)
        self._image_count = 0
        self._source_key: object = None
        self._source_view = ZoomView("", self._zoom_state)
        self._source_card = _create_card_widget(self._source_view, QWidget())
        self._empty_label = create_label(
            self.tr("Pin a look to keep it with the case, compare it, and put it on the poster."),
            "hint",
        )
        self._card_row = create_row(STRETCH, self._empty_label, self._source_card, STRETCH)
        self._card_row.setStretchFactor(self._source_card, _CARD_STRETCH_FACTOR)
        self._scroll_area = create_scroll_area(self._card_row)
        self._source_card.hide()
        self._hint_label = create_label(role="hint", wrap=True)
        self.add_relative_button = create_button(
            self.tr("Add a relative's photo…"), self.relative_requested.emit, role="link"
        )
        self.suggest_button = create_button(
            self.tr("Suggest looks"),
            pin_controller.pin_suggestions,
            self.tr("Pin this look, and two that differ in what is least known"),
            icon="auto-fix",
        )
        header = create_row(
            self._hint_label, self.add_relative_button, self.suggest_button, grow=self._hint_label
        )
        self.setLayout(create_column(header, self._scroll_area, grow=self._scroll_area, margin=10))

    @property
    def views(self) -> list[ZoomView]:
        """The source photo's view, then one for each pin. Empty if there are no pins."""
        return [self._source_view, *(card.view for card in self._cards)] if self._cards else []

    @property
    def pin_controls(self) -> list[PinControls]:
        return [card.controls for card in self._cards]

    @override
    def update_widgets(self) -> None:
        pins = self.session.case.pins
        hint = self.tr("The poster takes up to {} looks. Zoom on one face, and all follow.")
        self._hint_label.setText(hint.format(MAX_POSTER_PINS) if pins else "")
        self.suggest_button.setEnabled(self.session.has_result)
        if list(map(self._get_key, pins)) != self._completed_keys:
            self._update_cards()
        pins = self.session.case.pins  # Hiding the old cards can commit a name.
        for pin, card in zip(pins, self._match_cards(), strict=True):
            if card:
                view = card.view
                view.set_image(
                    view.image, format_headline(pin.parameters), self._format_caption(pin)
                )
                set_plain_tooltip(view, view.caption)
                card.controls.show_pin(pin)

    def _get_key(self, pin: Pin) -> object:
        return self.session.case_token, pin.result_digest, pin.photo

    def _match_cards(self) -> list[_PinCard | None]:
        """Return the card of each pin, or None. Pins with equal keys get distinct cards."""
        unmatched_cards = list(self._cards)
        matches = []
        for key in map(self._get_key, self.session.case.pins):
            if card := next((card for card in unmatched_cards if card.key == key), None):
                unmatched_cards.remove(card)
            matches.append(card)
        return matches

    def _update_cards(self) -> None:
        """Keep the cards of unchanged pins, delete the others, and create some missing ones."""
        pins, previous_cards = self.session.case.pins, self._cards
        matches = self._match_cards()
        missing_indexes = [index for index, card in enumerate(matches) if card is None]
        for index in missing_indexes[:_MAX_NEW_CARD_COUNT]:
            matches[index] = self._create_pin_card(pins[index])
        self._cards = [card for card in matches if card]
        self._arrange_cards()
        self._update_source_card(pins)
        if len(self._cards) < len(pins):
            self._completed_keys = None
            self.session.worker.cancel_channel(self)
            self._continuation_timer.start()
        else:
            self._completed_keys = [card.key for card in self._cards]
            self._request_images()
        for card in previous_cards:
            if card not in self._cards:
                card.widget.hide()
                card.widget.deleteLater()  # Its menu may have caused this update.

    def _create_pin_card(self, pin: Pin) -> _PinCard:
        view = ZoomView(format_headline(pin.parameters), self._zoom_state)
        controls = PinControls(
            self.session, pin, self._pin_controller, self._export_dialogs, self.edit_importer
        )
        return _PinCard(self._get_key(pin), _create_card_widget(view, controls), view, controls)

    def _arrange_cards(self) -> None:
        """Put the cards in order, in the layout and in the focus chain."""
        focus_chain: list[QWidget] = [self._source_view]
        for index, card in enumerate(self._cards, self._card_row.indexOf(self._source_card) + 1):
            if self._card_row.indexOf(card.widget) != index:
                self._card_row.removeWidget(card.widget)
                self._card_row.insertWidget(index, card.widget, _CARD_STRETCH_FACTOR)
            focus_chain += card.view, *card.controls.get_focus_chain()
        for widget, next_widget in pairwise(focus_chain):
            QWidget.setTabOrder(widget, next_widget)

    def _update_source_card(self, pins: Sequence[Pin]) -> None:
        self._empty_label.setVisible(not pins)
        self._source_card.setVisible(bool(pins))
        if not pins:
            return
        pin, view = _select_source_pin(pins), self._source_view
        title = self.tr("PHOTO AT {}").format(format_age(get_pinned_photo_age(pin)).upper())
        is_unchanged = self._get_key(pin) == self._source_key
        self._source_key = self._get_key(pin)
        view.setAccessibleName(title)
        view.set_image(view.image if is_unchanged else None, title, pin.photo.name)

    def _request_images(self) -> None:
        pins = self.session.case.pins
        files = dict(self.session.files)
        steps = create_single_step(
            lambda _context: (
                decode_aligned_pins(_select_source_pin(pins), pins, files) if pins else []
            )
        )
        self.session.worker.submit_task(Task(steps, on_step=self._show_images, channel=self))

    def _show_images(self, images: list[QImage]) -> None:
        for view, image in zip(self.views, images, strict=True):
            view.set_image(image, view.title, view.caption)
        if 0 < self._image_count < len(images):  # A pin was added.
            scroll_bar = self._scroll_area.horizontalScrollBar()
            scroll_bar.setValue(scroll_bar.maximum())
        self._image_count = len(images)

    def _format_caption(self, pin: Pin) -> str:
        notices = []
        if description := describe_changed_facts(self.session.case, pin):
            template = self.tr("REPLACED: {}") if pin.is_replaced else self.tr("OUTDATED: {}")
            notices.append(template.format(description))
        elif pin.is_replaced:
            notices.append(self.tr("REPLACED"))
        if pin.external_edit:
            notices.append(self.tr("Edited outside Likeness"))
        parameters = pin.parameters
        return ". ".join(notices) or self.tr("{}, Weight {}, Ageing {:g}×").format(
            " + ".join(parameters.model_names),
            format_signed(parameters.body_weight),
            parameters.aging_strength,
        )


def _create_card_widget(view: ZoomView, footer: QWidget) -> QWidget:
    """Return a card. All have one size, so that the eyes stay level."""
    footer.setFixedHeight(_FOOTER_HEIGHT_PX)
    layout = create_column(view, footer, grow=view, margin=1, spacing=0)
    card = create_container(layout, role="card")
    card.setMinimumWidth(_MIN_CARD_WIDTH_PX)
    card.setMaximumWidth(_MAX_CARD_WIDTH_PX)
    return card


def _select_source_pin(pins: Sequence[Pin]) -> Pin:
    """Prefer a pin without a template, whose original is cropped to fit the photo itself."""
    return min(pins, key=lambda pin: pin.parameters.template is not None)
