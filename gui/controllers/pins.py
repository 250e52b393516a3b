"""Creating, remaking, updating, removing and verifying the pins of the open case."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from engine.cases.case import Pin
from engine.cases.changes import list_control_changes
from engine.cases.photo_geometry import transfer_retouching
from engine.cases.pin_names import get_pin_name, identify_pin
from engine.cases.pins import create_pin
from engine.cases.remaking import add_pin, copy_fading_correction, remake_pin, replace_pin
from engine.cases.verification import VerificationResult, verify_pin
from engine.errors import UserError
from engine.faces.quality import get_photo_warnings
from engine.io.hashing import FileContents
from engine.suggestions import SUGGESTION_COUNT, suggest_parameters
from engine.templates.warnings import get_template_warnings
from gui.examiner import get_examiner_name
from gui.session.session import Session
from gui.widgets.prompts import prompt_choice
from gui.workers.context import WorkerContext
from gui.workers.task import Task, create_single_step

_REMAKE_CHANNEL = "remake"

type _Remake = tuple[Pin, Pin, FileContents]
"""The old pin, the new pin, and the new pin's files."""


class PinController(QObject):
    pin_verified = Signal(object)
    """Carries a `VerificationResult`."""
    suggestions_pinned = Signal()

    def __init__(self, window: QWidget, session: Session) -> None:
        super().__init__()
        self._window = window
        self._session = session

    def pin_result(self) -> None:
        """Render the current parameters, and append the result to the case as a pin."""
        self._submit_pins(is_suggestion=False)

    def request_result_pin(self, on_pinned: Callable[[Pin], None]) -> None:
        """Pin the current parameters unless they are pinned, then call `on_pinned`."""
        self._submit_pins(is_suggestion=False, on_pinned=on_pinned)

    def pin_suggestions(self) -> None:
        """Pin the current parameters and two alternatives, in one undo step."""
        self._submit_pins(is_suggestion=True)

    def remake_outdated_pins(self) -> None:
        self.remake_pins(self._session.case.list_pins_to_remake())

    def remake_pins(self, pins: Sequence[Pin]) -> None:
        """Remake `pins`, after a confirmation if that discards an external edit."""
        edited_names = [f'"{get_pin_name(pin)}"' for pin in pins if pin.external_edit]
        if not edited_names:
            self._submit_remakes(pins)
            return
        message = self.tr(
            "Edited outside Likeness: {}.\n\nMake again starts afresh, without those edits. The "
            "edited picture leaves the poster, and stays under Looks, marked REPLACED."
        )
        prompt_choice(
            self._window,
            message.format(", ".join(edited_names)),
            {self.tr("Make again"): partial(self._submit_remakes, pins), self.tr("Cancel"): None},
        )

    def _submit_remakes(self, pins: Sequence[Pin]) -> None:
        """Render `pins` from the current facts, and replace them in one undo step.

        If one fails, the error is shown and the others are still replaced.
        """
        session = self._session
        case = session.case
        files = dict(session.files)
        remakes: list[_Remake] = []
        error_messages: list[str] = []

        def render_pins(context: WorkerContext) -> Generator[None]:
            for pin in pins:
                try:
                    remakes.append(
                        (pin, *remake_pin(context.pipeline, context.detector, case, pin, files))
                    )
                except UserError as error:
                    error_messages.append(str(error))
                yield

        def apply_remakes() -> None:
            self._replace_pins(remakes)
            session.error_occurred.emit(" ".join(dict.fromkeys(error_messages)))

        session.submit_for_case(
            Task(
                render_pins,
                on_success=apply_remakes,
                channel=(_REMAKE_CHANNEL, [pin.result_digest for pin in pins]),
                title=self.tr("Making the looks again"),
                step_count=len(pins),
            )
        )

    def update_pin(self, index: int, log_message: str, **changes: Any) -> None:
        pins = list(self._session.case.pins)
        pins[index] = pins[index].copy_with(**changes)
        self._session.update_case(log_message, pins=pins)

    def remove_pin(self, index: int) -> None:
        pins = list(self._session.case.pins)
        del pins[index]
        self._session.update_case(self.tr("Removed a pinned look"), pins=pins)

    def restore_controls(self, pin: Pin) -> None:
        """Set the controls to the parameters of `pin`, and select its photo if the case has it."""
        session = self._session
        parameters = pin.parameters
        photo = session.case.get_current_photo(pin)
        state = session.state
        warnings = []
        if photo in session.case.photos:
            state = replace(state, photo_index=session.case.photos.index(photo))
            retouching = transfer_retouching(parameters.retouching, pin.photo, photo)
            photo = copy_fading_correction(pin, photo)
            state = state.replace_photo(photo.copy_with(retouching=retouching))
        else:
            message = self.tr("{} was removed, so the settings now apply to another photo.")
            warnings.append(message.format(photo.name))
        # An empty field keeps the "about" of an age that was estimated from the dates.
        is_target_unchanged = parameters.target_age == state.resolved.ages.default_target_age
        controls = replace(
            session.controls,
            to_age="" if is_target_unchanged else f"{parameters.to_age:g}",
            model=parameters.model,
            body_weight=parameters.body_weight,
            aging_strength=parameters.aging_strength,
            attributes=parameters.attributes,
            template=parameters.template,
            studio=parameters.studio,
            resemblance=parameters.resemblance,
            translate_sex=parameters.presentation is not None,
        )
        if presentation := parameters.presentation:
            controls = replace(
                controls,
                translator_model=presentation.model,
                first_style=presentation.style,
                blend_fraction=0.0,
                presentation_strength=presentation.strength,
            )
        controls = session.model_catalog.convert_to_names(controls)
        available_controls = session.model_catalog.replace_missing_models(controls)
        message = self.tr("The model {} is not installed, so the default model is used.")
        warnings += [
            message.format(change.old)
            for change in list_control_changes(controls, available_controls)
        ]
        log_message = self.tr("Returned to the settings of {}").format(identify_pin(pin))
        session.apply_state(replace(state, controls=available_controls), log_message)
        session.error_occurred.emit(" ".join(warnings))

    def start_verification(self, pin: Pin) -> None:
        """Render `pin` again, compare it with the stored image, and emit `pin_verified`."""
        files = dict(self._session.files)

        def report_result(result: VerificationResult) -> None:
            message = self.tr("Verified {}: {}").format(identify_pin(pin), result.outcome)
            self._session.log_event(message)
            self.pin_verified.emit(result)

        self._session.submit_for_case(
            Task(
                create_single_step(lambda context: verify_pin(context.pipeline, pin, files)),
                on_step=report_result,
                title=self.tr("Verifying the look"),
            )
        )

    def _replace_pins(self, remakes: Sequence[_Remake]) -> None:
        session = self._session
        case = session.case
        descriptions = []
        for old_pin, new_pin, files in remakes:
            if old_pin not in case.pins:
                continue  # It was removed or edited while the new one was being rendered.
            session.files |= files
            case = replace_pin(case, old_pin, new_pin.copy_with(examiner=get_examiner_name()))
            descriptions.append(describe_pin(new_pin))
        if descriptions:
            log_message = self.tr("Made again: {}").format(", ".join(descriptions))
            session.apply_state(replace(session.state, case=case), log_message)
            session.status_message_posted.emit(self.tr("Made again. Check the new pictures."))

    def _submit_pins(
        self, *, is_suggestion: bool, on_pinned: Callable[[Pin], None] | None = None
    ) -> None:
        photo = self._session.state.photo
        subject = self._session.subject
        resolved = self._session.state.resolved
        parameters = resolved.parameters
        birth_date = self._session.case.person.birth_date
        if not (photo and subject and parameters):
            return
        rendered_pins: list[tuple[Pin, FileContents]] = []

        def render_pins(context: WorkerContext) -> Generator[tuple[Pin, FileContents]]:
            pipeline = context.pipeline
            warnings = get_photo_warnings(subject) + resolved.warnings
            warnings += get_template_warnings(subject.face, parameters.template)
            variants = [parameters]
            if is_suggestion:
                change = pipeline.resolve_attributes(subject, parameters)
                variants = suggest_parameters(parameters, change)
            for variant in variants:
                yield create_pin(pipeline, photo, subject, variant, warnings, birth_date)

        def apply_pins() -> None:
            self._append_pins(rendered_pins)
            if is_suggestion:
                self.suggestions_pinned.emit()
            if on_pinned:
                digest = rendered_pins[0][0].result_digest
                on_pinned(
                    next(pin for pin in self._session.case.pins if pin.result_digest == digest)
                )

        self._session.submit_for_case(
            Task(
                render_pins,
                on_step=rendered_pins.append,
                on_success=apply_pins,
                title=self.tr("Suggesting looks") if is_suggestion else self.tr("Pinning the look"),
                step_count=SUGGESTION_COUNT if is_suggestion else 0,
            )
        )

    def _append_pins(self, rendered_pins: Sequence[tuple[Pin, FileContents]]) -> None:
        """Add the pins that the case lacks, in one undo step."""
        session = self._session
        case = session.case
        descriptions = []
        for pin, files in rendered_pins:
            updated_case = add_pin(case, pin.copy_with(examiner=get_examiner_name()))
            if updated_case is not case:
                case = updated_case
                session.files |= files
                descriptions.append(describe_pin(pin))
        if descriptions:
            log_message = self.tr("Pinned {}").format(", ".join(descriptions))
            session.apply_state(replace(session.state, case=case), log_message)
            message = self.tr("Pinned. Compare your looks under Looks.")
        elif len(rendered_pins) == 1:
            message = self.tr("This look is already pinned.")
        else:
            message = self.tr("These looks are already pinned.")
        session.status_message_posted.emit(message)


def describe_pin(pin: Pin) -> str:
    return f'"{get_pin_name(pin)}" (SHA-256 {pin.result_digest})'
