"""Write resources/fonts from Debian's fonts-noto-{core,ui-core,cjk}. It needs fonttools.

Usage: python packaging/subset_fonts.py /usr/share/fonts
"""

import sys
from collections.abc import Iterable
from pathlib import Path

from fontTools.subset import Options, Subsetter
from fontTools.ttLib import TTFont

_OUTPUT_DIRECTORY = Path(__file__).resolve().parent.parent / "resources" / "fonts"
_SIMPLIFIED_CHINESE_FONT_INDEX = 2
# Latin with Vietnamese, Greek, Cyrillic, punctuation, currencies and letter-like symbols.
_LATIN_RANGES = ((0x20, 0x52F), (0x1E00, 0x1EFF), (0x2000, 0x215F), (0x2212, 0x2212))
# The presentation forms are for engine/images/arabic_shaping.py.
_ARABIC_RANGES = ((0x20, 0x20), (0x600, 0x6FF), (0x750, 0x77F), (0x200C, 0x200F), (0xFB50, 0xFEFC))
_CHINESE_PUNCTUATION_RANGES = ((0x3000, 0x301F), (0xFF01, 0xFF5E))


def expand_ranges(ranges: Iterable[tuple[int, int]]) -> list[int]:
    return [code_point for first, last in ranges for code_point in range(first, last + 1)]


def list_chinese_code_points() -> list[int]:
    """Return the 6,763 hanzi of GB 2312, and the full-width punctuation."""
    hanzi = [point for point in range(0x4E00, 0xA000) if chr(point).encode("gb2312", "ignore")]
    return hanzi + expand_ranges(_CHINESE_PUNCTUATION_RANGES)


def write_subset(font: TTFont, code_points: list[int], family: str, style: str) -> None:
    """Write the subset under a new `family`, so that it never replaces an installed Noto font."""
    options = Options(hinting=False, notdef_outline=True, name_IDs=[0, 1, 2, 3, 4, 5, 6, 13, 14])
    if "CFF " in font:
        options.layout_features = []  # The regional and vertical variants would add 1 MB.
    subsetter = Subsetter(options)
    subsetter.populate(unicodes=code_points)
    subsetter.subset(font)
    stem = f"{family.replace(' ', '')}-{style}"
    names_by_id = {1: family, 2: style, 3: stem, 4: f"{family} {style}", 6: stem}
    for record in font["name"].names:
        record.string = names_by_id.get(record.nameID, record.string)
    font.save(_OUTPUT_DIRECTORY / f"{stem}.{'otf' if 'CFF ' in font else 'ttf'}")


def write_fonts(source_directory: Path) -> None:
    for style in ("Regular", "Bold"):
        for source_name, code_points, family in (
            (f"NotoSans-{style}.ttf", expand_ranges(_LATIN_RANGES), "Likeness Sans"),
            (f"NotoSansArabicUI-{style}.ttf", expand_ranges(_ARABIC_RANGES), "Likeness Arabic"),
            (f"NotoSansCJK-{style}.ttc", list_chinese_code_points(), "Likeness Chinese"),
        ):
            path = next(source_directory.rglob(source_name))
            font = TTFont(path, fontNumber=_SIMPLIFIED_CHINESE_FONT_INDEX, recalcTimestamp=False)
            write_subset(font, code_points, family, style)


if __name__ == "__main__":
    write_fonts(Path(sys.argv[1]))
