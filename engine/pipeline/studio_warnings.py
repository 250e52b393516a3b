"""Warnings about a mouth option that has no effect, or that a child's smile needs."""

from engine.pipeline.studio_stage import get_mouth
from engine.pipeline.subject_cache import SubjectCache
from engine.render_parameters import RenderParameters

_MAX_MILK_TEETH_AGE = 11
_MIN_ADULT_TEETH_AGE = 14


def get_studio_warnings(cache: SubjectCache, parameters: RenderParameters) -> list[str]:
    """Call it through `AgingPipeline.run_on_subject`. The default parameters run no analysis."""
    choice, template = parameters.studio.mouth, parameters.template
    if choice == "photo":
        has_grown = (
            parameters.from_age <= _MAX_MILK_TEETH_AGE and parameters.to_age >= _MIN_ADULT_TEETH_AGE
        )
        if template and has_grown and get_mouth(cache).contours.is_open:
            return [
                "The open mouth may still show a child's teeth. "
                "Set Mouth to Closed, or to Template's teeth."
            ]
        return []
    if choice == "closed":
        return []
    if not template:
        return ["There is no template to take teeth from. Choose one, or set Mouth to Closed."]
    if not get_mouth(cache).contours.is_open:
        return ["The mouth is closed in the photo, so the template's teeth do not show."]
    if not get_mouth(cache.get_reference_cache(template.reference)).contours.is_open:
        return [
            "The template's mouth is closed, so the teeth are unchanged. "
            "Choose a template that smiles, or set Mouth to Closed."
        ]
    return []
