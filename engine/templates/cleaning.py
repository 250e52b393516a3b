"""The removal of a template's glasses and beard, which reach beyond the face that replaces it."""

from dataclasses import replace

from engine.arrays import ImageArray
from engine.attributes import AttributeChange
from engine.faces.alignment import FRAME_PX
from engine.models.attributes.editor import AttributeEditor, select_overlay_scale
from engine.models.attributes.head import Head
from engine.rendering.compositing import composite_edit
from engine.rendering.edit import create_residual_edit
from engine.rendering.framing import Canvas, render_original

_ADULT_AGE = 30


def render_clean_template(head: Head, canvas: Canvas) -> ImageArray:
    source = replace(head.attributes, glasses=round(head.attributes.glasses))
    target = replace(source, beard=0.0, glasses=0)
    change = AttributeChange(source, target, _ADULT_AGE, _ADULT_AGE, "male")
    identity = create_residual_edit(head.skin_mask.new_zeros(1, 3, FRAME_PX // 2, FRAME_PX // 2))
    scale = select_overlay_scale(head.subject, canvas)
    edit, overlays = AttributeEditor(head).apply_change(identity, change, scale)
    if not overlays:
        return render_original(canvas)
    return composite_edit(canvas, edit, head.subject.monochrome_tint, overlays)
