"""The positions to which aging moves the subject's five landmarks."""

from engine.arrays import FloatArray
from engine.faces.alignment import invert_affine, transform_points
from engine.pipeline.adjustments import apply_adjustments
from engine.pipeline.resemblance_stage import apply_resemblance
from engine.pipeline.subject_cache import SubjectCache
from engine.render_parameters import RenderParameters
from engine.rendering.framing import Canvas


def locate_result_landmarks(
    cache: SubjectCache, parameters: RenderParameters, canvas: Canvas
) -> FloatArray:
    """Return the landmarks in the result for `parameters`, in pixels of `canvas`, shape (5, 2)."""
    age = parameters.to_age
    edit = apply_adjustments(cache.get_aging_edits(parameters, [age]), cache, parameters, age)
    edit = apply_resemblance(edit, cache, parameters, age)
    face = cache.subject.face
    frame_points = edit.warp_points(transform_points(face.to_frame, face.landmarks))
    return transform_points(invert_affine(canvas.to_frame), frame_points)
