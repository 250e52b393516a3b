"""The base class and the field types of the objects in case.json."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, FailFast, Field

from engine.faces.face import Points, create_validated_face

MAX_LINE_LENGTH = 200
_STORED_KEYS = {
    "parameters": "look",
    "result_digest": "picture",
    "original_digest": "original",
    "created_at": "made",
    "model_digests": "models",
    "timestamp": "when",
    "message": "what",
    "birth_date": "born",
    "date_taken": "taken",
    "file_digest": "file",
    "preview_digest": "preview",
    "preprocessing": "treatment",
    "correct_fading": "unfaded",
    "other_faces": "bystanders",
    "aging_strength": "hardness",
    "body_weight": "weight",
    "is_internal": "internal",
    "is_on_poster": "on_poster",
    "is_current_age": "current_age",
    "is_replaced": "replaced",
    "is_to_age_approximate": "to_age_approximate",
    "logo_digest": "logo",
    "approved_digest": "approval",
}
"""The case.json key of each field, including those of nested dataclasses, whose name differs."""


def _validate_landmarks(points: Points) -> Points:
    create_validated_face(points)
    return points


type Landmarks = Annotated[Points, AfterValidator(_validate_landmarks)]
type Digest = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
type ShortText = Annotated[str, Field(max_length=MAX_LINE_LENGTH)]
type Items[T] = Annotated[tuple[T, ...], FailFast()]
"""Validation stops at the first invalid item, since an error for each could exhaust memory."""


class Record(BaseModel):
    """Base of the objects in case.json. Nested dataclasses inherit `model_config`."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        alias_generator=lambda name: _STORED_KEYS.get(name, name),
        validate_by_name=True,
        serialize_by_alias=True,
    )

    def copy_with(self, **changes: Any) -> Self:
        """Return a copy with `changes`, validated so that an unreadable case is never saved."""
        return self.model_validate(dict(self) | changes)
