"""Reading ages and sexes from directory names.

A number is as often a month, a person ID or a shard as an age. So a name is judged together with
its parents and with the other names on its level.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress

from engine.ages import Sex, parse_sex
from engine.errors import UserError
from training.config.label_rules import LabelRules
from training.data.labels import MAX_LABEL_AGE, parse_age_range_midpoint

_SEX_BY_PLURAL = {"women": "female", "females": "female", "men": "male", "males": "male"}
_NUMBER_PATTERN = re.compile(r"[0-9]+")
_NUMBER_PAIR_PATTERN = re.compile(r"([0-9]+)\s*(?:-|\u2013|_|to)\s*([0-9]+)")
_LEGACY_AGE_PATTERN = re.compile(r"[1-9]?\d")
_AGE_WITH_UNIT_PATTERN = re.compile(
    r"(?P<prefix>age[ds]?[ _=-]*)?(?P<value>[0-9].*?)"
    r"(?P<unit>[ _-]*(?:y|yo|yrs?|years?)(?:[ _-]old)?)?",
    re.IGNORECASE,
)
_AGE_PARENT_PATTERN = re.compile(
    r"(?:(?:.*[ _-])?(?:by|faces?)[ _-]?)?ages?(?:[ _-]?groups?)?", re.IGNORECASE
)
_YEAR_PATTERN = re.compile(r"(?:19|20)[0-9]{2}(?:[ _.-][0-9]{1,2})?")
_MONTH_COUNT = 12
_MAX_DAY = 31
_MIN_SHARD_SPAN = 40
_MAX_LISTED_NAME_COUNT = 6

type PathParts = tuple[str, ...]
"""The components of a relative path. Tuples are several times faster than `PurePath`."""
type _Level = tuple[str, ...]
"""A parent path with its numbers and sexes masked, so that female/ and male/ are one level."""


class DirectoryLabels:
    """The labels in the paths of `directories`, which are relative to the one named `root_name`."""

    def __init__(self, directories: Iterable[PathParts], root_name: str, rules: LabelRules) -> None:
        self._rules = rules
        self._paths = {path for directory in directories for path in _list_prefixes(directory)}
        self._sex_by_path = self._read_sexes()
        self._sex_parents = {path[:-1] for path in self._sex_by_path}
        self._age_by_path = self._read_clear_ages(root_name)

    def get_cells(self, directory: PathParts) -> dict[str, str]:
        """Return the "age" and "sex" cells of a photo in `directory`, where its path has them."""
        cells = {}
        if age_path := self._find_age_directory(directory):
            cells["age"] = self._age_by_path.get(age_path, age_path[-1])
        for path in _list_prefixes(directory):
            if path in self._sex_by_path:
                return cells | {"sex": self._sex_by_path[path]}
        return cells

    def describe_ages(self, directories: Iterable[PathParts]) -> list[str]:
        """Return notes on which names in `directories` were read as ages, and which were not."""
        age_names, ignored_names = set[str](), set[str]()
        for directory in set(directories):
            if age_path := self._find_age_directory(directory):
                age_names.add(age_path[-1])
            else:
                ignored_names.update(filter(_is_possible_age, directory))
        notes = []
        if age_names:
            notes.append(f"Ages are from the directories {format_names(age_names)}.")
        if ignored_names:
            notes.append(
                f"The directories {format_names(ignored_names)} were not read as ages, because "
                "they could be dates, person IDs or shards. If they are ages, add --numbered-ages "
                '(in the window, tick "Numbered folders are ages").'
            )
        return notes

    def describe_sexes(self) -> list[str]:
        """Return a note on the initials that were not read as sexes, if there are any."""
        names = {
            path[-1] for path in self._paths - self._sex_by_path.keys() if _parse_sex(path[-1])
        }
        if not names:
            return []
        return [
            f"The directories {format_names(names)} were not read as sexes, because other "
            "letters are on their level. If they are sexes, name them female and male."
        ]

    def _find_age_directory(self, directory: PathParts) -> PathParts | None:
        paths = _list_prefixes(directory)
        candidates = [path for path in paths if path in self._age_by_path]
        if self._rules == "numbered_ages":
            candidates += [path for path in paths if _is_possible_age(path[-1])]
        return candidates[0] if candidates else None

    def _read_sexes(self) -> dict[PathParts, Sex]:
        sex_by_path = {path: sex for path in self._paths if (sex := _parse_sex(path[-1]))}
        if self._rules == "legacy":
            return sex_by_path
        # In an alphabetical index, f and m are initials. The letter u stands for "unknown".
        index_parents = {
            path[:-1] for path in self._paths if re.fullmatch("(?i)(?![fmu])[a-z]", path[-1])
        }
        return {
            path: sex
            for path, sex in sex_by_path.items()
            if len(path[-1]) > 1 or path[:-1] not in index_parents
        }

    def _read_clear_ages(self, root_name: str) -> dict[PathParts, str]:
        """Return the age cell of each directory that is an age without `numbered_ages`."""
        if self._rules == "legacy":
            return {
                path: path[-1]
                for path in self._paths
                if _is_range(path[-1]) or _LEGACY_AGE_PATTERN.fullmatch(path[-1])
            }
        age_by_path = {}
        paths_by_level = defaultdict[_Level, list[PathParts]](list)
        for path in self._paths:
            if age := _parse_age_with_unit(path[-1]):
                age_by_path[path] = age
            elif _is_numeric(path[-1]):
                paths_by_level[self._get_level(path)].append(path)
        for paths in paths_by_level.values():
            age_names = self._select_age_names(paths, root_name)
            age_by_path |= {path: path[-1] for path in paths if path[-1] in age_names}
        # In 20-29/7/, the outer name is the age, and the inner one is an index.
        return {
            path: age
            for path, age in age_by_path.items()
            if not (
                _NUMBER_PATTERN.fullmatch(path[-1])
                and age_by_path.keys() & _list_prefixes(path[:-1])
            )
        }

    def _get_level(self, path: PathParts) -> _Level:
        return tuple(
            "/sex" if parent in self._sex_by_path else _NUMBER_PATTERN.sub("/", parent[-1])
            for parent in _list_prefixes(path[:-1])
        )

    def _select_age_names(self, paths: list[PathParts], root_name: str) -> set[str]:
        """Return the names of `paths`, the numeric directories of one level, that are ages."""
        names = {path[-1] for path in paths}
        parents = _list_prefixes(paths[0][:-1])
        parent_names = [parent[-1] for parent in parents if parent not in self._sex_by_path]
        parent_names.append(root_name)
        if _AGE_PARENT_PATTERN.fullmatch(parent_names[0]):
            return set(filter(_is_possible_age, names))
        is_under_year = any(map(_YEAR_PATTERN.fullmatch, parent_names))
        numbers = set(filter(_NUMBER_PATTERN.fullmatch, names))
        if ranges := names - numbers:
            if not _are_age_ranges(ranges, is_under_year=is_under_year):
                return set()
            return ranges | _select_numbers_between_ranges(numbers, ranges)
        is_next_to_sex = all(
            path[:-1] in self._sex_by_path or path in self._sex_parents for path in paths
        )
        return numbers if is_next_to_sex and not is_under_year and _are_ages(numbers) else set()


def _list_prefixes(path: PathParts) -> list[PathParts]:
    """Return `path` and its ancestors below the root, innermost first."""
    return [path[:length] for length in range(len(path), 0, -1)]


def _parse_sex(name: str) -> Sex | None:
    if name.strip().isalpha():
        with suppress(UserError):
            return parse_sex(_SEX_BY_PLURAL.get(name.lower(), name))
    return None


def _parse_age_with_unit(name: str) -> str | None:
    """Return "25" for "age_25" or "25 years", and "20-29" for "ages 20-29"."""
    match = _AGE_WITH_UNIT_PATTERN.fullmatch(name)
    if match and (match["prefix"] or match["unit"]) and _is_possible_age(match["value"]):
        return match["value"]
    return None


def _list_numbers(name: str) -> list[int]:
    return [int(digits) for digits in _NUMBER_PATTERN.findall(name)]


def _is_range(name: str) -> bool:
    return parse_age_range_midpoint(name) is not None


def _is_numeric(name: str) -> bool:
    return bool(
        _NUMBER_PATTERN.fullmatch(name) or _NUMBER_PAIR_PATTERN.fullmatch(name) or _is_range(name)
    )


def _is_possible_age(name: str) -> bool:
    has_age_syntax = _NUMBER_PATTERN.fullmatch(name) or _is_range(name)
    return bool(has_age_syntax) and max(_list_numbers(name), default=0) <= MAX_LABEL_AGE


def _are_ages(numbers: Collection[str]) -> bool:
    """Return whether `numbers` cannot be months, or IDs, which are padded or count from 0 or 1."""
    values = [int(number) for number in numbers]
    is_padded = any(number.startswith("0") for number in numbers)
    return not is_padded and min(values) > 1 and _MONTH_COUNT < max(values) <= MAX_LABEL_AGE


def _are_age_ranges(names: Collection[str], *, is_under_year: bool) -> bool:
    """Return whether `names` are age ranges that cannot be dates, school years or shards."""
    if not all(map(_is_possible_age, names)):
        return False
    if not all(map(_NUMBER_PAIR_PATTERN.fullmatch, names)):
        return True  # Only an age has an open range, such as 70+.
    pairs = [_list_numbers(name) for name in names]
    spans = [end - start for start, end in pairs]
    are_within_month = all(end <= _MAX_DAY for _, end in pairs)
    are_dates = are_within_month and (
        is_under_year
        or (
            all(re.fullmatch("[0-9]{2}[-_][0-9]{2}", name) for name in names)
            and all(1 <= start <= _MONTH_COUNT for start, _ in pairs)
        )
    )
    return not are_dates and max(spans) > 1 and min(spans) < _MIN_SHARD_SPAN


def _select_numbers_between_ranges(numbers: set[str], ranges: set[str]) -> set[str]:
    """Return `numbers` if they complete a series such as 0, 1, 2, 3-9, and otherwise none."""
    bounds = [_list_numbers(name) for name in ranges]
    is_series = all(
        _is_possible_age(number)
        and not any(bound[0] <= int(number) <= bound[-1] for bound in bounds)
        for number in numbers
    )
    return numbers if is_series else set()


def format_names(names: Collection[str]) -> str:
    """Return `names` in numeric order, abbreviated if there are many."""
    sorted_names = sorted(names, key=lambda name: (_list_numbers(name), name))
    if len(sorted_names) <= _MAX_LISTED_NAME_COUNT:
        return ", ".join(sorted_names)
    first_names = ", ".join(sorted_names[: _MAX_LISTED_NAME_COUNT - 1])
    return f"{first_names} ... {sorted_names[-1]} ({len(sorted_names):,} in all)"
