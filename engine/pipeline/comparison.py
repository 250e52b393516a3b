"""Portraits with the eyes at fixed points, for the comparison of a person with a relative."""

from engine.arrays import FloatArray, ImageArray
from engine.faces.subject import Subject
from engine.pipeline.adjustments import apply_adjustments
from engine.pipeline.aging_pipeline import AgingPipeline
from engine.pipeline.resemblance_stage import apply_resemblance, get_dense_landmarks
from engine.pipeline.subject_cache import SubjectCache
from engine.relatives.alignment import create_aligned_canvas, render_unextended_photo
from engine.relatives.shape_model import locate_eye_centers
from engine.render_parameters import RenderParameters


def render_aligned_portrait(
    pipeline: AgingPipeline,
    subject: Subject,
    parameters: RenderParameters | None,
    eye_distance_px: int,
) -> ImageArray:
    """Return the result for `parameters`, or the photo if they are None, aligned by the eyes."""
    eyes = pipeline.run_on_subject(subject, lambda cache: _locate_eyes(cache, parameters))
    canvas = create_aligned_canvas(subject, eyes, eye_distance_px)
    if parameters is None:
        return render_unextended_photo(subject, canvas)
    return pipeline.render_image(subject, parameters, canvas)


def _locate_eyes(cache: SubjectCache, parameters: RenderParameters | None) -> FloatArray:
    """Return the eye centers after aging, in frame pixels, shape (2, 2)."""
    eyes = locate_eye_centers(get_dense_landmarks(cache))
    if parameters is None:
        return eyes
    age = parameters.to_age
    edit = apply_adjustments(cache.get_aging_edits(parameters, [age]), cache, parameters, age)
    return apply_resemblance(edit, cache, parameters, age).warp_points(eyes)
