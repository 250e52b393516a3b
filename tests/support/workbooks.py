"""Minimal .ods files."""

from datetime import date
from xml.sax.saxutils import escape

from engine.benchmark.xlsx import encode_zip


def encode_ods(rows_by_sheet):
    tables = ""
    for name, rows in rows_by_sheet.items():
        cells_by_row = ("".join(map(_format_ods_cell, row or [""])) for row in rows)
        body = "".join(f"<table:table-row>{cells}</table:table-row>" for cells in cells_by_row)
        tables += f'<table:table table:name="{name}">{body}</table:table>'
    return encode_zip(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": f"<office:document-content>{tables}</office:document-content>",
        }
    )


def _format_ods_cell(value):
    if isinstance(value, date):
        attributes = f'office:value-type="date" office:date-value="{value}"'
    elif isinstance(value, str):
        attributes = f'office:value-type="string" office:string-value="{escape(value)}"'
    else:
        attributes = f'office:value-type="float" office:value="{value}"'
    return f"<table:table-cell {attributes}></table:table-cell>"
