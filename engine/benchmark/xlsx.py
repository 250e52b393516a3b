"""A minimal .xlsx writer, for the inputs of the benchmark and of tests."""

import io
import zipfile
from collections.abc import Collection, Iterable, Mapping
from datetime import date
from xml.sax.saxutils import escape

type Cell = str | float | date

_EXCEL_EPOCH = date(1899, 12, 30)
_RELATIONSHIPS_URL = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_PACKAGE_URL = "http://schemas.openxmlformats.org/package/2006/relationships"


def encode_xlsx(
    rows_by_sheet: Mapping[str, Iterable[Iterable[Cell]]], hidden_sheets: Collection[str] = ()
) -> bytes:
    """Return a workbook. A cell is a string, a number, a date, or an error such as "#N/A"."""
    sheets = relationships = ""
    parts = {}
    for index, (name, rows) in enumerate(rows_by_sheet.items(), 1):
        state = "hidden" if name in hidden_sheets else "visible"
        sheets += f'<sheet name="{name}" sheetId="{index}" state="{state}" r:id="s{index}"/>'
        relationships += _format_relationship(f"s{index}", "worksheet", f"worksheets/{index}.xml")
        body = "".join(f"<row>{''.join(map(_format_cell, row))}</row>" for row in rows)
        parts[f"xl/worksheets/{index}.xml"] = (
            f"<worksheet><sheetData>{body}</sheetData></worksheet>"
        )
    root_relationship = _format_relationship("w", "officeDocument", "xl/workbook.xml")
    template = f'<Relationships xmlns="{_PACKAGE_URL}">{{}}</Relationships>'
    parts["_rels/.rels"] = template.format(root_relationship)
    parts["xl/_rels/workbook.xml.rels"] = template.format(relationships)
    parts["xl/workbook.xml"] = (
        f'<workbook xmlns:r="{_RELATIONSHIPS_URL}"><sheets>{sheets}</sheets></workbook>'
    )
    parts["xl/styles.xml"] = (
        '<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>'
    )
    return encode_zip(parts)


def encode_zip(parts: Mapping[str, str]) -> bytes:
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return stream.getvalue()


def _format_relationship(identifier: str, type_name: str, target: str) -> str:
    type_url = f"{_RELATIONSHIPS_URL}/{type_name}"
    return f'<Relationship Id="{identifier}" Type="{type_url}" Target="{target}"/>'


def _format_cell(value: Cell) -> str:
    if isinstance(value, date):
        return f'<c s="1"><v>{(value - _EXCEL_EPOCH).days}</v></c>'
    if not isinstance(value, str):
        return f"<c><v>{value}</v></c>"
    if value.startswith("#"):
        return f'<c t="e"><v>{value}</v></c>'
    return f'<c t="inlineStr"><is><t>{escape(value)}</t></is></c>'
