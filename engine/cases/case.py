"""The immutable data model of case.json. Files are referenced by their SHA-256."""

from datetime import datetime
from typing import Self

from pydantic import Field

from engine.ages import Sex
from engine.attributes import AttributeControls
from engine.cases.controls import DEFAULT_CONTROLS, ControlValues
from engine.cases.facts import list_changed_facts
from engine.cases.poster import MAX_POSTER_PINS, Agency, Poster, compute_poster_digest
from engine.cases.record import Digest, Items, Landmarks, Record, ShortText
from engine.cases.relatives import Relative
from engine.faces.face import Points
from engine.images.preprocessing import Preprocessing
from engine.render_parameters import RenderParameters
from engine.retouching.parameters import Retouching

FORMAT_VERSION = 3
MAX_DESCRIPTION_LENGTH = 1000
MAX_NOTES_LENGTH = 100_000


def get_timestamp() -> datetime:
    """Return the current local time with its UTC offset, truncated to seconds."""
    return datetime.now().astimezone().replace(microsecond=0)


def shift_index(index: int, removed_index: int) -> int:
    """Return `index` after the removal of an item. The removed item maps to its predecessor."""
    return max(0, index - 1) if removed_index <= index else index


class Person(Record):
    """Dates are stored as entered, such as "about 2001"."""

    name: ShortText = ""
    case_number: ShortText = ""
    sex: Sex | None = None
    birth_date: ShortText = ""
    missing_since: ShortText = ""
    missing_from: ShortText = ""
    description: str = Field(default="", max_length=MAX_DESCRIPTION_LENGTH)
    notes: str = Field(default="", max_length=MAX_NOTES_LENGTH)
    """Internal notes, which are never exported."""


class Photo(Record):
    file_digest: Digest
    name: str = Field(max_length=255)
    date_taken: ShortText = ""
    age: ShortText = ""
    preprocessing: Preprocessing = Preprocessing()
    landmarks: Landmarks | None = None
    """In pixels of the preprocessed photo."""
    retouching: Retouching = Retouching()
    """Of the results from this photo. A pin has its own in its parameters."""


class ExternalEdit(Record):
    """The origin of a pin's image that was retouched in another program."""

    file_name: str = Field(max_length=255)
    file_digest: Digest
    """Of the file that was brought back. The case holds only its flattened pixels."""
    base_digest: Digest
    """The rendered image that was exported for the edit."""
    base_examiner: ShortText = ""
    imported_at: datetime


class Pin(Record):
    """A rendered image, with every input needed to render it again."""

    format: int = 2
    """The case format at creation, which selects the framing. Format 1 pins also have 2."""
    name: ShortText = ""
    caption: ShortText = ""
    """Printed below the look on the poster, such as "if heavier"."""
    examiner: ShortText = ""
    photo: Photo
    other_faces: Items[Points] = ()
    parameters: RenderParameters
    """Its model names are display titles. `model_digests` identifies the models."""
    applied_attributes: AttributeControls = AttributeControls()
    """The values in the image, including automatic ones. None: the model's own, or unrecorded."""
    model_digests: Items[Digest]
    """In the order of `parameters.model_names`. Pins from version 0.1.0 hold file digests."""
    result_digest: Digest
    """The rendered portrait with its label band, as PNG."""
    original_digest: Digest
    """The same crop of the source photo, without a label band."""
    original_landmarks: Landmarks | None = None
    """In pixels of the original image. Formats 1 and 2 did not record them."""
    result_landmarks: Landmarks | None = None
    warnings: Items[str] = ()
    created_at: datetime
    version: str
    device: str
    environment: str = ""
    """The processor and the libraries. Format 1 did not record them."""
    birth_date: ShortText | None = ""
    """The person's birth date at creation. None: a format 1 pin's, which has since changed."""
    is_current_age: bool = False
    """True if the target was the person's age at creation, so that a remake uses today's age."""
    is_internal: bool = False
    is_on_poster: bool = False
    is_replaced: bool = False
    """True if a remake has taken over from this pin, which remains as a record."""
    external_edit: ExternalEdit | None = None
    removed_photo: Photo | None = None
    """The last state of `photo`, if the case no longer lists it. It keeps the pin outdated."""

    @property
    def rendered_digest(self) -> Digest:
        """The image that Likeness rendered, before any external edit."""
        return self.external_edit.base_digest if self.external_edit else self.result_digest

    @property
    def is_from_format_1(self) -> bool:
        return not self.environment


class Change(Record):
    label: str
    old: str
    new: str


class LogEntry(Record):
    timestamp: datetime
    message: str
    examiner: ShortText = ""
    changes: Items[Change] = ()


class Case(Record):
    format: int = FORMAT_VERSION
    person: Person = Person()
    agency: Agency = Agency()
    poster: Poster = Poster()
    photos: Items[Photo] = ()
    photo_index: int = Field(default=0, ge=0)
    """The photo that was in use when the case was saved."""
    controls: ControlValues = DEFAULT_CONTROLS
    """Their values when the case was saved. The model names are display titles."""
    relatives: Items[Relative] = ()
    pins: Items[Pin] = ()
    approved_digest: Digest | None = None
    """The value of `compute_poster_digest` when the poster was approved."""
    approved_by: ShortText = ""
    approved_at: datetime | None = None
    log: Items[LogEntry] = ()

    def get_file_digests(self) -> set[str]:
        """Return the digest of every file that the case references."""
        digests = {photo.file_digest for photo in self.photos}
        for relative in self.relatives:
            digests |= {relative.file_digest, relative.preview_digest}
        for pin in self.pins:
            digests |= {pin.photo.file_digest, pin.result_digest, pin.original_digest}
            digests |= pin.parameters.get_file_digests()
            if pin.external_edit:
                digests.add(pin.external_edit.base_digest)
        digests |= self.controls.get_file_digests()
        if self.agency.logo_digest:
            digests.add(self.agency.logo_digest)
        return digests

    def get_poster_pins(self) -> list[Pin]:
        return [pin for pin in self.pins if pin.is_on_poster and not pin.is_internal][
            :MAX_POSTER_PINS
        ]

    def get_current_photo(self, pin: Pin) -> Photo:
        """Return the photo of `pin` with any later edits, even if it was then removed.

        A file can be in the case twice, such as for two of its pages, so the closest entry is used.
        """
        return min(
            (photo for photo in self.photos if photo.file_digest == pin.photo.file_digest),
            key=lambda photo: (
                photo.preprocessing.page != pin.photo.preprocessing.page,
                len(list_changed_facts(pin, self.person, photo)),
            ),
            default=pin.removed_photo or pin.photo,
        )

    def remove_photo(self, index: int) -> Self:
        """Return a copy without `photos[index]`. Its pins remain, and so do their changed facts."""
        photos = list(self.photos)
        photo = photos.pop(index)
        pins = [
            pin.copy_with(removed_photo=photo) if self.get_current_photo(pin) is photo else pin
            for pin in self.pins
        ]
        poster = self.poster.copy_with(photo_index=shift_index(self.poster.photo_index, index))
        return self.copy_with(photos=photos, pins=pins, poster=poster)

    def list_changed_facts(self, pin: Pin) -> list[str]:
        """Return the names of the facts that changed after `pin` was made. Any outdates it."""
        return list_changed_facts(pin, self.person, self.get_current_photo(pin))

    def list_pins_to_remake(self) -> list[Pin]:
        pins = (pin for pin in self.pins if pin.is_on_poster or not pin.is_replaced)
        return list(filter(self.list_changed_facts, pins))

    def is_approved(self) -> bool:
        is_outdated = any(map(self.list_changed_facts, self.get_poster_pins()))
        return not is_outdated and self.approved_digest == compute_poster_digest(self)
