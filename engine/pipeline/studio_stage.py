"""The stage that changes the mouth."""

from engine.arrays import ImageArray
from engine.pipeline.render_context import RenderContext
from engine.pipeline.subject_cache import SubjectCache
from engine.studio.lip_contours import LipContours
from engine.studio.mouth import MouthAnalysis, analyze_mouth
from engine.studio.mouth_rendering import render_mouth
from engine.studio.teeth import TeethTransfer


def apply_mouth(image: ImageArray, context: RenderContext) -> ImageArray:
    parameters, cache = context.parameters, context.cache
    choice = parameters.studio.mouth
    template = parameters.template
    if choice == "photo" or (choice == "template" and not template):
        return image
    mouth = get_mouth(cache)
    if not mouth.contours.is_open:
        return image
    contours = LipContours(*map(context.warp_points, mouth.contours))
    teeth = None
    if template and choice == "template":
        template_mouth = get_mouth(cache.get_reference_cache(template.reference))
        if not template_mouth.contours.is_open:
            return image
        teeth = TeethTransfer(template_mouth, mouth, contours, template.is_mirrored)
    return render_mouth(image, context.canvas.to_frame, mouth, contours, teeth)


def get_mouth(cache: SubjectCache) -> MouthAnalysis:
    return cache.get_value("mouth", None, lambda: analyze_mouth(cache.attribute_editor.head))
