"""The unit's profile: the agency, languages and color that a new case copies."""

from pathlib import Path

from pydantic import ConfigDict, ValidationError

from engine.cases.case import Case
from engine.cases.poster import DEFAULT_COLOR, Agency, Color, LanguageList
from engine.cases.record import Record, ShortText
from engine.errors import UserError
from engine.io.atomic_write import open_atomic
from engine.io.hashing import FileContents, hash_bytes
from engine.languages import ENGLISH
from engine.paths import get_user_directory
from gui.session.session import Session


class UnitProfile(Record):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    agency: ShortText = ""
    contact: ShortText = ""
    logo: bytes = b""
    """A PNG, or empty."""
    languages: LanguageList = ENGLISH
    color: Color = DEFAULT_COLOR

    def copy_to_case(self, case: Case) -> tuple[Case, FileContents]:
        """Return `case` with the profile's values, and the files that those reference."""
        files = {hash_bytes(self.logo): self.logo} if self.logo else {}
        agency = Agency(name=self.agency, contact=self.contact, logo_digest=next(iter(files), None))
        poster = case.poster.copy_with(languages=self.languages, color=self.color)
        return case.copy_with(agency=agency, poster=poster), files


def load_unit_profile() -> UnitProfile:
    """Return the saved profile, or the defaults if there is none."""
    path = _get_profile_path()
    try:
        return UnitProfile.model_validate_json(path.read_bytes())
    except FileNotFoundError:
        return UnitProfile()
    except (OSError, ValidationError) as error:
        raise UserError(
            f"The unit profile in {path} is damaged or unreadable. Enter it again under Unit "
            "profile."
        ) from error


def load_profile_or_defaults(session: Session) -> UnitProfile:
    """Return the saved profile. If it is unreadable, report that and return the defaults."""
    try:
        return load_unit_profile()
    except UserError as error:
        session.error_occurred.emit(str(error))
        return UnitProfile()


def save_unit_profile(profile: UnitProfile) -> None:
    with open_atomic(_get_profile_path()) as file:
        file.write(profile.model_dump_json(indent=2).encode())


def _get_profile_path() -> Path:
    return get_user_directory("settings") / "unit_profile.json"
