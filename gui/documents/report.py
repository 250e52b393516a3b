"""The method report: a PDF with the inputs and settings needed to reproduce one pin."""

from html import escape
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QFont, QImage, QPageSize, QTextDocument

from engine.age_estimates import Age, format_age
from engine.attribute_text import describe_applied_attributes
from engine.cases.case import Case, ExternalEdit, Pin
from engine.cases.descriptions import (
    ATTRIBUTE_LABELS,
    LANDMARKS_LABEL,
    describe_landmarks,
    describe_style,
    replace_dtype_names,
)
from engine.cases.facts import get_pinned_photo_age
from engine.cases.image_comparison import TOLERANCE_DESCRIPTION
from engine.cases.pin_names import get_pin_name
from engine.cases.publishing import describe_changed_facts
from engine.headline import format_headline
from engine.images.label_band import INTERNAL_MARK, add_label_band
from engine.io.hashing import FileContents
from gui.documents.pdf import encode_pdf
from gui.workers.images import (
    convert_to_array,
    convert_to_qimage,
    decode_pin_qimages,
    decode_stored_image,
)

_METHOD_PARAGRAPHS = (
    "The photo is decoded to upright sRGB and treated as listed. The five points align the face "
    "to a 256-pixel frame. The model returns a change of shape and of shading, which is applied "
    "to the photo's own pixels. Any change of grey hair, hairline or beard (each from 0 to 1) or "
    "of glasses is synthesised. With a template, the hair, ears, neck, clothes and background are "
    "another person's. Other faces in the crop are blurred. The face is never mirrored.",
    "To repeat it, open the case and choose Verify on this look, or run: likeness verify CASE. "
    "Rounding depends on the processor, its instruction set, the precision, the thread count and "
    "the library versions, so the pixels may differ slightly even on the same kind of device. "
    f"Verify says whether they are identical, or within tolerance. {TOLERANCE_DESCRIPTION}",
)
_OMISSION_NOTE = (
    "The pictures are left out, because they show a bystander or something else that is now hidden."
)
_LIMITATIONS = (
    "The result is a lead, never an identification. It is not for face-recognition searches.",
    "The model shows how faces usually change. It knows nothing of this person's weight, health, "
    "hairstyle or injuries. Hair, teeth and clothes are the photo's or the template's.",
    "Small, blurred or turned faces, very young children and long gaps give weaker results.",
    "Likeness has not been shown to make a person easier to recognise than the old photo does. "
    "Show the two together.",
)


def encode_report(
    case: Case, pin: Pin, files: FileContents, path: Path, *, omit_images: bool = False
) -> bytes:
    """Return the report for `pin` as an A4 PDF."""
    document = QTextDocument()
    font = QFont(document.defaultFont())
    font.setPointSize(8)
    document.setDefaultFont(font)
    image_cells = f"<td>{_OMISSION_NOTE}</td>" if omit_images else ""
    edit = pin.external_edit
    digests = pin.original_digest, *([edit.base_digest] if edit else []), pin.result_digest
    for digest in () if omit_images else digests:
        image = _decode_image(pin, digest, files)
        document.addResource(QTextDocument.ResourceType.ImageResource, QUrl(digest), image)
        image_cells += f'<td valign="top"><img src="{digest}" width="130"></td>'
    sections = {
        "Edited outside Likeness": edit and _format_html_table(_get_external_edit_rows(pin, edit)),
        "Source": _format_html_table(_get_source_rows(case, pin)),
        "Settings": _format_html_table(_get_settings_rows(pin)),
        "Output": _format_html_table(
            _get_output_rows(pin) | {"Approval": _describe_approval(case, pin)}
        ),
        "Warnings shown": _format_html_list(pin.warnings or ("None.",)),
        "Method": "".join(f"<p>{escape(text)}</p>" for text in _METHOD_PARAGRAPHS),
        "Limits": _format_html_list(_LIMITATIONS),
    }
    internal_heading = f"<h2>{INTERNAL_MARK}</h2>" if pin.is_internal else ""
    changes = escape(describe_changed_facts(case, pin))
    outdated_heading = f"<h2>OUTDATED, NOT FOR PUBLICATION: {changes}</h2>" if changes else ""
    document.setHtml(
        f"<h1>Age progression: method report</h1>{internal_heading}{outdated_heading}"
        f'<table cellpadding="4"><tr>{image_cells}</tr></table>'
        + "".join(f"<h3>{title}</h3>{body}" for title, body in sections.items() if body)
    )
    return encode_pdf(path, "METHOD REPORT", QPageSize.PageSizeId.A4, document.print_)


def _decode_image(pin: Pin, digest: str, files: FileContents) -> QImage:
    """Return a stored image of `pin`. An internal result is marked, since it can be copied out."""
    if digest == pin.original_digest or not pin.is_internal:
        return decode_stored_image(files[digest])
    _original, result = decode_pin_qimages(pin.copy_with(result_digest=digest), files)
    title = format_headline(pin.parameters)
    return convert_to_qimage(add_label_band(convert_to_array(result), title, is_internal=True))


def _get_source_rows(case: Case, pin: Pin) -> dict[str, str]:
    photo = pin.photo
    return {
        "Name": case.person.name,
        "Case number": case.person.case_number,
        "Born": pin.birth_date or "",
        "File": photo.name,
        "SHA-256": photo.file_digest,
        "Photo taken": photo.date_taken,
        **photo.preprocessing.describe_settings(),
        LANDMARKS_LABEL: describe_landmarks(photo.landmarks or ()),
        "Other faces": str(len(pin.other_faces)),
    }


def _get_settings_rows(pin: Pin) -> dict[str, str]:
    parameters = pin.parameters
    from_age = _format_model_age(get_pinned_photo_age(pin), parameters.from_age)
    to_age = _format_model_age(parameters.target_age, parameters.to_age)
    rows = {
        "Ages": f"From {from_age} to {to_age}",
        "Sex": parameters.sex,
        "Weight": f"{parameters.body_weight:g}",
        "Ageing": f"{parameters.aging_strength:g}",
        "Framing": "Head and shoulders",
    }
    if pin.applied_attributes.get_explicit_values():
        texts = describe_applied_attributes(parameters.attributes, pin.applied_attributes)
        rows |= {ATTRIBUTE_LABELS[option]: text for option, text in texts.items()}
    if presentation := parameters.presentation:
        rows["May live as another gender"] = "yes"
        rows["Strength"] = f"{presentation.strength:.0%}"
        rows["Style"] = describe_style(presentation.style)
    for part in (
        parameters.template,
        parameters.studio,
        parameters.resemblance,
        parameters.retouching,
    ):
        rows |= part.describe_settings() if part else {}
    # A digest covers the model's tensors, or its file in a pin from version 0.1.0. A plain
    # "SHA-256" label would imply that hashing the file always reproduces it.
    for model_name, digest in zip(parameters.model_names, pin.model_digests, strict=False):
        rows[f"{model_name}, model digest"] = digest
    return rows


def _format_model_age(age: Age, model_input: float) -> str:
    """Return `age` as it is labeled, followed by the value given to the model if that differs."""
    text = format_age(age)
    is_whole_years = model_input == int(age.years)
    return text if is_whole_years else f"{text} (model input {model_input:g})"


def _get_output_rows(pin: Pin) -> dict[str, str]:
    edit = pin.external_edit
    return {
        "Look": get_pin_name(pin),
        "Examiner": (edit.base_examiner if edit else pin.examiner) or "Not recorded",
        "PNG in the case, SHA-256": pin.rendered_digest,
        "Made": pin.created_at.isoformat(" "),
        "Version": f"Likeness {pin.version}",
        "Device and precision": replace_dtype_names(pin.device),
        "Environment": pin.environment or "Not recorded by that version",
    }


def _get_external_edit_rows(pin: Pin, edit: ExternalEdit) -> dict[str, str]:
    return {
        "Method": (
            "The second picture was retouched in another program, and brought back as the third. "
            "Likeness has no record of those changes, and cannot repeat them."
        ),
        "File": edit.file_name,
        "SHA-256": edit.file_digest,
        "Brought back": edit.imported_at.isoformat(" "),
        "Examiner": pin.examiner,
        "PNG in the case, SHA-256": pin.result_digest,
    }


def _describe_approval(case: Case, pin: Pin) -> str:
    if not (case.is_approved() and pin in case.get_poster_pins()):
        return "Not on an approved poster"
    if case.approved_at is None:
        return "On the approved poster"
    return f"On the poster that {case.approved_by} approved at {case.approved_at.isoformat(' ')}"


def _format_html_table(values_by_label: dict[str, str]) -> str:
    """Return a two-column table, without the rows whose value is empty."""
    rows = "".join(
        f'<tr><td width="22%"><b>{escape(label)}</b></td><td>{escape(value)}</td></tr>'
        for label, value in values_by_label.items()
        if value
    )
    return f'<table width="100%" cellpadding="1">{rows}</table>'


def _format_html_list(texts: tuple[str, ...]) -> str:
    items = "".join(f"<li>{escape(text)}</li>" for text in texts)
    return f"<ul>{items}</ul>"
